#include "copse/kernels/internal/magnify.h"

#include <algorithm>
#include <cmath>

#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/too_close_rule.h"
#include "copse/kernels/options.h"

namespace copse::internal {
namespace {

// No underflow can change how a distance compares with a length from here up.
constexpr double kShortestSafeLength = 0x1p-500;

// Coordinates from 2^-440 up differ by such a length, if they differ at all.
constexpr int kLowestSafeExponent = -440;

}  // namespace

Magnitudes LengthsIn(const KdTree& tree) {
  Magnitudes lengths{
      tree.SmallestMagnitude(),
      tree.size() > 0 ? tree.bounding_box().cwiseAbs().maxCoeff() : 0};
  const Space space = tree.space();
  for (const double side : space.sides())
    lengths = Spanning(lengths, {side, side});
  return lengths;
}

MagnifiedTrees ScaleBoth(const KdTree& queries, const KdTree& references,
                         int exponent) {
  if (exponent == 0) return {queries, references};
  const KdTree scaled = queries.ScaledByPowerOfTwo(exponent);
  MagnifiedTrees trees{scaled, scaled, std::ldexp(1.0, exponent)};
  if (queries != references) {
    trees.references = references.ScaledByPowerOfTwo(exponent);
  } else if (references.HasColumn(kWeight)) {
    trees.references.SetOwnedValues(kWeight, references.owned_values(kWeight));
  }
  return trees;
}

MagnifiedTrees Magnify(const KdTree& queries, const KdTree& references,
                       const DistanceUse& use) {
  if (use.length >= kShortestSafeLength && !use.reports_distances &&
      !use.orders_neighbors) {
    return {queries, references};
  }
  // Its rounding is far above anything that could underflow.
  if (references.space().is_cosine()) return {queries, references};
  const bool one_set = queries == references;
  Magnitudes lengths = LengthsIn(references);
  if (!one_set) lengths = Spanning(lengths, LengthsIn(queries));
  if (lengths.largest == 0) return {queries, references};

  const int wanted =
      std::max(0, kLowestSafeExponent - std::ilogb(lengths.smallest));
  const bool on_sphere =
      queries.space().on_sphere() || references.space().on_sphere();
  const int room = on_sphere ? 0 : RoomToMagnify(lengths.largest);
  MagnifiedTrees trees = ScaleBoth(queries, references, std::min(wanted, room));
  if (wanted <= room) return trees;

  if (use.length * trees.factor < kShortestSafeLength) {
    RunInTreeOrder(TooCloseRule{0}, trees.queries, trees.references);
  } else if (use.orders_neighbors) {
    // A single close neighbour is the nearest, whatever its exact distance.
    RunInTreeOrder(TooCloseRule{one_set ? 2 : 1}, trees.queries,
                   trees.references);
  }
  return trees;
}

}  // namespace copse::internal
