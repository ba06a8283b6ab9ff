#include "copse/framework/results/lightest_edges.h"

#include <fmt/format.h>

#include <algorithm>
#include <iterator>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "copse/base/internal/hash.h"
#include "copse/comm/threads.h"
#include "copse/framework/groups.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {
namespace {

// A pair may be offered both ways round, and then its lower query wins.
bool IsLighter(const Edge& a, const Edge& b) {
  const auto order = [](const Edge& edge) {
    return std::tuple(edge.length, std::min(edge.query_id, edge.reference_id),
                      std::max(edge.query_id, edge.reference_id),
                      edge.query_id);
  };
  return order(a) < order(b);
}

// One thread fills a std::vector, so all threads first have its pages mapped.
std::vector<Edge> BlankEdges(const Context& context, std::int64_t count) {
  constexpr std::int64_t kSmallPage = 4 << 10;
  constexpr std::int64_t kHugePage = 2 << 20;
  std::vector<Edge> edges;
  edges.reserve(count);
  const std::int64_t bytes = count * std::int64_t{sizeof(Edge)};
  AdviseHugePages(edges.data(), bytes);
  ForRanges(context, bytes, kHugePage, [&](auto begin, auto end) {
    for (; begin < end; begin += kSmallPage)
      reinterpret_cast<volatile char*>(edges.data())[begin] = 0;
  });
  edges.resize(count);
  return edges;
}

// The lightest edge that has been offered for each of a rank's positions.
class Winners {
 public:
  Winners(const Context& context, std::int64_t first, std::int64_t count)
      : context_(context), first_(first), edges_(count) {
    ForEachIndex(context, count, [&](auto at) { edges_[at].edge = nullptr; });
  }

  // Thread-safe. The edges must outlive it. Those whose keys are other ranks'
  // are left, and the lightest of each key is returned, by key.
  std::vector<Edge> Offer(std::span<const Edge> edges) {
    std::map<std::int64_t, Edge> far;
    for (const Edge& edge : edges) {
      const auto own = static_cast<std::uint64_t>(edge.key - first_);
      if (own >= edges_.size()) {
        Edge& known = far.try_emplace(edge.key, edge).first->second;
        if (IsLighter(edge, known)) known = edge;
        continue;
      }
      const std::atomic_ref winner(edges_[own].edge);
      for (const Edge* known = winner;
           (known == nullptr || IsLighter(edge, *known)) &&
           !winner.compare_exchange_weak(known, &edge);) {
      }
    }
    std::vector<Edge> left;
    left.reserve(far.size());
    for (const auto& [key, edge] : far) left.push_back(edge);
    return left;
  }

  // By key.
  std::vector<Edge> List(bool on_sphere) const {
    constexpr std::int64_t kRange = 1 << 14;
    const auto some = [&](std::int64_t begin, std::int64_t end) {
      return std::span(edges_).subspan(begin, end - begin);
    };
    std::vector<std::int64_t> starts = MapRanges(
        context_, std::ssize(edges_), kRange, [&](auto begin, auto end) {
          return end - begin -
                 std::ranges::count(some(begin, end), nullptr, &Winner::edge);
        });
    std::int64_t count = 0;
    for (std::int64_t& start : starts) count += std::exchange(start, count);

    std::vector<Edge> list = BlankEdges(context_, count);
    ForRanges(context_, std::ssize(edges_), kRange, [&](auto begin, auto end) {
      Edge* next = list.data() + starts[begin / kRange];
      for (const auto [edge] : some(begin, end)) {
        if (edge == nullptr) continue;
        *next = *edge;
        if (on_sphere) next->length = DegreesOfChord(edge->length);
        ++next;
      }
    });
    return list;
  }

 private:
  struct Winner {
    const Edge* edge;  // Null if none has been offered.
  };

  const Context& context_;
  std::int64_t first_;
  Buffer<Winner> edges_;
};

}  // namespace

EdgeCandidates::EdgeCandidates(const ResultSetting& setting)
    : queries_(setting.queries()), first_(setting.owned().first) {
  least_.resize(setting.owned().size);
  ForEachIndex(queries_.context(), std::ssize(least_),
               [&](auto at) { least_[at] = kInfinity; });
}

double* EdgeCandidates::FarLeastOf(std::int64_t group) {
  if (group < 0 || group >= queries_.size()) {
    throw InputError(fmt::format(
        "the keys of LightestEdges must be from 0 to {}, but one is {}",
        queries_.size() - 1, group));
  }
  return far_least_.With(group, [&](auto& least) {
    return &least.try_emplace(group, kInfinity).first->second;
  });
}

void EdgeCandidates::Absorb(std::vector<Edge> edges) {
  if (edges.empty()) return;
  candidates_.With(SplitMix(0, edges[0].query_position),
                   [&](auto& lists) { lists.push_back(std::move(edges)); });
}

std::vector<Edge> EdgeCandidates::Findings() {
  std::vector<Edge> all;
  candidates_.ForEach([&](const auto& lists) {
    for (const std::vector<Edge>& edges : lists)
      all.insert(all.end(), edges.begin(), edges.end());
  });
  return all;
}

std::vector<Edge> EdgeCandidates::Collect() {
  const Context& context = queries_.context();
  const std::int64_t owned = std::ssize(std::exchange(least_, {}));
  std::vector<std::vector<Edge>> lists;
  std::optional<Winners> winners;
  std::map<int, std::vector<Edge>> by_owner;
  Together(context, [&] {
    candidates_.ForEach([&](auto& some) {
      std::ranges::move(some, std::back_inserter(lists));
    });
    winners.emplace(context, first_, owned);
    // Few grains have an edge for any one key, since each must beat or tie with
    // the rank's lightest so far.
    const RowShares owners = queries_.data().owners();
    const auto offer = [&](auto list, auto /*next*/) {
      return winners->Offer(lists[list]);
    };
    for (const auto& far : MapRanges(context, std::ssize(lists), 1, offer)) {
      for (auto run = far.begin(); run != far.end();) {
        const int owner = owners.HolderOf(run->key);
        const auto end = std::ranges::lower_bound(
            run, far.end(), owners.first(owner + 1), {}, &Edge::key);
        by_owner[owner].insert(by_owner[owner].end(), run, end);
        run = end;
      }
    }
  });

  const auto sent = Exchange(context, by_owner);
  std::vector<Edge> lightest;
  Together(context, [&] {
    for (const auto& [rank, list] : sent) {
      const std::span edges = list;
      ForRanges(context, std::ssize(edges), 1 << 12, [&](auto begin, auto end) {
        winners.value().Offer(edges.subspan(begin, end - begin));
      });
    }
    lightest = winners.value().List(queries_.data().geometry.on_sphere);
  });
  ForRanges(context, std::ssize(lists), 1,
            [&](auto list, auto /*next*/) { std::exchange(lists[list], {}); });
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
      if (kind.IsOwn(next) || group != next || least == nullptr)
        least = kind.LeastOf(group = next);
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
    if (!Any(best_[block].id != kNoId)) continue;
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
