#include "copse/framework/components.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include "copse/comm/internal/runtime.h"

namespace copse {
namespace {

using RowPair = std::array<std::int64_t, 2>;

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
    sets = std::make_unique<internal::UnionFind>(shares.first(context.rank()),
                                                 shares.count(context.rank()),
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
std::vector<RowPair> DistinctPairs(const std::vector<std::int64_t>& ends) {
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
      sets_(sets ? std::move(sets) : NewUnionFind(context, {offsets_})),
      accessor_(*sets_) {}

bool Components::Join(std::int64_t a, std::int64_t b) {
  if (std::min(a, b) < 0 || std::max(a, b) >= offsets_.back()) {
    throw InputError(fmt::format("rows {} and {} are not both among the {}", a,
                                 b, offsets_.back()));
  }
  const internal::UnionFind::Slot one = accessor_.RootOf(a);
  const internal::UnionFind::Slot other = accessor_.RootOf(b);
  accessor_.Unite(one, other);
  return one != other;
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
  for (std::int64_t row = 0; row < rows_; ++row) {
    labels[row] = first_ + row;
    labels[row] = labels[sets_->ParentOf(row)];  // No parent is higher.
  }
  if (context_.size() == 1) return labels;
  MergeOverRanks(std::move(far_links), labels);
  for (std::int64_t& label : labels) {
    if (label >= first_) label = labels[label - first_];
  }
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
  for (const auto& [first, end] : Merged(runs)) {
    const std::int64_t last = std::min(end, first_ + rows_) - 1;
    for (std::int64_t row = std::max(first, first_); row <= last; ++row) {
      Join(first, row);
    }
  }
}

// Hooks each root under the lowest that it is linked to, and then halves the
// chains until all are flat, as in Shiloach and Vishkin (1982). Every two turns
// at least halve the linked roots. Sets the labels of the local roots only.
void Components::MergeOverRanks(std::vector<std::int64_t> ends,
                                Eigen::VectorX<std::int64_t>& labels) {
  const internal::RowShares shares{offsets_};
  const auto labels_of = [&](const std::vector<std::int64_t>& rows) {
    ++rounds_;
    std::vector<std::int64_t> found(rows.size());
    internal::LookUpRowBytes(context_, {shares, rows, sizeof(std::int64_t)},
                             labels.data(), found.data());
    return found;
  };
  std::vector<std::int64_t> hooked;  // Counted from this rank's first row.
  while (true) {
    const std::vector<RowPair> links = DistinctPairs(labels_of(ends));
    if (AllReduce(context_, links.size()) == 0) return;
    std::map<int, std::vector<RowPair>> by_owner;
    ends.clear();
    for (const RowPair& link : links) {
      by_owner[shares.HolderOf(link[0])].push_back(link);
      ends.insert(ends.end(), link.begin(), link.end());
    }
    for (const auto& [rank, sent] : Exchange(context_, by_owner)) {
      for (const auto& [high, low] : sent) {
        std::int64_t& label = labels[high - first_];
        if (label == high) hooked.push_back(high - first_);
        label = std::min(label, low);
      }
    }
    for (bool flat = false; !flat;) {
      std::vector<std::int64_t> parents(hooked.size());
      std::ranges::transform(hooked, parents.begin(),
                             [&](auto row) { return labels[row]; });
      const std::vector<std::int64_t> above = labels_of(parents);
      for (std::size_t i = 0; i < hooked.size(); ++i) {
        labels[hooked[i]] = above[i];
      }
      flat = AllReduce(context_, above == parents ? 0 : 1) == 0;
    }
  }
}

}  // namespace copse
