#include "copse/scheduler/internal/overflow.h"

#include <algorithm>
#include <functional>
#include <queue>
#include <tuple>
#include <vector>

#include "copse/base/internal/hash.h"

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

std::optional<int> OverflowMarks::Nearest(const Coordinates& place) const {
  const MetricSpace<kAnyDimensions> metric(map_.geometry);
  // Among equals the smaller node goes first, so ties do not widen the search.
  using Entry = std::tuple<double, int, RankRange, int>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> frontier;
  const auto offer = [&](RankRange node, double distance, int depth,
                         bool known) {
    if (MarkOf(node) == Mark::kAll) return;
    if (const auto box = map_.boxes.find(node);
        known && box != map_.boxes.end()) {
      distance = metric.MinSquared(StridedPoint{place.data()}, box->second);
    }
    frontier.emplace(distance, node.size(), node, depth);
  };
  offer({0, map_.ranks}, 0, 0, true);
  while (!frontier.empty()) {
    const auto [distance, size, node, depth] = frontier.top();
    frontier.pop();
    if (size == 1) return node.begin;
    const bool known = depth < map_.levels || node.Contains(rank_);
    offer(node.lower(), distance, depth + 1, known);
    offer(node.upper(), distance, depth + 1, known);
  }
  return std::nullopt;
}

std::optional<int> OverflowMarks::Drawn(std::uint64_t seed) const {
  RankRange node{0, map_.ranks};
  if (MarkOf(node) == Mark::kAll) return std::nullopt;
  while (node.size() > 1) {
    const RankRange half = node.HalfWith(
        node.begin +
        static_cast<int>(SplitMix(seed, node.size()) % node.size()));
    const RankRange other = half == node.lower() ? node.upper() : node.lower();
    node = MarkOf(half) == Mark::kAll ? other : half;
  }
  return node.begin;
}

}  // namespace copse::internal
