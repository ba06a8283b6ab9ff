#include "copse/framework/components.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>

#include "copse/comm/internal/runtime.h"
#include "copse/comm/threads.h"

namespace copse {
namespace {

using RowPair = std::array<std::int64_t, 2>;

// Even, so that no link is cut in two.
constexpr std::int64_t kEndsPerRange = 1 << 15;

std::int64_t CheckedRows(const Context& context, std::int64_t rows) {
  Together(context, [&] {
    if (rows >= 0 && rows <= std::numeric_limits<std::int32_t>::max()) return;
    throw InputError(
        fmt::format("a rank's components take 0 to 2e9 rows, not {}", rows));
  });
  return rows;
}

std::unique_ptr<internal::UnionFind> NewUnionFind(
    const Context& context, const internal::RowShares& shares) {
  std::unique_ptr<internal::UnionFind> sets;
  Together(context, [&] {
    sets = std::make_unique<internal::UnionFind>(
        context, shares.first(context.rank()), shares.count(context.rank()),
        shares.offsets.back());
  });
  return sets;
}

// Joins the stretches that overlap, each a first row and an end.
std::vector<RowPair> Merged(const std::map<std::int64_t, std::int64_t>& runs) {
  std::vector<RowPair> merged;
  for (const auto& [first, end] : runs) {
    if (!merged.empty() && first < merged.back()[1]) {
      merged.back()[1] = std::max(merged.back()[1], end);
    } else {
      merged.push_back({first, end});
    }
  }
  return merged;
}

// Those of the pairs in `ends` that differ, once each, the higher row first.
std::vector<RowPair> DistinctPairs(std::span<const std::int64_t> ends) {
  std::vector<RowPair> pairs;
  for (std::size_t i = 0; i < ends.size(); i += 2) {
    const auto [low, high] = std::minmax(ends[i], ends[i + 1]);
    if (low != high) pairs.push_back({high, low});
  }
  std::ranges::sort(pairs);
  pairs.erase(std::unique(pairs.begin(), pairs.end()), pairs.end());
  return pairs;
}

}  // namespace

Components::Components(const Context& context, std::int64_t rows)
    : Components(context, rows, nullptr) {}

Components::Components(const Context& context, std::int64_t rows,
                       std::unique_ptr<internal::UnionFind> sets)
    : context_(context),
      offsets_(ShareOffsets(context, CheckedRows(context, rows))),
      first_(offsets_[context.rank()]),
      rows_(rows),
      sets_(sets ? std::move(sets) : NewUnionFind(context, {offsets_})) {}

bool Components::Join(std::int64_t a, std::int64_t b) {
  if (std::min(a, b) < 0 || std::max(a, b) >= offsets_.back()) {
    throw InputError(fmt::format("rows {} and {} are not both among the {}", a,
                                 b, offsets_.back()));
  }
  return sets_->Unite(sets_->SlotOf(a), sets_->SlotOf(b)).second;
}

Eigen::VectorX<std::int64_t> Components::Labels() {
  const internal::Runtime::Call call(context_.runtime());
  SettleFarRuns();
  Eigen::VectorX<std::int64_t> labels;
  std::vector<std::int64_t> far_links;
  Together(context_, [&] {
    internal::AllocateDense(labels, rows_, 1);
    far_links = sets_->FarLinks();
  });
  ForEachIndex(context_, rows_, [&](std::int64_t row) {
    labels[row] = first_ + sets_->Find(row);
  });
  if (context_.size() == 1) return labels;
  MergeOverRanks(std::move(far_links), labels);
  // Only the roots' labels are read, and those do not change.
  ForEachIndex(context_, rows_, [&](std::int64_t row) {
    const std::int64_t label = labels[row];
    if (label >= first_ && labels[label - first_] != label)
      labels[row] = labels[label - first_];
  });
  return labels;
}

// Each rank joins its own part of the runs that others have joined whole.
void Components::SettleFarRuns() {
  const internal::RowShares shares{offsets_};
  std::map<int, std::vector<RowPair>> by_owner;
  std::vector<RowPair> spanning;
  for (const RowPair& run : Merged(sets_->TakeFarRuns())) {
    const int owner = shares.HolderOf(run[0]);
    (run[1] <= offsets_[owner + 1] ? by_owner[owner] : spanning).push_back(run);
  }
  std::map<std::int64_t, std::int64_t> runs;
  const auto note = [&](const std::vector<RowPair>& some) {
    for (const auto& [first, end] : some)
      runs[first] = std::max(runs[first], end);
  };
  note(AllGather(context_, spanning));
  for (const auto& [rank, sent] : Exchange(context_, by_owner)) note(sent);
  // Row by row, since a far run that this rank has noted is a promise only.
  for (const RowPair& run : Merged(runs)) {
    const std::int64_t begin = std::max(run[0], first_);
    const std::int64_t end = std::min(run[1], first_ + rows_);
    if (begin >= end) continue;
    Join(run[0], begin);
    ForEachIndex(context_, end - begin,
                 [&](auto i) { Join(begin, begin + i); });
  }
}

// Hooks each root under the lowest that it is linked to, and then halves the
// chains until all are flat, as in Shiloach and Vishkin (1982). Every two turns
// at least halve the linked roots. Sets the labels of the local roots only.
void Components::MergeOverRanks(std::vector<std::int64_t> ends,
                                Eigen::VectorX<std::int64_t>& labels) {
  const internal::RowShares shares{offsets_};
  const auto labels_of = [&](std::span<const std::int64_t> rows) {
    ++rounds_;
    internal::Buffer<std::int64_t> found(rows.size());
    internal::LookUpRowBytes(context_, {shares, rows, sizeof(std::int64_t)},
                             labels.data(), found.data());
    return found;
  };
  std::vector<std::int64_t> hooked;  // Counted from this rank's first row.
  while (true) {
    const auto roots = labels_of(ends);
    const auto distinct = [&](std::int64_t begin, std::int64_t end) {
      return DistinctPairs(std::span(roots).subspan(begin, end - begin));
    };
    std::map<int, std::vector<RowPair>> by_owner;
    ends.clear();
    for (const auto& links :
         MapRanges(context_, std::ssize(roots), kEndsPerRange, distinct)) {
      for (const RowPair& link : links) {
        by_owner[shares.HolderOf(link[0])].push_back(link);
        ends.push_back(link[0]);
        ends.push_back(link[1]);
      }
    }
    if (AllReduce(context_, ends.size()) == 0) return;
    for (const auto& [rank, sent] : Exchange(context_, by_owner)) {
      for (const auto& [high, low] : sent) {
        std::int64_t& label = labels[high - first_];
        if (label == high) hooked.push_back(high - first_);
        label = std::min(label, low);
      }
    }
    internal::Buffer<std::int64_t> parents(hooked.size());
    ForEachIndex(context_, std::ssize(hooked),
                 [&](auto i) { parents[i] = labels[hooked[i]]; });
    for (bool flat = false; !flat;) {
      auto above = labels_of(parents);
      ForEachIndex(context_, std::ssize(hooked),
                   [&](auto i) { labels[hooked[i]] = above[i]; });
      flat = AllReduce(context_, above == parents ? 0 : 1) == 0;
      parents = std::move(above);
    }
  }
}

}  // namespace copse
