#include "copse/scheduler/internal/overflow.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>
#include <vector>

namespace copse::internal {

OverflowMarks::Mark OverflowMarks::MarkOf(RankRange node) const {
  if (map_.shares.Count(node) == 0) return Mark::kAll;
  const auto found = marks_.find(node);
  return found == marks_.end() ? Mark::kNone : found->second;
}

void OverflowMarks::MarkExhausted(RankRange node) {
  marks_[node] = Mark::kAll;
  const std::vector<RankRange> path = PathTo(node.begin, map_.ranks);
  for (auto above = std::ranges::find(path, node); above != path.begin();) {
    --above;
    if (MarkOf(*above) == Mark::kAll) break;
    const bool all = MarkOf(above->lower()) == Mark::kAll &&
                     MarkOf(above->upper()) == Mark::kAll;
    marks_[*above] = all ? Mark::kAll : Mark::kSome;
  }
}

RankRange OverflowMarks::ExhaustedAround(int rank) const {
  for (const RankRange node : PathTo(rank, map_.ranks)) {
    if (MarkOf(node) == Mark::kAll) return node;
  }
  return {};
}

std::optional<int> OverflowMarks::Nearest(const Position& position) const {
  const Metric<kAnyDimensions> metric(map_.geometry);
  // Among equals the smaller node goes first, so ties do not widen the search.
  using Entry = std::tuple<double, int, RankRange>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> frontier;
  const auto offer = [&](RankRange node, double distance) {
    if (MarkOf(node) == Mark::kAll) return;
    if (const auto box = map_.boxes.find(node); box != map_.boxes.end()) {
      distance = metric.MinSquared(StridedPoint{position.data()}, box->second);
    }
    frontier.emplace(distance, node.size(), node);
  };
  offer({0, map_.ranks}, 0);
  while (!frontier.empty()) {
    const auto [distance, size, node] = frontier.top();
    frontier.pop();
    if (size == 1) return node.begin;
    offer(node.lower(), distance);
    offer(node.upper(), distance);
  }
  return std::nullopt;
}

}  // namespace copse::internal
