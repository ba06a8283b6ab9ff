#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "copse/framework/products/panels.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {

// For each point of a rank, those of the rank's points, itself included, that
// have the lowest bounds. Each product is made once, and serves both its
// points. A search of the set runs these first, and seldom needs more of them.
class NearLists {
 public:
  // Entries are ordered by their bounds.
  struct Entry {
    float bound() const {
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits >> 32));
    }
    std::int64_t point() const { return static_cast<std::int32_t>(bits); }
    auto operator<=>(const Entry&) const = default;

    std::uint64_t bits;
  };

  static double BytesToMake(const TreeData& tree, int length);

  // The rank has some points. Those beyond the Euclidean radius may be left
  // out.
  NearLists(const TreeData& tree, const Subtree& points, int length,
            double squared_radius);

  const ProductFrame& frame() const { return frame_; }
  bool Serves(int length, double squared_radius) const {
    return length <= length_ && squared_radius <= squared_radius_;
  }
  // From the lowest bound on. Spare places have the limit of the radius.
  std::span<const Entry> Of(std::int64_t point) const {
    return std::span(entries_).subspan(point * length_, length_);
  }
  // No point that the list lacks has a lower bound.
  float Reach(std::int64_t point) const { return Of(point).back().bound(); }

 private:
  class Builder;

  ProductFrame frame_;
  int length_;
  double squared_radius_;
  Buffer<Entry> entries_;
};

}  // namespace copse::internal
