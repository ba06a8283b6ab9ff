#include "copse/framework/results/histogram.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <string_view>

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

Tallies::Tallies(BinTables axes, bool is_weighted, ResultSetting& setting)
    : context_(setting.queries().context()),
      axes_(std::move(axes)),
      is_weighted_(is_weighted) {
  std::int64_t bins = 1;
  for (const auto& axis : axes_) {
    bins *= axis->bins();
    if (bins > kMaxHistogramBins) {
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
  totals_.resize(bins);
}

Tally& Tallies::OfThisThread() {
  const std::lock_guard lock(mutex_);
  return by_thread_
      .try_emplace(std::this_thread::get_id(), axes_, std::ssize(totals_),
                   is_weighted_)
      .first->second;
}

std::size_t Tallies::bytes_per_rank() const {
  constexpr std::size_t kCopiesInCollect = 4;
  const std::size_t per_thread =
      sizeof(std::int64_t) + (is_weighted_ ? sizeof(BinSum) : 0);
  return totals_.size() *
         (context_.threads() * per_thread + kCopiesInCollect * sizeof(BinSum));
}

void Tallies::Absorb(const std::vector<BinSum>& findings) {
  const std::lock_guard lock(mutex_);
  std::ranges::transform(totals_, findings, totals_.begin(), std::plus<>());
}

std::vector<BinSum> Tallies::Findings() {
  for (auto& [thread, tally] : by_thread_) tally.AddTo(totals_);
  by_thread_.clear();
  return std::move(totals_);
}

BinTotals Tallies::Collect() {
  const std::vector<BinSum> sums = AllReduce(context_, Findings());
  const std::int64_t rows = axes_[0]->bins();
  const std::int64_t columns = std::ssize(sums) / rows;
  BinTotals totals{Matrix<std::int64_t>(rows, columns),
                   Matrix<double>(rows, columns)};
  for (std::size_t bin = 0; bin < sums.size(); ++bin) {
    totals.counts.data()[bin] = sums[bin].count;
    totals.weights.data()[bin] =
        is_weighted_ ? sums[bin].weight : static_cast<double>(sums[bin].count);
  }
  return totals;
}

}  // namespace copse::internal
