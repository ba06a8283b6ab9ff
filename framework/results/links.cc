#include "copse/framework/results/links.h"

#include <bit>
#include <utility>

#include "copse/framework/components.h"
#include "copse/framework/groups.h"

namespace copse::internal {

void LinksKind::Store::Summarize(int block, const Mask& lanes,
                                 PositionRange references) {
  sets_.JoinRun(references.first, references.size);
  waiting_.references[0] = references.first;
  waiting_.lanes[0] = lanes.bits();
  LinkWaiting(block, 1);
}

void LinksKind::Store::SummarizeNodes(PositionRange queries,
                                      PositionRange references) {
  sets_.JoinRun(queries.first, queries.size);
  sets_.JoinRun(references.first, references.size);
  sets_.Unite(sets_.SlotOf(queries.first), sets_.SlotOf(references.first));
  apart_.first = -1;
}

void LinksKind::Store::LinkWaiting(int block, int count) {
  const std::int64_t first = blocks_[block].first;
  // With the roots that the lanes are known to have had, most links need no
  // search.
  Integers roots = -1;
  for (int i = 0; i < count; ++i) {
    UnionFind::Slot root = sets_.RootOf(waiting_.references[i]);
    unsigned lanes = waiting_.lanes[i] & ~(roots == root).bits();
    if (lanes == 0) continue;
    const Mask linked = Mask::OfBits(lanes);
    for (; lanes != 0; lanes &= lanes - 1)
      root = sets_.Unite(root, sets_.SlotOf(first + std::countr_zero(lanes)));
    roots = Select(linked, std::int64_t{root}, roots);
  }
  apart_.first = -1;
}

bool LinksKind::Store::AreOneSet(PositionRange queries,
                                 PositionRange references) {
  if (!sets_.IsOneSet(queries.first, queries.size)) {
    apart_ = queries;
    return false;
  }
  return sets_.RootOf(queries.first) == sets_.RootOf(references.first) &&
         sets_.IsOneSet(references.first, references.size);
}

LinksKind::LinksKind(const ResultSetting& setting)
    : tree_(setting.queries()),
      names_positions_(setting.names_positions()),
      sets_(std::make_unique<UnionFind>(tree_.context(), setting.owned().first,
                                        setting.owned().size, tree_.size())) {}

std::vector<LinksKind::Finding> LinksKind::Findings() {
  std::vector<Finding> findings;
  const std::vector<std::int64_t> ends = sets_->FarLinks();
  for (std::size_t i = 0; i < ends.size(); i += 2)
    findings.push_back({ends[i], ends[i + 1], 0});
  for (const auto& [first, end] : sets_->TakeFarRuns())
    findings.push_back({first, end, 1});
  return findings;
}

void LinksKind::Absorb(const std::vector<Finding>& findings) {
  UnionFind::Accessor sets(*sets_);
  for (const auto& [first, second, is_run] : findings) {
    if (is_run != 0) {
      sets.JoinRun(first, second - first);
    } else {
      sets.Unite(sets.SlotOf(first), sets.SlotOf(second));
    }
  }
}

Eigen::VectorX<std::int64_t> LinksKind::Collect() {
  const Context& context = tree_.context();
  Components components(context, tree_.owned_points(), std::move(sets_));
  if (names_positions_) return components.Labels();
  const Groups groups(context, components.Labels(), tree_.owned_points());
  return AsResultRows(tree_, groups.Spread(groups.Least(tree_.owned_ids())));
}

}  // namespace copse::internal
