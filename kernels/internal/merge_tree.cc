#include "copse/kernels/internal/merge_tree.h"

#include <array>
#include <atomic>
#include <utility>

#include "copse/kernels/internal/on_threads.h"

// Each of Borůvka's rounds, run on the spanning tree, makes a level. Lengths
// never rise along the way from a set to the shortest edge of its group, so a
// set that joins the group at its own length joins what its edge would.
namespace copse::internal {
namespace {

using Link = MergeTree::Link;
using Level = MergeTree::Level;

struct Bridge {
  std::array<std::int64_t, 2> ends;
  double length;
};

// For many threads at once. The parent serves as the lock.
void KeepShorter(Link& link, const Link& offered) {
  constexpr std::int64_t kLocked = -2;
  const std::atomic_ref parent(link.parent);
  const std::atomic_ref length(link.length);
  if (length.load(std::memory_order_relaxed) <= offered.length) return;
  std::int64_t kept = kLocked;
  while (kept == kLocked) kept = parent.exchange(kLocked);
  if (offered.length < length.load(std::memory_order_relaxed)) {
    length.store(offered.length, std::memory_order_relaxed);
    kept = offered.parent;
  }
  parent.store(kept, std::memory_order_release);
}

void AddLevel(const Context& context, std::int64_t sets, MergeTree& tree) {
  const std::int64_t first = tree.levels.empty() ? 0 : tree.levels.back().end;
  tree.levels.push_back({first, first + (sets - 1) / context.size() + 1});
  ForEachIndex(context, tree.levels.back().size(), [&](auto i) {
    tree.links[first + i] = {kNobody, kInfinity};
  });
}

// Gives the top level's sets their parents, in a new level. The bridges are in
// order of length. Which of equal ones a set takes changes no merge.
void Contract(const Context& context, const Slab<Bridge>& bridges,
              MergeTree& tree) {
  DealtTable<Link>& links = tree.links;
  const std::int64_t first = tree.levels.back().first;
  const std::int64_t count = tree.levels.back().size();
  const std::int64_t first_new = (first + count) * context.size();
  links.Update(
      2 * bridges.size(), [&](auto i) { return bridges[i / 2].ends[i % 2]; },
      [&](auto i) {
        return Link{bridges[i / 2].ends[1 - i % 2], bridges[i / 2].length};
      },
      KeepShorter);

  // In each group, just two sets have taken each other.
  Slab<std::int64_t> above(context, count);
  links.LookUp(
      count, [&](auto i) { return links[first + i].parent; },
      [&](auto i, const Link& link) { above[i] = link.parent; });
  const Slab<std::int64_t> leaders = Kept(context, count, [&](auto i) {
    const std::int64_t id = links.IdAt(first + i);
    return id < links[first + i].parent && above[i] == id;
  });
  const auto offsets = ShareOffsets(context, leaders.size());
  ForEachIndex(context, count, [&](auto i) {
    std::int64_t& parent = links[first + i].parent;
    if (parent != kNobody && above[i] != links.IdAt(first + i))
      parent = above[i];
  });
  const std::int64_t first_here = first_new + offsets[context.rank()];
  ForEachIndex(context, leaders.size(), [&](auto i) {
    links[first + leaders[i]].parent = first_here + i;
  });
  AddLevel(context, offsets.back(), tree);

  const auto unsettled = [&](std::int64_t size, auto slot_of) {
    return Kept(
        context, size,
        [&](auto i) {
          const std::int64_t parent = links[slot_of(i)].parent;
          return parent != kNobody && parent < first_new;
        },
        slot_of);
  };
  Slab<std::int64_t> slots =
      unsettled(count, [&](auto i) { return first + i; });
  while (AllReduce(context, slots.size()) > 0) {
    links.LookUp(
        slots.size(), [&](auto i) { return links[slots[i]].parent; },
        [&](auto i, const Link& link) { above[i] = link.parent; });
    ForEachIndex(context, slots.size(),
                 [&](auto i) { links[slots[i]].parent = above[i]; });
    slots = unsettled(slots.size(), [&](auto i) { return slots[i]; });
  }
}

// Those that join different parents, with the parents as their ends.
Slab<Bridge> Lifted(const Context& context, Slab<Bridge> bridges,
                    const DealtTable<Link>& links) {
  const auto end = [&](std::int64_t i) -> std::int64_t& {
    return bridges[i / 2].ends[i % 2];
  };
  links.LookUp(2 * bridges.size(), end,
               [&](auto i, const Link& link) { end(i) = link.parent; });
  return Kept(
      context, bridges.size(),
      [&](auto i) { return bridges[i].ends[0] != bridges[i].ends[1]; },
      [&](auto i) { return bridges[i]; });
}

// A set that comes when its parent has already joined another goes on to that.
// From the top, so that the way is short.
void PassOnLateSets(const Context& context, MergeTree& tree) {
  DealtTable<Link>& links = tree.links;
  for (auto level = tree.levels.rbegin(); level != tree.levels.rend();
       ++level) {
    const auto pass_on = [&](std::int64_t count, auto slot_of) {
      Slab<std::int64_t> late(context, count);
      ForEachIndex(context, count, [&](auto i) { late[i] = 0; });
      links.LookUpAmong(
          level->end, tree.levels.back().end, count,
          [&](auto i) { return links[slot_of(i)].parent; },
          [&](auto i, const Link& above) {
            Link& link = links[slot_of(i)];
            late[i] = above.length <= link.length ? 1 : 0;
            link.parent += late[i] * (above.parent - link.parent);
          });
      return Kept(
          context, count, [&](auto i) { return late[i] != 0; }, slot_of);
    };
    Slab<std::int64_t> slots =
        pass_on(level->size(), [&](auto i) { return level->first + i; });
    while (AllReduce(context, slots.size()) > 0) {
      slots = pass_on(slots.size(), [&](auto i) { return slots[i]; });
    }
  }
}

}  // namespace

MergeTree BuildMergeTree(const Context& context, SpanningTree spanning) {
  constexpr std::int64_t kMostLevels = 64;
  Slab<Bridge> bridges(context, spanning.lengths.size());
  ForEachIndex(context, bridges.size(), [&](auto i) {
    bridges[i] = {{spanning.edges(i, 0), spanning.edges(i, 1)},
                  spanning.lengths[i]};
  });
  // The ids have gaps if points have been removed from the tree.
  const std::int64_t points = HighestOf(context, spanning.edges) + 1;
  spanning = {};
  // A level has at most half the sets of the one below.
  MergeTree tree{{context, 0, 2 * points / context.size() + kMostLevels}};
  AddLevel(context, points, tree);
  while (AllReduce(context, bridges.size()) > 0) {
    Contract(context, bridges, tree);
    bridges = Lifted(context, std::move(bridges), tree.links);
  }
  PassOnLateSets(context, tree);
  return tree;
}

}  // namespace copse::internal
