#include "copse/kernels/internal/condense.h"

#include <array>
#include <bit>
#include <optional>
#include <span>
#include <utility>

#include "copse/comm/channel.h"
#include "copse/kernels/internal/slab_sort.h"

namespace copse::internal {
namespace {

struct Arrival {
  auto operator<=>(const Arrival&) const = default;
  // A length is never negative, so its bits are in its order.
  SortKey key() const {
    return SortKey(set) << 64 | std::bit_cast<std::uint64_t>(length);
  }

  std::int64_t set;  // That the child joins.
  double length;
  double offer;
  std::int64_t child;
};

struct Grown {
  Cluster cluster;
  Growth growth;
};

// Takes one set's arrivals in order. It is small however many merge at once, so
// another rank can go on with it.
class Grower {
 public:
  explicit Grower(std::int64_t min_size) : min_size_(min_size) {}

  void Add(const Arrival& arrival, const Cluster& part) {
    if (arrival.length != merge_.length) Merge();
    merge_.length = arrival.length;
    size_ += part.size;
    lowest_ = std::min(lowest_, part.lowest);
    if (part.size < min_size_) return;
    AddOwnOffer(arrival.offer);
    merge_.offers += arrival.offer;
    ++merge_.large_parts;
    last_large_ = part;
    last_large_id_ = arrival.child;
  }

  Grown Finish() {
    Merge();
    return {cluster_, growth_};
  }

 private:
  // Offers are summed from the least, and the set's own cluster makes one too.
  void AddOwnOffer(double next) {
    if (merge_.has_own_offer || cluster_.size < min_size_) return;
    const double offer = cluster_.Offer(1 / merge_.length);
    merge_.has_own_offer = offer <= next;
    if (merge_.has_own_offer) merge_.offers += offer;
  }

  void Merge() {
    if (size_ >= min_size_) {
      const double lambda = 1 / merge_.length;
      const bool was_large = cluster_.size >= min_size_;
      if (!was_large) growth_.large_at = merge_.length;
      if (!was_large && merge_.large_parts == 1) {
        cluster_ = last_large_;
        growth_.founder = last_large_id_;
      } else if (!was_large || merge_.large_parts > 0) {
        AddOwnOffer(kInfinity);
        if (was_large && cluster_.BeatsBelow(lambda))
          growth_.choice = {cluster_.lowest, cluster_.death, merge_.length};
        cluster_ = {.death = lambda, .best_below = merge_.offers};
      }
      cluster_.lambdas += lambda * static_cast<double>(size_ - cluster_.size);
    }
    cluster_.size = size_;
    cluster_.lowest = lowest_;
    merge_ = {};
  }

  std::int64_t min_size_;
  Cluster cluster_;  // Before the merge that is under way.
  Growth growth_;
  std::int64_t size_ = 0;
  std::int64_t lowest_ = cluster_.lowest;
  struct {
    double length = 0;
    std::int64_t large_parts = 0;
    double offers = 0;
    bool has_own_offer = false;
  } merge_;
  Cluster last_large_;
  std::int64_t last_large_id_ = kNobody;
};

// Collective. The ranks that have the arrivals just before and just after this
// rank's, where those join the same set as its first or its last.
std::array<std::optional<int>, 2> Sharers(const Context& context,
                                          const Slab<Arrival>& arrivals) {
  struct Ends {
    std::int64_t first;
    std::int64_t last;
    std::int64_t rank;
  };
  std::vector<Ends> mine;
  if (const std::int64_t count = arrivals.size(); count > 0)
    mine = {{arrivals[0].set, arrivals[count - 1].set, context.rank()}};
  const std::vector<Ends> all = AllGather(context, mine);
  std::array<std::optional<int>, 2> sharers;
  for (std::size_t i = 1; i < all.size(); ++i) {
    if (all[i - 1].last != all[i].first) continue;
    if (all[i].rank == context.rank()) sharers[0] = all[i - 1].rank;
    if (all[i - 1].rank == context.rank()) sharers[1] = all[i].rank;
  }
  return sharers;
}

// Collective. Grows the sets of one level, from all their arrivals in order.
void GrowSets(const Context& context, const Slab<Arrival>& arrivals,
              std::int64_t first_set, std::int64_t min_size,
              CondensedTree& condensed) {
  const Slab<std::int64_t> not_points =
      Kept(context, arrivals.size(),
           [&](auto i) { return arrivals[i].child >= first_set; });
  Slab<Cluster> parts(context, not_points.size());
  condensed.clusters.LookUp(
      parts.size(), [&](auto i) { return arrivals[not_points[i]].child; },
      [&](auto i, const Cluster& cluster) { parts[i] = cluster; });
  const Slab<std::int64_t> starts = Kept(context, arrivals.size(), [&](auto i) {
    return i == 0 || arrivals[i].set != arrivals[i - 1].set;
  });
  const std::int64_t sets = starts.size();
  Slab<Grown> grown(context, sets);

  const auto sharers = Sharers(context, arrivals);
  const std::optional<int> before = sharers[0];
  const std::optional<int> after = sharers[1];
  std::optional<Grower> unfinished;
  const auto grow = [&](std::int64_t set, Grower grower) {
    const bool is_last = set + 1 == sets;
    const std::int64_t end = is_last ? arrivals.size() : starts[set + 1];
    const std::span places(not_points.data(), not_points.size());
    auto part = std::ranges::lower_bound(places, starts[set]) - places.begin();
    for (std::int64_t i = starts[set]; i < end; ++i) {
      const std::int64_t child = arrivals[i].child;
      grower.Add(arrivals[i],
                 child < first_set ? Cluster{1, child} : parts[part++]);
    }
    if (is_last && after) unfinished = grower;
    grown[set] = grower.Finish();
  };
  Channel channel(context, "the hierarchy of clusters");
  const auto pass_on = [&] {
    if (unfinished) channel.Send(*after, std::vector{*unfinished});
    unfinished.reset();
  };
  ForRanges(context, sets, sets / (64 * context.threads()),
            [&](auto begin, auto end) {
              for (std::int64_t set = begin; set < end; ++set) {
                if (set > 0 || !before) grow(set, Grower(min_size));
              }
            });
  pass_on();
  if (before) grow(0, channel.Receive<Grower>(*before).front());
  pass_on();

  const std::int64_t finished = after ? sets - 1 : sets;
  const auto id_of = [&](auto set) { return arrivals[starts[set]].set; };
  const auto assign = [](auto& row, const auto& value) { row = value; };
  condensed.clusters.Update(
      finished, id_of, [&](auto set) { return grown[set].cluster; }, assign);
  condensed.growths.Update(
      finished, id_of, [&](auto set) { return grown[set].growth; }, assign);
}

// This rank's slots, but for those with no parent.
Parted<std::int64_t> ByLevelOfParent(const Context& context,
                                     const MergeTree& tree) {
  std::vector<std::int64_t> first_ids;
  for (const MergeTree::Level& level : tree.levels)
    first_ids.push_back(level.first * context.size());
  return InParts(
      context, tree.levels.back().end, std::ssize(tree.levels),
      [&](auto slot) {
        std::int64_t height = -1;
        for (const std::int64_t id : first_ids)
          height += id <= tree.links[slot].parent ? 1 : 0;
        return height;
      },
      [](auto slot) { return slot; });
}

}  // namespace

CondensedTree Condense(const Context& context, const MergeTree& tree,
                       std::int64_t min_cluster_size) {
  const std::int64_t first = tree.levels.front().end;
  const std::int64_t end = tree.levels.back().end;
  CondensedTree condensed{{context, first, end}, {context, first, end}};
  ForEachIndex(context, end - first, [&](auto i) {
    condensed.clusters[first + i] = {};
    condensed.growths[first + i] = {};
  });
  const Parted<std::int64_t> children = ByLevelOfParent(context, tree);
  for (std::size_t height = 1; height < tree.levels.size(); ++height) {
    const std::int64_t start = children.starts[height];
    Slab<Arrival> arrivals(context, children.starts[height + 1] - start);
    ForEachIndex(context, arrivals.size(), [&](auto i) {
      const std::int64_t slot = children.items[start + i];
      const auto [parent, length] = tree.links[slot];
      const bool is_large =
          slot >= first && condensed.clusters[slot].size >= min_cluster_size;
      arrivals[i] = {parent, length,
                     is_large ? condensed.clusters[slot].Offer(1 / length) : 0,
                     tree.links.IdAt(slot)};
    });
    arrivals = Sorted(context, std::move(arrivals));
    GrowSets(context, arrivals, first * context.size(), min_cluster_size,
             condensed);
  }
  return condensed;
}

}  // namespace copse::internal
