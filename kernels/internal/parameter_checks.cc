#include "copse/kernels/internal/parameter_checks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <string>

#include "copse/comm/collectives.h"
#include "copse/kernels/options.h"

namespace copse::internal {
namespace {

std::string DescribeTree(const KdTree& tree) {
  const Space space = tree.space();
  std::string text =
      fmt::format("{} x {} {}", tree.size(), tree.dimensions(),
                  tree.HasColumn(kWeight) ? "with weights" : "unweighted");
  if (space.on_sphere()) text += " on the sphere";
  if (!space.sides().empty())
    text += fmt::format(" in a box of {}", fmt::join(space.sides(), " x "));
  return text;
}

}  // namespace

void RequireSameCall(std::string_view kernel, std::string_view parameters,
                     const KdTree& queries, const KdTree& references) {
  RequireSame(references.context(), kernel, [&] {
    return fmt::format("{}, trees = {} of {} and {}", parameters,
                       queries == references ? "one set" : "two sets",
                       DescribeTree(queries), DescribeTree(references));
  });
}

void RequireSet(std::string_view name, double parameter) {
  if (std::isnan(parameter))
    throw InputError(fmt::format("{} is required: set it to a number", name));
}

void RequireLength(std::string_view name, double length) {
  RequireSet(name, length);
  if (length >= 0) return;
  throw InputError(fmt::format("{} must be 0 or more, not {}", name, length));
}

void RequireNeighborCount(std::string_view name, std::int64_t count,
                          std::int64_t least) {
  if (count >= least && count <= kMaxNeighbors) return;
  throw InputError(fmt::format("{} must be from {} to {}, not {}", name, least,
                               kMaxNeighbors, count));
}

void RequireOthers(std::int64_t k, std::int64_t least, const KdTree& tree) {
  RequireNeighborCount("k", k, least);
  if (k < tree.size() || tree.size() == 0) return;
  throw InputError(
      fmt::format("k is {}, but a point has only {} others to choose from", k,
                  tree.size() - 1));
}

void RequireEuclidean(std::string_view what, const KdTree& tree) {
  if (tree.space().is_euclidean()) return;
  throw InputError(fmt::format("{} need the Euclidean metric, not {}", what,
                               tree.space().metric()));
}

void RequireThreeDimensions(std::string_view what, const KdTree& tree) {
  RequireEuclidean(what, tree);
  const bool on_sphere = tree.space().on_sphere();
  if (tree.dimensions() == 3 && !on_sphere) return;
  throw InputError(fmt::format(
      "{} need points in three dimensions, not {}", what,
      on_sphere ? "on the sphere" : fmt::format("in {}", tree.dimensions())));
}

}  // namespace copse::internal
