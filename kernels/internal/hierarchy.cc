#include "copse/kernels/internal/hierarchy.h"

#include <algorithm>
#include <utility>

#include "copse/kernels/internal/condense.h"
#include "copse/kernels/internal/merge_tree.h"
#include "copse/kernels/internal/slab_sort.h"

namespace copse::internal {
namespace {

struct Chosen {
  auto operator<=>(const Chosen&) const = default;
  SortKey key() const { return name; }

  std::int64_t name;
};

// From the top, makes each set's choice the one that holds in the whole tree,
// and gives a small set the length at which its points come into a cluster.
// Returns the chosen clusters, each on one rank.
Slab<Chosen> Choose(const Context& context, const MergeTree& tree,
                    std::int64_t min_size, CondensedTree& condensed) {
  DealtTable<Growth>& growths = condensed.growths;
  const std::int64_t first = tree.levels.front().end;
  Slab<std::int64_t> own(context, tree.levels.back().end - first);
  for (std::size_t height = tree.levels.size() - 1; height > 0; --height) {
    const MergeTree::Level& level = tree.levels[height];
    ForEachIndex(context, level.size(), [&](auto i) {
      own[level.first + i - first] = growths[level.first + i].choice.name;
    });
    growths.LookUp(
        level.size(),
        [&](auto i) { return tree.links[level.first + i].parent; },
        [&](auto i, const Growth& above) {
          const std::int64_t slot = level.first + i;
          const double length = tree.links[slot].length;
          const Cluster& cluster = condensed.clusters[slot];
          Growth& growth = growths[slot];
          const bool is_large = cluster.size >= min_size;
          if (!is_large) growth.large_at = std::max(length, above.large_at);
          if (length < above.choice.below) {
            growth.choice = {above.choice.name, above.choice.death, kInfinity};
            own[slot - first] = kNobody;
          } else if (is_large && above.founder != growths.IdAt(slot) &&
                     cluster.BeatsBelow(1 / length)) {
            growth.choice = {cluster.lowest, cluster.death, kInfinity};
            own[slot - first] = cluster.lowest;
          }
        });
  }
  return Kept(
      context, own.size(), [&](auto i) { return own[i] != kNobody; },
      [&](auto i) { return Chosen{own[i]}; });
}

// Renames the choices by their places in order.
void NumberChoices(const Context& context, const MergeTree& tree,
                   Slab<Chosen> chosen, DealtTable<Growth>& growths) {
  chosen = Sorted(context, std::move(chosen));
  const std::int64_t before =
      ShareOffsets(context, chosen.size())[context.rank()];
  const std::int64_t first = tree.levels.front().end;
  DealtTable<std::int64_t> numbers(context, 0, first);
  numbers.Update(
      chosen.size(), [&](auto i) { return chosen[i].name; },
      [&](auto i) { return before + i; },
      [](std::int64_t& row, std::int64_t number) { row = number; });
  const auto name = [&](std::int64_t i) -> std::int64_t& {
    return growths[first + i].choice.name;
  };
  numbers.LookUp(tree.levels.back().end - first, name,
                 [&](auto i, std::int64_t number) { name(i) = number; });
}

}  // namespace

HdbscanClusters ExtractClusters(const Context& context, SpanningTree spanning,
                                std::int64_t min_cluster_size,
                                const RowNumbers& ids) {
  const MergeTree tree = BuildMergeTree(context, std::move(spanning));
  CondensedTree condensed = Condense(context, tree, min_cluster_size);
  NumberChoices(context, tree,
                Choose(context, tree, min_cluster_size, condensed),
                condensed.growths);

  // Each point's parent and length, and then in their place its results.
  Eigen::VectorX<std::int64_t> labels;
  Eigen::VectorXd shares;
  Together(context, [&] {
    labels = Unfilled<Eigen::VectorX<std::int64_t>>(ids.size(), 1);
    shares = Unfilled<Eigen::VectorXd>(ids.size(), 1);
  });
  tree.links.LookUp(
      ids.size(), [&](auto i) { return ids[i]; },
      [&](auto i, const MergeTree::Link& link) {
        labels[i] = link.parent;
        shares[i] = link.length;
      });
  condensed.growths.LookUp(
      ids.size(), [&](auto i) { return labels[i]; },
      [&](auto i, const Growth& above) {
        const Choice& choice = above.choice;
        const bool is_noise = shares[i] >= choice.below;
        const double lambda = 1 / std::max(shares[i], above.large_at);
        labels[i] = is_noise ? -1 : choice.name;
        shares[i] = is_noise                 ? 0
                    : lambda >= choice.death ? 1
                                             : lambda / choice.death;
      });
  return {std::move(labels), std::move(shares)};
}

}  // namespace copse::internal
