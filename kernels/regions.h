#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "copse/kernels/options.h"

namespace copse {

// The column that holds each point's jackknife region, numbered from 0.
inline constexpr Column<"region", std::int64_t> kRegion;

inline constexpr std::int64_t kMaxRegions = 10'000;

// Divides space into two or more compact regions, by flat cuts through its
// first three axes. The division is the same on any number of ranks. All its
// functions are collective.
class Regions {
 public:
  // Makes regions of equal volume in the tree's box, which must be periodic on
  // every axis.
  static Regions OfBox(const KdTree& tree, std::int64_t count);

  // Makes regions that each hold the same total of the randoms' absolute
  // weights. With `on_sky`, and on the sphere, a point's region depends
  // only on its direction from the origin. Throws InputError if a region would
  // be empty.
  static Regions OfEqualWeight(const KdTree& randoms, std::int64_t count,
                               bool on_sky = false);

  // Returns a copy of the tree, with each point's region in the column kRegion.
  KdTree Assign(const KdTree& tree) const;

 private:
  friend class RegionCutter;

  // A range of the regions. Unless it has only one region, it is cut in two.
  struct Part {
    std::int64_t first;
    std::int64_t count;
    // A point is in the part `child` if its dot product with `normal` is below
    // `cut`, and otherwise in the part after that.
    std::int64_t child = 0;
    std::array<double, 3> normal{};
    double cut = 0;
  };

  Regions(const KdTree& tree, std::int64_t count, bool by_direction);

  // Gives a part two children, of which the first has `below` regions.
  static void Split(std::vector<Part>& parts, std::int64_t index,
                    std::int64_t below);

  std::vector<Part> parts_;  // The whole is first.
  bool by_direction_;
};

}  // namespace copse
