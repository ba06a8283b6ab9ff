#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "copse/kernels/internal/tile_spreader.h"

namespace copse::internal {

// Finds the tile of each owned reference, and the references that are crowded.
template <int kAxes>
class Crowds {
  static constexpr int kSide = TileShape<kAxes>::kSide;
  // References are counted in regions of so many tiles a side.
  static constexpr std::int64_t kRegionSide = 16 / kSide;

 public:
  // Collective. A region is crowded if it has about `fewest` references.
  Crowds(const KdTree& references, const GaussGrid::Layout& layout,
         double fewest)
      : places_(references.owned_coordinates()), per_step_(1 / layout.step) {
    const Context& context = references.context();
    std::vector<Count> counts;
    std::vector<Count> largest;
    Together(context, [&] {
      counts = CountRegions();
      for (const Count& count : counts) {
        if (8 * count.references >= places_.rows()) largest.push_back(count);
      }
    });
    // A region that has so much of a rank may well have more on other ranks.
    const std::vector<Count> of_all = AllGather(context, largest);
    Together(context, [&] {
      std::map<TileKey, double> totals;
      for (const auto& [region, count] : of_all) totals[region] += count;
      std::map<TileKey, double> loads;
      for (auto [region, count] : counts) {
        if (const auto total = totals.find(region); total != totals.end())
          count = std::max(count, total->second);
        // Next to a dense crowd, even a few references have many pairs.
        const double share = count >= 2 * fewest ? 1 : 1.0 / 6;
        if (count >= fewest / 8) AddLoad(region, count, share, loads);
      }
      for (const auto& [region, load] : loads) {
        if (load >= fewest) regions_.push_back(region);
      }
    });
  }

  bool empty() const { return regions_.empty(); }

  struct Member {
    SortKey key() const { return tile.bits() | row; }
    bool operator<(const Member& other) const { return key() < other.key(); }

    TileKey tile;
    std::int64_t row;
  };

  // The crowded ones among these rows, by tile.
  std::vector<Member> Among(std::int64_t begin, std::int64_t end) const {
    std::vector<Member> members;
    members.reserve(end - begin);
    for (std::int64_t row = begin; row < end; ++row) {
      const auto tile = TileOf(row);
      if (tile && std::ranges::binary_search(regions_, RegionOf(*tile)))
        members.push_back({*tile, row});
    }
    std::vector<Member> spare(members.size());
    RadixSort(std::span(members), spare.data());
    return members;
  }

 private:
  struct Count {
    TileKey region;
    double references;
  };

  // From a sample of the owned references.
  std::vector<Count> CountRegions() const {
    constexpr std::int64_t kStride = 32;
    std::vector<TileKey> sample;
    for (std::int64_t row = 0; row < places_.rows(); row += kStride) {
      if (const auto tile = TileOf(row)) sample.push_back(RegionOf(*tile));
    }
    std::ranges::sort(sample);
    std::vector<Count> counts;
    for (const TileKey& region : sample) {
      if (counts.empty() || counts.back().region != region)
        counts.push_back({region, 0});
      counts.back().references += kStride;
    }
    return counts;
  }

  // A reference has none if its numbers would not fit a key.
  std::optional<TileKey> TileOf(std::int64_t row) const {
    std::array<std::int64_t, 3> numbers{};
    for (int axis = 0; axis < kAxes; ++axis) {
      const double number = (places_(row, axis) * per_step_ + 0.5) / kSide;
      if (!(std::abs(number) < 2e9)) return std::nullopt;
      numbers[axis] = static_cast<std::int64_t>(std::floor(number));
    }
    return TileKey::Of(numbers);
  }

  // A region's points also meet a share of those in the regions around it.
  static void AddLoad(const TileKey& region, double count, double share,
                      std::map<TileKey, double>& loads) {
    for (int index = 0; index < std::pow(3, kAxes); ++index) {
      std::array numbers = region.numbers();
      for (int axis = 0, rest = index; axis < kAxes; ++axis, rest /= 3)
        numbers[axis] += (rest % 3 - 1) * kRegionSide;
      const TileKey near = TileKey::Of(numbers);
      loads[near] += near == region ? count : share * count;
    }
  }

  static TileKey RegionOf(const TileKey& tile) {
    std::array numbers = tile.numbers();
    for (std::int64_t& number : numbers) number &= -kRegionSide;
    return TileKey::Of(numbers);
  }

  Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>> places_;
  double per_step_;
  std::vector<TileKey> regions_;
};

}  // namespace copse::internal
