#pragma once

#include <optional>

#include "copse/comm/context.h"
#include "copse/trees/points.h"

namespace copse {

// Collective. Converts rows of RA, Dec and distance to x, y and z. The angles
// are in degrees. The x axis points to RA 0, and the z axis to Dec 90.
//
// If you give `omega_m`, which must be from 0 to 1, the third column is a
// redshift. It is converted to the comoving distance in Mpc/h, in flat
// Lambda-CDM with no radiation.
//
// If a value is out of range, throws an InputError that names the first such
// row.
Matrix<double> SkyToCartesian(const Context& context, const Points& sky,
                              std::optional<double> omega_m = {});

}  // namespace copse
