#pragma once

#include <functional>
#include <vector>

#include "copse/trees/points.h"
#include "copse/trees/space.h"

namespace copse::test {

// The distance of every query to every reference, by plain loops that share no
// code with the library. Points lie inside any box. On the sphere it is right
// to about 1e-13 degrees, with the cosine and Minkowski distances to rounding,
// and else to the last bit.
Matrix<double> AllDistances(const Matrix<double>& queries,
                            const Matrix<double>& references,
                            const Space& space = {});

// For each of `count` points, the lowest that a chain of `linked` pairs
// reaches.
std::vector<std::int64_t> LowestLinked(
    std::int64_t count,
    const std::function<bool(std::int64_t, std::int64_t)>& linked);

// Numbers keys from 0 in the order in which they come. -1 stays.
std::vector<std::int64_t> Renumbered(std::vector<std::int64_t> keys);

// Open, a periodic unit cube, or periodic on every other axis.
Space DrawSpace(std::uint64_t seed, int dimensions);

}  // namespace copse::test
