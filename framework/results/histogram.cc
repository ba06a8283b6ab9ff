#include "copse/framework/results/histogram.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <string_view>

#include "copse/framework/results/region_tally.h"

namespace copse::internal {

void ThrowWrongNumberOfValues(std::size_t given, std::size_t needed) {
  throw InputError(fmt::format(
      "the histogram takes {} values, one for each axis and then any weight, "
      "but was given {}",
      needed, given));
}

BinTables TablesOf(const std::vector<Bins>& axes, bool on_sphere) {
  if (axes.empty()) throw InputError("a histogram needs at least one axis");
  BinTables tables;
  for (const Bins& axis : axes) tables.push_back(axis.table(on_sphere));
  return tables;
}

Tallies::Tallies(BinTables axes, bool is_weighted, ResultSetting& setting,
                 std::optional<std::int64_t> regions)
    : context_(setting.queries().context()),
      axes_(std::move(axes)),
      is_weighted_(is_weighted),
      regions_(regions.value_or(0)) {
  for (const auto& axis : axes_) {
    bins_ *= axis->bins();
    if (bins_ > kMaxHistogramBins) {
      throw InputError(
          fmt::format("a histogram may have up to {} bins", kMaxHistogramBins));
    }
    const std::string_view bytes(
        reinterpret_cast<const char*>(axis->edges().data()),
        axis->edges().size() * sizeof(double));
    setting.RequireSame(
        fmt::format("HistogramBins() = {} bins whose edges have the hash {:x}",
                    axis->bins(), std::hash<std::string_view>()(bytes)));
  }
  if (regions) {
    constexpr std::int64_t kMostBinsOfAllRegions = 1'000'000'000;
    const std::int64_t most =
        std::min(kMaxHistogramBins, kMostBinsOfAllRegions / bins_);
    if (regions_ < 1 || regions_ > most) {
      throw InputError(
          fmt::format("a histogram of {} bins may have 1 to {} regions, not {}",
                      bins_, most, regions_));
    }
    setting.RequireSame(fmt::format("RegionCount() = {}", regions_));
  } else {
    totals_.resize(bins_);  // Those by region wait for the check of memory.
  }
}

Tally& Tallies::OfThisThread() {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Tally>& tally = by_thread_[std::this_thread::get_id()];
  if (!tally) {
    tally = regions_ > 0 ? std::make_unique<RegionTally>(axes_, bins_,
                                                         is_weighted_, regions_)
                         : std::make_unique<Tally>(axes_, bins_, is_weighted_);
  }
  return *tally;
}

std::size_t Tallies::bytes_per_rank() const {
  constexpr std::size_t kCopiesInCollect = 4;
  const std::size_t of_totals = TotalCount() * sizeof(BinSum);
  const std::size_t per_thread =
      bins_ * (sizeof(std::int64_t) + (is_weighted_ ? sizeof(BinSum) : 0)) +
      (regions_ > 0 ? of_totals + RegionTally::kMostBytes : 0);
  return context_.threads() * per_thread + kCopiesInCollect * of_totals;
}

void Tallies::Absorb(const std::vector<BinSum>& findings) {
  const std::lock_guard lock(mutex_);
  totals_.resize(TotalCount());
  std::ranges::transform(totals_, findings, totals_.begin(), std::plus<>());
}

std::vector<BinSum> Tallies::Findings() {
  totals_.resize(TotalCount());
  for (auto& [thread, tally] : by_thread_) {
    if (tally) tally->AddTo(totals_);
  }
  by_thread_.clear();
  return std::move(totals_);
}

BinTotals Tallies::TotalsOf(std::span<const BinSum> sums,
                            std::int64_t rows) const {
  const std::int64_t columns = std::ssize(sums) / rows;
  BinTotals totals{Matrix<std::int64_t>(rows, columns),
                   Matrix<double>(rows, columns)};
  for (std::size_t bin = 0; bin < sums.size(); ++bin) {
    totals.counts.data()[bin] = sums[bin].count;
    totals.weighted.data()[bin] =
        is_weighted_ ? sums[bin].weight : static_cast<double>(sums[bin].count);
  }
  return totals;
}

BinTotals Tallies::Collect() {
  return TotalsOf(AllReduce(context_, Findings()), axes_[0]->bins());
}

RegionTotals Tallies::CollectByRegion() {
  std::vector<BinSum> sums;
  Together(context_, [&] { sums = Findings(); });
  sums = AllReduce(context_, sums);
  return {TotalsOf(std::span(sums).first(sums.size() / 2), regions_),
          TotalsOf(std::span(sums).last(sums.size() / 2), regions_)};
}

}  // namespace copse::internal
