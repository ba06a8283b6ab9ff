#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "copse/framework/results/tally.h"

namespace copse::internal {

// One thread's part of a histogram by region.
//
// A pair counts for the regions of both its points, but to add it twice would
// cost too much. So the pairs between two regions go to a layer of their own,
// which is later folded into the totals of both. There are layers only for the
// regions that have lately met. If regions are so scattered that the layers do
// not last long enough to pay for folding, pairs go straight to the totals.
class RegionTally final : public Tally {
 public:
  // Of the layers together, unless a single one is larger.
  static constexpr std::int64_t kMostBytes = 32 << 20;
  static constexpr std::int64_t kNoRegion = INT64_MIN;

  RegionTally(const BinTables& axes, std::int64_t bins, bool is_weighted,
              std::int64_t regions);

  // What an entry has in its row of layers, for a reference in some region.
  struct Recent {
    Reals layers = 0;
    std::int64_t reference = kNoRegion;
  };

  // Gives the regions of the queries, for the calls that follow.
  void SetQueries(const Integers& regions, const Mask& active) {
    if (!Any(active && regions != queries_)) return;
    queries_ = Select(active, regions, kNoRegion);
    ForgetRecent();
  }

  // It may be that of another region, until `Open` has been called.
  const Recent& recent(std::int64_t reference) const {
    return recent_[reference & (kRecent - 1)];
  }

  // Returns false if there is no room for the layers. It may empty the queue.
  // Throws InputError for an unknown region.
  bool Open(std::int64_t reference);

  // As that of Tally, and with no need for layers.
  void AddMany(std::int64_t reference, const Integers& count,
               const Reals* values, const Mask& active);

  // The totals have a row of bins for the pairs inside each region, and then
  // one for the pairs that leave each.
  void AddTo(std::span<BinSum> totals) override;

 private:
  static constexpr int kRecent = 16;

  std::int64_t KeyOf(std::int64_t query, std::int64_t reference) const;
  void ForgetRecent() {
    for (Recent& each : recent_) each.reference = kNoRegion;
  }
  void FoldLayers();
  // Calls visit(row) for each row of the totals that such a pair counts in.
  void ForEachRow(std::int64_t key, auto visit);

  const std::int64_t regions_;
  const std::int64_t most_layers_;
  std::unordered_map<std::int64_t, std::int64_t> layer_of_;  // By key.
  // For the regions `queries_`, and by the low bits of the reference's region.
  std::array<Recent, kRecent> recent_;
  Integers queries_ = kNoRegion;
  std::int64_t entries_without_layers_ = 0;
  std::int64_t entries_at_last_fold_ = 0;
  std::vector<std::vector<BinSum>> rows_;  // Each is empty until it is needed.
};

}  // namespace copse::internal
