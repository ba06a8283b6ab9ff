#include "copse/framework/results/lightest_edges.h"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "copse/framework/groups.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {
namespace {

// A pair may be offered both ways round, and then its lower query wins.
Edge Lighter(const Edge& a, const Edge& b) {
  const auto order = [](const Edge& edge) {
    return std::tuple(edge.length, std::min(edge.query_id, edge.reference_id),
                      std::max(edge.query_id, edge.reference_id),
                      edge.query_id);
  };
  return order(b) < order(a) ? b : a;
}

}  // namespace

EdgeCandidates::EdgeCandidates(const ResultSetting& setting)
    : queries_(setting.queries()), first_(setting.owned().first) {
  least_.assign(setting.owned().size, kInfinity);
}

double* EdgeCandidates::FarLeastOf(std::int64_t group) {
  if (group < 0 || group >= queries_.size()) {
    throw InputError(fmt::format(
        "the keys of LightestEdges must be from 0 to {}, but one is {}",
        queries_.size() - 1, group));
  }
  const std::lock_guard lock(mutex_);
  return &far_least_.try_emplace(group, kInfinity).first->second;
}

void EdgeCandidates::Absorb(std::vector<Edge> edges) {
  const std::lock_guard lock(mutex_);
  candidates_.push_back(std::move(edges));
}

std::vector<Edge> EdgeCandidates::Findings() const {
  std::vector<Edge> all;
  for (const std::vector<Edge>& edges : candidates_)
    all.insert(all.end(), edges.begin(), edges.end());
  return all;
}

std::vector<Edge> EdgeCandidates::Collect() {
  std::vector<std::int64_t> keys;
  Together(queries_.context(), [&] {
    for (const std::vector<Edge>& edges : candidates_) {
      for (const Edge& edge : edges) keys.push_back(edge.key);
    }
  });
  const Groups groups(
      queries_.context(),
      Eigen::Map<Eigen::VectorX<std::int64_t>>(keys.data(), std::ssize(keys)),
      queries_.owned_points());
  std::vector<Edge> lightest;
  Together(queries_.context(), [&] { lightest.reserve(groups.size()); });
  AdviseHugePages(lightest.data(), groups.size() * sizeof(Edge));
  lightest.assign(groups.size(), {-1, kInfinity, kNoId, kNoId, -1, -1});
  std::int64_t item = 0;
  for (std::vector<Edge>& edges : candidates_) {
    for (const Edge& edge : std::exchange(edges, {})) {
      Edge& best = lightest[groups.of(item++)];
      best = best.key < 0 ? edge : Lighter(best, edge);
    }
  }
  groups.Reduce(lightest, 1, Lighter);
  lightest.resize(groups.home_size());
  if (queries_.data().geometry.on_sphere) {
    for (Edge& edge : lightest) edge.length = DegreesOfChord(edge.length);
  }
  return lightest;
}

EdgeStore::EdgeStore(EdgeCandidates& kind, std::span<const QueryBlock> blocks,
                     const Subtree& queries, const std::byte* groups,
                     bool on_sphere)
    : kind_(kind),
      blocks_(blocks),
      queries_(queries),
      groups_(reinterpret_cast<const std::int64_t*>(groups)),
      on_sphere_(on_sphere),
      best_(blocks_.size()) {
  std::int64_t group = 0;
  double* least = nullptr;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    const auto [first, size, leaf] = blocks_[block];
    best_[block] = {kInfinity, kInfinity, kNoId, -1, {}};
    // An idle lane repeats the last query's group.
    for (int lane = 0; lane < kLanes; ++lane) {
      const std::int64_t next =
          groups_[first - queries_.first + Min(lane, size - 1)];
      if (std::exchange(group, next) != next || least == nullptr) {
        least = kind.LeastOf(group);
      }
      best_[block].least[lane] = least;
    }
  }
}

// The sieve would drop such edges unseen.
void EdgeStore::Handle::RefuseLength() {
  throw Error("an edge's length must be no less than its pair's distance");
}

void EdgeStore::Finish() {
  std::vector<Edge> edges;
  for (std::size_t block = 0; block < blocks_.size(); ++block) {
    best_[block].Refresh();
    const Best& best = best_[block];
    const QueryBlock& span = blocks_[block];
    const auto lengths = best.key.ToArray();
    const auto ids = best.id.ToArray();
    const auto positions = best.position.ToArray();
    const Mask may_win =
        Mask::First(span.size) && best.id != kNoId && best.bound == best.key;
    ForEachLane(may_win, [&](int lane) {
      const std::int64_t at = span.first - queries_.first + lane;
      edges.push_back({groups_[at], lengths[lane], queries_.ids[at], ids[lane],
                       span.first + lane, positions[lane]});
    });
  }
  kind_.Absorb(std::move(edges));
}

}  // namespace copse::internal
