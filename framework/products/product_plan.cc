#include "copse/framework/products/product_plan.h"

#include <algorithm>
#include <cmath>
#include <queue>

#include "copse/base/internal/host.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/host_share.h"
#include "copse/comm/threads.h"
#include "copse/framework/products/near_lists.h"

namespace copse::internal {
namespace {

constexpr int kLeastProductDimensions = 8;
// To convert the references costs as much as so many queries do without it.
constexpr std::int64_t kLeastProductQueries = 16;
constexpr std::int64_t kMostListedNeighbors = 500;
constexpr int kListLengthInRadius = 64;

// Searches the tree for one query, to see how many pairs products would spare.
class PruningProbe {
 public:
  PruningProbe(const TreeData& references, const StridedPoint& query,
               double squared_radius, std::int64_t neighbors)
      : tree_(references),
        space_(references.geometry),
        query_(query),
        limit_(squared_radius),
        neighbors_(neighbors),
        enough_(references.own().size / 4) {}

  // A guess, after `ShareSpared`.
  double PointsInRadius() const {
    return static_cast<double>(within_radius_ * (visited_ > enough_ ? 2 : 1));
  }

  // Other ranks' domains that are in reach are taken to be like this one.
  double ShareSpared() {
    if (tree_.own().size == 0) return 1;
    Visit(tree_.own_root());
    const double of_own = visited_ > enough_
                              ? 1
                              : static_cast<double>(visited_) /
                                    static_cast<double>(tree_.own().size);
    // A pair within the radius is measured anyway, and slows those beside it.
    const double spared = 1 - static_cast<double>(2 * within_radius_) /
                                  static_cast<double>(visited_ + 1);
    return Max(spared, 0) * of_own * static_cast<double>(PointsInReach(0)) /
           static_cast<double>(tree_.shares.total);
  }

 private:
  double SquareTo(int node) const {
    return space_.MinSquared(query_, tree_.node(node));
  }

  std::int64_t PointsInReach(int index) const {
    const Node& node = tree_.node(index);
    if (node.size == 0 || SquareTo(index) > limit_) return 0;
    if (node.is_stub() || tree_.Owns(index)) return node.size;
    return PointsInReach(node.child) + PointsInReach(node.child + 1);
  }

  void Visit(int index) {
    if (tree_.unread) tree_.unread->Open(index);
    const Node& node = tree_.node(index);
    if (node.is_leaf()) return VisitLeaf(node);
    std::array children = {std::pair(SquareTo(node.child), node.child),
                           std::pair(SquareTo(node.child + 1), node.child + 1)};
    std::ranges::sort(children);
    for (const auto& [square, child] : children) {
      if (square < limit_ && visited_ <= enough_) Visit(child);
    }
  }

  void VisitLeaf(const Node& leaf) {
    visited_ += leaf.size;
    Eigen::ArrayXd squares = Eigen::ArrayXd::Zero(leaf.size);
    for (int axis = 0; axis < tree_.dimensions(); ++axis) {
      const double* first = tree_.coordinates.data() +
                            axis * tree_.axis_stride() + leaf.first -
                            tree_.own().first;
      squares +=
          (Eigen::ArrayXd::Map(first, leaf.size) - query_.low(axis)).square();
    }
    if (neighbors_ == 0) {
      within_radius_ += (squares <= limit_).count();
      return;
    }
    for (const double square : squares) {
      if (square >= limit_) continue;
      nearest_.push(square);
      if (std::ssize(nearest_) > neighbors_) nearest_.pop();
      if (std::ssize(nearest_) == neighbors_) limit_ = nearest_.top();
    }
  }

  const TreeData& tree_;
  const MetricSpace<kAnyDimensions> space_;
  const StridedPoint query_;
  double limit_;
  const std::int64_t neighbors_;
  const std::int64_t enough_;  // It stops there: products are sure to pay.
  std::int64_t visited_ = 0;
  std::int64_t within_radius_ = 0;
  std::priority_queue<double> nearest_;
};

// The means over a few queries.
struct Probed {
  double share_spared;
  double points_in_radius;
};

// Collective.
Probed Probe(const TreeData& queries, const TreeData& references,
             double squared_radius, std::int64_t neighbors) {
  // In more dimensions a probe costs more, and the probes differ less.
  const std::int64_t probes = queries.dimensions() > 100 ? 4 : 12;
  const Context& context = queries.context;
  const std::int64_t count = std::min(probes, queries.own().size);
  if (neighbors > 0 && &queries == &references) ++neighbors;
  const auto probe = [&](std::int64_t i, auto /*end*/) {
    const StridedPoint query{
        &queries.coordinates[queries.own().size * (2 * i + 1) / (2 * count)],
        queries.axis_stride()};
    PruningProbe search(references, query, squared_radius, neighbors);
    return Probed{search.ShareSpared(), search.PointsInRadius()};
  };
  std::vector<double> sums = {0, 0, static_cast<double>(count)};
  Together(context, [&] {
    for (const Probed& one : MapRanges(context, count, 1, probe)) {
      sums[0] += one.share_spared;
      sums[1] += one.points_in_radius;
    }
  });
  sums = AllReduce(context, sums);
  return {sums[0] / sums[2], sums[1] / sums[2]};
}

// A pair's cost by products, over its cost in the tree, as measured. In few
// dimensions, a block's queries share more of the tree's work.
double CostOfProducts(int dimensions, int ranks, bool uses_lists) {
  return 0.05 * (1 + 3 * std::pow(8.0 / dimensions, 4)) *
         (uses_lists ? 1 - 0.5 / ranks : 1);
}

Buffer<double> CoordinatesByPoint(const TreeData& tree) {
  const int dimensions = tree.dimensions();
  Buffer<double> rows(tree.own().size * dimensions);
  const std::int64_t stride = tree.axis_stride();
  ForRanges(tree.context, tree.own().size, 256, [&](auto begin, auto end) {
    for (int first = 0; first < dimensions; first += kLanes) {
      const int last = std::min(first + kLanes, dimensions);
      for (std::int64_t point = begin; point < end; ++point) {
        for (int axis = first; axis < last; ++axis)
          rows[point * dimensions + axis] =
              tree.coordinates[axis * stride + point];
      }
    }
  });
  return rows;
}

// It adds none if they would take over half the memory that is free. The tree
// keeps them, for algorithms of several passes.
void AddLists(const TreeData& tree, double squared_radius,
              std::int64_t neighbors, ProductPlan& plan) {
  constexpr double kTrifle = 1 << 26;
  // The spare places are for the point itself, and for near ties.
  const int length = neighbors == 0
                         ? kListLengthInRadius
                         : static_cast<int>(neighbors + 6 + neighbors / 8);
  const double bytes =
      NearLists::BytesToMake(tree, length) +
      static_cast<double>(tree.coordinates.size() * kWordBytes);
  if (tree.own().size == 0 ||
      (bytes > kTrifle &&
       2 * bytes > std::min(MemoryOfHost() / tree.context.host().ranks,
                            MemoryOfProcess()))) {
    return;
  }
  std::unique_lock lock(tree.findings->mutex);
  plan.lists = tree.findings->near_lists;
  if (!plan.lists || !plan.lists->Serves(length, squared_radius)) {
    lock.unlock();
    plan.lists = std::make_shared<NearLists>(tree, *plan.references, length,
                                             squared_radius);
    lock.lock();
    tree.findings->near_lists = plan.lists;
  }
  lock.unlock();
  plan.rows = CoordinatesByPoint(tree);
}

}  // namespace

std::optional<ProductPlan> PlanProducts(const KdTree& queries,
                                        const KdTree& references,
                                        const Subtree& own_references,
                                        const ScreenedSearch& search) {
  const Geometry& geometry = references.outline().geometry;
  const ProductUse use = references.outline().layout.products;
  if (use == ProductUse::kNever || geometry.metric.power != 2 ||
      !geometry.periods.empty() || geometry.on_sphere ||
      references.size() == 0 ||
      (search.neighbors == 0 && search.squared_radius == kInfinity)) {
    return std::nullopt;
  }
  const double radius =
      GetLane(geometry.metric.EuclideanLimit(search.squared_radius), 0);
  bool uses_lists =
      queries == references && search.neighbors <= kMostListedNeighbors;
  if (use == ProductUse::kWhereItPays) {
    const int ranks = queries.context().size();
    if (geometry.dimensions < kLeastProductDimensions ||
        queries.size() < kLeastProductQueries * ranks) {
      return std::nullopt;
    }
    const Probed probed =
        Probe(queries.data(), references.outline(), radius, search.neighbors);
    uses_lists = uses_lists && probed.points_in_radius <= kListLengthInRadius;
    if (probed.share_spared <=
        CostOfProducts(geometry.dimensions, ranks, uses_lists))
      return std::nullopt;
  }
  ProductPlan plan{geometry.dimensions, geometry.metric, &own_references,
                   references.data().own_root()};
  if (uses_lists) {
    Together(queries.context(), [&] {
      AddLists(references.data(), radius, search.neighbors, plan);
    });
  }
  return plan;
}

}  // namespace copse::internal
