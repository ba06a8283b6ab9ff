#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "copse/kernels/options.h"

namespace copse {

// A point's region for the jackknife, from 0.
inline constexpr Column<"region", std::int64_t> kRegion;

inline constexpr std::int64_t kMaxRegions = 10'000;

// A division of space into 2 or more compact regions, by flat cuts through its
// first three axes. It is the same on any number of ranks. All calls are
// collective.
class Regions {
 public:
  // Regions of equal volume in the tree's box, which is periodic on every axis.
  static Regions OfBox(const KdTree& tree, std::int64_t count);

  // Regions in which the randoms' absolute weights have equal sums. With
  // `on_the_sky`, and on the sphere, a region takes all that lies in some
  // directions from the origin. Throws InputError if one would be empty.
  static Regions OfEqualWeight(const KdTree& randoms, std::int64_t count,
                               bool on_the_sky = false);

  // A copy of the tree, with each point's region in the column kRegion.
  KdTree Label(const KdTree& tree) const;

 private:
  friend class RegionCutter;

  // Some of the regions. Unless it is a single one, it is cut in two.
  struct Part {
    std::int64_t first;
    std::int64_t count;
    // A place is in the part `child` if its product with `normal` is below
    // `cut`, and otherwise in the next.
    std::int64_t child = 0;
    std::array<double, 3> normal{};
    double cut = 0;
  };

  Regions(const KdTree& tree, std::int64_t count, bool by_direction);

  // Gives a part its children, of which the first has `below` regions.
  static void Split(std::vector<Part>& parts, std::int64_t index,
                    std::int64_t below);

  std::vector<Part> parts_;  // The whole is first.
  bool by_direction_;
};

}  // namespace copse
