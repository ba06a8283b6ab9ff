#pragma once

#include "copse/trees/points.h"

namespace copse::internal {

// Divides one series of Legendre polynomials by another, column by column, as
// in Slepian and Eisenstein (2015). Row l of `nnn` and `rrr` has
// sums of P_l, and row l of the result has its coefficient.
Matrix<double> EdgeCorrected(const Matrix<double>& nnn,
                             const Matrix<double>& rrr);

}  // namespace copse::internal
