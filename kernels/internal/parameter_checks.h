#pragma once

#include <string_view>

#include "copse/trees/kd_tree.h"

namespace copse::internal {

inline constexpr std::int64_t kMaxNeighbors = 1'000'000;

// Throws InputError unless the count is from `least` to kMaxNeighbors.
void RequireNeighborCount(std::string_view name, std::int64_t count,
                          std::int64_t least = 1);

// Collective, and a kernel's first step. Throws InputError unless all ranks
// give it these parameters, and trees that look alike. Whatever the kernel then
// decides from those, it decides on all ranks.
void RequireSameCall(std::string_view kernel, std::string_view parameters,
                     const KdTree& queries, const KdTree& references);

void RequireSet(std::string_view name, double parameter);

// Throws InputError unless the parameter is set, and is 0 or more.
void RequireLength(std::string_view name, double length);

// Throws InputError unless k is `least` or more, and each point of the one set
// has k others.
void RequireOthers(std::int64_t k, std::int64_t least, const KdTree& tree);

// Throws InputError if the tree has another metric, which `what` cannot take.
void RequireEuclidean(std::string_view what, const KdTree& tree);

// The same, and the points must lie in three dimensions.
void RequireThreeDimensions(std::string_view what, const KdTree& tree);

}  // namespace copse::internal
