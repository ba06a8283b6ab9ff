#include "copse/framework/results/region_tally.h"

#include <fmt/format.h>

#include <algorithm>

#include "copse/base/error.h"

namespace copse::internal {

RegionTally::RegionTally(const BinTables& axes, std::int64_t bins,
                         bool is_weighted, std::int64_t regions)
    : Tally(axes, bins, is_weighted, true),
      regions_(regions),
      most_layers_(kMostBytes / bytes_per_layer()),
      rows_(2 * regions) {}

// It is the same either way round.
std::int64_t RegionTally::KeyOf(std::int64_t query,
                                std::int64_t reference) const {
  const auto [low, high] = std::minmax(query, reference);
  if (low >= 0 && high < regions_) return low * regions_ + high;
  throw InputError(
      fmt::format("a histogram was given the region {}, but its regions are 0 "
                  "to {}",
                  low < 0 ? low : high, regions_ - 1));
}

void RegionTally::ForEachRow(std::int64_t key, auto visit) {
  const auto visit_row = [&](std::int64_t row) {
    rows_[row].resize(bins());
    visit(std::span(rows_[row]));
  };
  const std::int64_t low = key / regions_;
  const std::int64_t high = key % regions_;
  if (low == high) return visit_row(low);
  visit_row(regions_ + low);
  visit_row(regions_ + high);
}

bool RegionTally::Open(std::int64_t reference) {
  if (std::ssize(layer_of_) + kLanes > most_layers_) {
    // An entry takes about as long as folding so many bins.
    constexpr std::int64_t kBinsPerEntry = 16;
    const std::int64_t entries = flushed_entries() + entries_without_layers_;
    if ((entries - entries_at_last_fold_) * kBinsPerEntry >
        std::ssize(layer_of_) * bins()) {
      entries_at_last_fold_ = entries;
      FoldLayers();
    }
  }
  Integers layers = 0;
  for (Mask left = queries_ != kNoRegion; Any(left);) {
    const std::int64_t query = GetLane(queries_, std::countr_zero(left.bits()));
    const std::int64_t key = KeyOf(query, reference);
    auto found = layer_of_.find(key);
    if (found == layer_of_.end()) {
      if (std::ssize(layer_of_) >= most_layers_) {
        ++entries_without_layers_;
        return false;
      }
      found = layer_of_.emplace(key, layer_of_.size()).first;
      ReserveLayers(std::ssize(layer_of_));
    }
    // The first region fills the idle lanes too, so that a block in one region
    // has one layer.
    const bool is_first = !Any(queries_ != kNoRegion && !left);
    layers =
        Select(queries_ == query || is_first, StartOf(found->second), layers);
    left = left && queries_ != query;
  }
  recent_[reference & (kRecent - 1)] = {RealOfBits(layers), reference};
  return true;
}

void RegionTally::AddMany(std::int64_t reference, const Integers& count,
                          const Reals* values, const Mask& active) {
  ForEachSum(count, values, active,
             [&](int lane, std::int64_t bin, const BinSum& sum) {
               ForEachRow(KeyOf(GetLane(queries_, lane), reference),
                          [&](auto row) { row[bin] = row[bin] + sum; });
             });
}

void RegionTally::FoldLayers() {
  for (const auto& [key, layer] : layer_of_) {
    const std::int64_t number = layer;
    ForEachRow(key, [&](auto row) { AddLayerTo(number, row); });
  }
  ClearLayers(std::ssize(layer_of_));
  layer_of_.clear();
  ForgetRecent();
}

void RegionTally::AddTo(std::span<BinSum> totals) {
  FoldLayers();
  for (std::size_t row = 0; row < rows_.size(); ++row) {
    const auto to = totals.subspan(row * bins(), rows_[row].size());
    std::ranges::transform(to, rows_[row], to.begin(), std::plus<>());
  }
}

}  // namespace copse::internal
