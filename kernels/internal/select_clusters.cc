#include "copse/kernels/internal/select_clusters.h"

#include <cmath>
#include <utility>

#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/internal/slab_sort.h"

namespace copse::internal {
namespace {

// Whether it is chosen, if no ancestor is.
bool IsWanted(const BornCluster& born, const Hierarchy& hierarchy,
              const HdbscanSelection& selection) {
  const Cluster& cluster = born.cluster;
  const bool is_root = born.parent == kNobody;
  if (is_root && !(selection.allow_single_cluster && hierarchy.root_is_large))
    return false;
  if (!cluster.is_leaf() &&
      cluster.died_at < selection.epsilon * hierarchy.factor)
    return true;
  return selection.method == HdbscanSelection::Method::kLeaf
             ? cluster.is_leaf() && !is_root
             : cluster.BeatsBelow(1 / born.born_at);
}

// For each cluster, the number of the highest wanted one from the root down to
// it, or kNobody. Each round doubles how far up a cluster has looked.
Eigen::VectorX<std::int64_t> ChosenAbove(const Context& context,
                                         const Hierarchy& hierarchy,
                                         const HdbscanSelection& selection,
                                         std::int64_t first) {
  struct Climb {
    std::int64_t next;
    std::int64_t chosen;
  };
  const Slab<BornCluster>& clusters = hierarchy.clusters;
  const std::int64_t count = clusters.size();
  Slab<Climb> climbs = Made(context, count, [&](auto i) {
    return Climb{clusters[i].parent, IsWanted(clusters[i], hierarchy, selection)
                                         ? first + i
                                         : kNobody};
  });
  while (true) {
    const auto next =
        VectorOf(context, count, [&](auto i) { return climbs[i].next; });
    if (HighestOf(context, next) == kNobody)
      return VectorOf(context, count, [&](auto i) { return climbs[i].chosen; });
    const Slab<Climb> above = LookedUp(context, climbs, next);
    ForEachIndex(context, count, [&](auto i) {
      climbs[i].next = above[i].next;
      if (above[i].chosen != kNobody) climbs[i].chosen = above[i].chosen;
    });
  }
}

// For each cluster that is chosen, its place in the order of lowest members.
Eigen::VectorX<std::int64_t> LabelsOf(const Context& context,
                                      const Slab<BornCluster>& clusters,
                                      const RowNumbers& chosen,
                                      std::int64_t first) {
  struct ByLowest {
    auto operator<=>(const ByLowest&) const = default;
    SortKey key() const { return lowest; }

    std::int64_t lowest;
    std::int64_t number;
  };
  const Slab<ByLowest> sorted = Sorted(
      context, Kept(
                   context, clusters.size(),
                   [&](auto i) { return chosen[i] == first + i; },
                   [&](auto i) {
                     return ByLowest{clusters[i].cluster.lowest, first + i};
                   }));
  const std::int64_t count = sorted.size();
  const std::int64_t before = ShareOffsets(context, count)[context.rank()];
  return PlaceRows(
      context, VectorOf(context, count, [&](auto i) { return before + i; }),
      VectorOf(context, count, [&](auto i) { return sorted[i].number; }),
      clusters.size());
}

// What a point needs to know of the chosen cluster above it.
struct ChosenCluster {
  std::int64_t label;
  double death;
  double reach;  // A member leaves at this length or a shorter one.
};

}  // namespace

HdbscanClusters LabelDepartures(const Context& context,
                                const Hierarchy& hierarchy,
                                const HdbscanSelection& selection,
                                const Slab<Departure>& departures) {
  const Slab<BornCluster>& clusters = hierarchy.clusters;
  const std::int64_t first =
      ShareOffsets(context, clusters.size())[context.rank()];
  const auto chosen = ChosenAbove(context, hierarchy, selection, first);
  const auto labels = LabelsOf(context, clusters, chosen, first);
  const Slab<ChosenCluster> of_chosen =
      Made(context, clusters.size(), [&](auto i) {
        const auto& [cluster, parent, born_at] = clusters[i];
        const double of_root = selection.epsilon > 0
                                   ? selection.epsilon * hierarchy.factor
                                   : cluster.died_at;
        return ChosenCluster{
            labels[i], 1 / cluster.died_at,
            parent == kNobody ? of_root : std::nextafter(born_at, 0)};
      });
  const std::int64_t rows = departures.size();
  const Slab<ChosenCluster> above = LookedUp(
      context, LookedUp(context, of_chosen, chosen),
      VectorOf(context, rows, [&](auto i) { return departures[i].cluster; }));
  HdbscanClusters found;
  found.labels = VectorOf(context, rows, [&](auto i) {
    return departures[i].length <= above[i].reach ? above[i].label : kNobody;
  });
  found.probabilities = VectorOf(context, rows, [&](auto i) {
    const double lambda = 1 / departures[i].length;
    const double death = above[i].death;
    return found.labels[i] == kNobody ? 0
           : lambda >= death          ? 1
                                      : lambda / death;
  });
  return found;
}

}  // namespace copse::internal
