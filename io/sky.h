#pragma once

#include <optional>

#include "copse/comm/context.h"
#include "copse/trees/points.h"

namespace copse {

// Collective. Turns rows of RA and Dec in degrees, and a distance, into x, y
// and z. x points to RA 0, and z to Dec 90.
//
// With `omega_m`, from 0 to 1, the third column is a redshift. It becomes the
// comoving distance in Mpc/h, in flat Lambda-CDM with no radiation.
//
// Throws an InputError that names the first row that is out of range.
Matrix<double> SkyToCartesian(const Context& context, const Points& sky,
                              std::optional<double> omega_m = {});

}  // namespace copse
