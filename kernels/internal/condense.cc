#include "copse/kernels/internal/condense.h"

#include <array>
#include <optional>
#include <span>
#include <utility>

#include "copse/comm/channel.h"
#include "copse/kernels/internal/grower.h"

namespace copse::internal {
namespace {

constexpr auto kAssign = [](auto& row, const auto& value) { row = value; };

struct GrownSet {
  Cluster cluster;  // When the set joins its parent.
  Departure first;
};

// What is known of a MergeTree's sets, as they grow level by level.
struct Growth {
  DealtTable<GrownSet> sets;  // Those that are not points.
  // For each set, the name of its parent's cluster just after it has joined. It
  // is kNobody if the parent is still too small.
  DealtTable<std::int64_t> joined;
  std::vector<Slab<BornCluster>> born{};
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

// One merge of a set, and the name of the cluster that it left.
struct Merged {
  std::int64_t set;
  double length;
  std::int64_t name;
};

// Collective. The last merge here may have been finished by a later rank, which
// gives it as `finished`.
void NameUnfinishedMerge(const Context& context, const Slab<Arrival>& arrivals,
                         const std::vector<Merged>& finished,
                         Slab<std::int64_t>& names) {
  for (const Merged& merge : AllGather(context, finished)) {
    for (std::int64_t i = arrivals.size() - 1;
         i >= 0 && arrivals[i].set == merge.set &&
         arrivals[i].length == merge.length;
         --i) {
      names[i] = merge.name;
    }
  }
}

// Collective. Grows the sets of one level, from all their arrivals in order.
void GrowSets(const Context& context, const Slab<Arrival>& arrivals,
              std::int64_t first_set, std::int64_t min_size, Growth& growth) {
  const Slab<std::int64_t> not_points =
      Kept(context, arrivals.size(),
           [&](auto i) { return arrivals[i].child >= first_set; });
  Slab<Cluster> parts(context, not_points.size());
  growth.sets.LookUp(
      parts.size(), [&](auto i) { return arrivals[not_points[i]].child; },
      [&](auto i, const GrownSet& set) { parts[i] = set.cluster; });
  const Slab<std::int64_t> starts = Kept(context, arrivals.size(), [&](auto i) {
    return i == 0 || arrivals[i].set != arrivals[i - 1].set;
  });
  const std::int64_t sets = starts.size();
  Slab<GrownSet> grown(context, sets);
  Slab<std::int64_t> names(context, arrivals.size());
  // A set's own cluster is born only when a part arrives, which may have been
  // on an earlier rank. So there is a place for each part, and one more.
  Slab<BornCluster> born =
      Made(context, parts.size() + 1, [](auto /*i*/) { return BornCluster{}; });

  const auto sharers = Sharers(context, arrivals);
  const std::optional<int> before = sharers[0];
  const std::optional<int> after = sharers[1];
  std::optional<Grower> unfinished;
  std::vector<Merged> finished_for_others;
  const auto grow = [&](std::int64_t set, Grower grower) {
    const bool is_last = set + 1 == sets;
    const std::int64_t end = is_last ? arrivals.size() : starts[set + 1];
    const std::span places(not_points.data(), not_points.size());
    auto part = std::ranges::lower_bound(places, starts[set]) - places.begin();
    std::int64_t named = starts[set];
    const auto merge = [&](std::int64_t up_to) {
      const double length = grower.length();
      grower.Merge([&](const BornCluster& own) { born[part] = own; });
      const std::int64_t name = grower.cluster().name;
      if (set == 0 && before && finished_for_others.empty())
        finished_for_others.push_back({arrivals[0].set, length, name});
      while (named < up_to) names[named++] = name;
    };
    for (std::int64_t i = starts[set]; i < end; ++i) {
      if (arrivals[i].length != grower.length()) merge(i);
      const std::int64_t child = arrivals[i].child;
      grower.Add(arrivals[i],
                 child < first_set ? Cluster{1, child} : parts[part++]);
    }
    if (is_last && after) {
      unfinished = grower;
      return;
    }
    merge(end);
    grown[set] = {grower.cluster(), grower.first()};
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
  NameUnfinishedMerge(context, arrivals, finished_for_others, names);

  growth.sets.Update(
      after ? sets - 1 : sets,
      [&](auto set) { return arrivals[starts[set]].set; },
      [&](auto set) { return grown[set]; }, kAssign);
  growth.joined.Update(
      arrivals.size(), [&](auto i) { return arrivals[i].child; },
      [&](auto i) { return names[i]; }, kAssign);
  growth.born.push_back(Kept(
      context, born.size(), [&](auto i) { return born[i].cluster.size > 0; },
      [&](auto i) { return born[i]; }));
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

Growth GrowAll(const Context& context, const MergeTree& tree,
               std::int64_t min_size) {
  const std::int64_t first = tree.levels.front().end;
  const std::int64_t end = tree.levels.back().end;
  Growth growth{{context, first, end}, {context, 0, end}};
  ForEachIndex(context, end, [&](auto slot) {
    if (slot >= first) growth.sets[slot] = {};
    growth.joined[slot] = kNobody;
  });
  const Parted<std::int64_t> children = ByLevelOfParent(context, tree);
  for (std::size_t height = 1; height < tree.levels.size(); ++height) {
    const std::int64_t start = children.starts[height];
    Slab<Arrival> arrivals(context, children.starts[height + 1] - start);
    ForEachIndex(context, arrivals.size(), [&](auto i) {
      const std::int64_t slot = children.items[start + i];
      const auto [parent, length] = tree.links[slot];
      const bool is_large =
          slot >= first && growth.sets[slot].cluster.size >= min_size;
      arrivals[i] = {parent, length,
                     is_large ? growth.sets[slot].cluster.Offer(1 / length) : 0,
                     tree.links.IdAt(slot)};
    });
    arrivals = Sorted(context, std::move(arrivals));
    GrowSets(context, arrivals, first * context.size(), min_size, growth);
  }
  // A set's last cluster is born as the set joins, unless it goes on.
  growth.born.push_back(Kept(
      context, end - first,
      [&](auto i) {
        return growth.sets[first + i].cluster.name != kNobody &&
               growth.sets[first + i].cluster.name != growth.joined[first + i];
      },
      [&](auto i) {
        return BornCluster{growth.sets[first + i].cluster,
                           growth.joined[first + i],
                           tree.links[first + i].length};
      }));
  return growth;
}

// From the top, replaces each set's link by the first cluster that the whole
// set is in, and the length at which it comes there.
void LinkToClusters(const Context& context, MergeTree& tree, Growth& growth) {
  for (auto level = tree.levels.rbegin(); level != tree.levels.rend();
       ++level) {
    const std::int64_t first = level->first;
    growth.sets.LookUp(
        level->size(),
        [&](auto i) {
          return growth.joined[first + i] == kNobody
                     ? tree.links[first + i].parent
                     : kNobody;
        },
        [&](auto i, const GrownSet& above) {
          growth.joined[first + i] = above.first.cluster;
          tree.links[first + i].length = above.first.length;
        });
    ForEachIndex(context, level->size(), [&](auto i) {
      MergeTree::Link& link = tree.links[first + i];
      link.parent = growth.joined[first + i];
      if (first > 0 && growth.sets[first + i].first.cluster == kNobody)
        growth.sets[first + i].first = {link.parent, link.length};
    });
  }
}

}  // namespace

Hierarchy Condense(const Context& context, MergeTree tree,
                   std::int64_t min_cluster_size, const RowNumbers& ids) {
  Growth growth = GrowAll(context, tree, min_cluster_size);
  LinkToClusters(context, tree, growth);
  Hierarchy found{Sorted(context, EndToEnd(context, std::move(growth.born))),
                  {context, ids.size()}};
  Slab<BornCluster>& born = found.clusters;
  const std::int64_t first = ShareOffsets(context, born.size())[context.rank()];
  DealtTable<std::int64_t>& numbers = growth.joined;  // By name, from here on.
  numbers.Update(
      born.size(), [&](auto i) { return born[i].cluster.name; },
      [&](auto i) { return first + i; }, kAssign);
  numbers.LookUp(
      born.size(), [&](auto i) { return born[i].parent; },
      [&](auto i, std::int64_t number) { born[i].parent = number; });
  Slab<Departure>& departures = found.departures;
  tree.links.LookUp(
      ids.size(), [&](auto i) { return ids[i]; },
      [&](auto i, const MergeTree::Link& link) {
        departures[i] = {link.parent, link.length};
      });
  numbers.LookUp(
      ids.size(), [&](auto i) { return departures[i].cluster; },
      [&](auto i, std::int64_t number) { departures[i].cluster = number; });
  return found;
}

}  // namespace copse::internal
