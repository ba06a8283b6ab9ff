#pragma once

#include "copse/base/internal/buffer.h"
#include "copse/base/internal/workers.h"
#include "copse/trees/internal/metric_space.h"
#include "copse/trees/internal/rows.h"
#include "copse/trees/space.h"

// From the points and space that a caller gives to the coordinates of a tree.
namespace copse::internal {

inline constexpr int kMaxDimensions = 4096;

// Up to here, no squared distance overflows.
inline constexpr double kMaxCoordinate = 1e150;

// Throws InputError if the space does not suit points of this many columns.
Geometry ResolveSpace(const Space& space, std::int64_t columns);

// The space again, with a side for each axis if it is periodic.
Space SpaceOf(const Geometry& geometry);

// Checks every coordinate, and throws InputError for the first bad row. Returns
// the points wrapped into the box, scaled, or as unit vectors, kept in
// `storage`, or `given` itself where nothing changes.
Rows Embed(const Rows& given, const Geometry& geometry, Workers& workers,
           Buffer<double>& storage);

// From degrees. x points to longitude 0, and z to latitude 90.
std::array<double, 3> UnitVector(double longitude, double latitude);

// Into [0, period).
double Wrap(double coordinate, double period);

}  // namespace copse::internal
