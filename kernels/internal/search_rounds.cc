#include "copse/kernels/internal/search_rounds.h"

#include <cmath>
#include <limits>
#include <numbers>

#include "copse/framework/components.h"
#include "copse/framework/groups.h"
#include "copse/kernels/internal/boruvka_rule.h"
#include "copse/kernels/internal/on_threads.h"

namespace copse::internal {
namespace {

// For each owned point, a square that is reported as its core distance.
Eigen::VectorXd CoreSquares(const KdTree& tree, const Eigen::VectorXd& cores) {
  const bool on_sphere = tree.space().on_sphere();
  return VectorOf(tree.context(), cores.size(), [&](std::int64_t i) {
    return on_sphere ? Min(Radius(cores[i]).squared(true), 4.0)
                     : cores[i] * cores[i];
  });
}

// No distance up to the length has a greater square.
double SquareAbove(double length, bool on_sphere) {
  if (on_sphere && length < kInfinity)
    length = 2 * std::sin(length * (std::numbers::pi / 360));
  return length * length * (1 + 1e-9) + std::numeric_limits<double>::min();
}

class SearchRounds {
  using Row = ListedEdges::Row;

 public:
  SearchRounds(const KdTree& tree, ListedEdges& edges, Fragments fragments)
      : context_(tree.context()),
        tree_(tree),
        edges_(edges),
        fragments_(std::move(fragments)),
        components_(context_, fragments_.count),
        first_position_(
            ShareOffsets(context_, tree.owned_points())[context_.rank()]),
        first_fragment_(
            ShareOffsets(context_, fragments_.count)[context_.rank()]),
        group_of_(context_, tree.owned_points()) {
    const std::int64_t points = tree.owned_points();
    fragment_of_ = VectorOf(context_, points, [&](auto point) {
      return first_fragment_ + fragments_.of_point[point];
    });
    // A rank has no more fragments than positions, so these tell them apart.
    keys_ = VectorOf(context_, fragments_.count,
                     [&](auto i) { return first_position_ + i; });
    least_exits_ = VectorOf(context_, fragments_.count,
                            [](auto /*fragment*/) { return 0.0; });
    Together(context_, [&] {
      key_of_ = Unfilled<Numbers>(points, 1);
      longest_ = Unfilled<Eigen::VectorXd>(points, 1);
    });
  }

  template <class Rule>
  void AddBranches(const RunOptions& options,
                   std::vector<Slab<Branch>>& branches) {
    while (true) {
      const Numbers labels = components_.Labels();
      if (AllReduce(context_, CountOf(context_, labels.array() > 0)) == 0)
        return;
      SetColumns(labels);
      const std::vector<Edge> lightest = Run(Rule(), tree_, tree_, options);
      const Numbers reached = LookUpRows(
          context_, fragment_of_,
          VectorOf(context_, std::ssize(lightest),
                   [&](auto i) { return lightest[i].reference_position; }));
      RaiseLeastExits(labels, lightest);
      const auto joins = [&](std::int64_t i) {
        return components_.Join(
            lightest[i].key - first_position_ + first_fragment_, reached[i]);
      };
      branches.push_back(
          Kept(context_, std::ssize(lightest), joins, [&](auto i) {
            const Edge& edge = lightest[i];
            return Branch::Between(edge.length, edge.query_id,
                                   edge.reference_id);
          }));
    }
  }

 private:
  using Numbers = Eigen::VectorX<std::int64_t>;

  // A listed exit bounds its component's search. The point that has it searches
  // too, so that the pass finds it again unless there is a better one.
  void SetColumns(const Numbers& labels) {
    const std::int64_t points = tree_.owned_points();
    const Groups groups(context_, labels, fragments_.count);
    const Numbers keys = LookUpRows(context_, keys_, labels);
    ForEachIndex(context_, points, [&](std::int64_t point) {
      group_of_[point] = groups.of(fragments_.of_point[point]);
      key_of_[point] = keys[fragments_.of_point[point]];
    });
    edges_.FindExits(group_of_.data(), groups.size(), /*both_ways=*/true);
    Eigen::VectorXd lengths =
        VectorOf(context_, groups.size(), [&](auto group) {
          const auto* exit = edges_.ExitOf(group);
          return exit != nullptr ? exit->length : kInfinity;
        });
    groups.Reduce(lengths, 1, std::ranges::min);
    const bool on_sphere = tree_.space().on_sphere();
    const Eigen::VectorXd squares = VectorOf(
        context_, groups.size(),
        [&](auto group) { return SquareAbove(lengths[group], on_sphere); });
    const auto places = tree_.owned_coordinates();
    const auto ids = tree_.owned_ids();
    // Such a point has the edges of the one before, and loses each tie to it.
    const auto is_repeat = [&](std::int64_t point) {
      return point > 0 && places.row(point) == places.row(point - 1) &&
             ids[point] > ids[point - 1] &&
             group_of_[point] == group_of_[point - 1];
    };
    ForEachIndex(context_, points, [&](std::int64_t point) {
      const Row group = group_of_[point];
      const double least =
          Max(edges_.unlisted(point), least_exits_[fragments_.of_point[point]]);
      // It is negative if the point has no edge so short.
      longest_[point] = std::copysign(
          squares[group],
          lengths[group] == kInfinity ? 1 : lengths[group] - least);
      if (edges_.unlisted(point) == 0 && is_repeat(point)) [[unlikely]]
        longest_[point] = -1;
    });
    ForEachIndex(context_, groups.size(), [&](std::int64_t group) {
      if (const auto* exit = edges_.ExitOf(group))
        longest_[group_of_[exit->from] == group ? exit->from : exit->to] =
            squares[group];
    });
    tree_.SetOwnedValues(kComponent, key_of_);
    tree_.SetOwnedValues(kLongestSquare, longest_);
  }

  // A component's lightest edge is a lower bound for all its fragments' later
  // ones.
  void RaiseLeastExits(const Numbers& labels,
                       const std::vector<Edge>& lightest) {
    Eigen::VectorXd lengths = VectorOf(context_, fragments_.count,
                                       [](auto /*fragment*/) { return 0.0; });
    ForEachIndex(context_, std::ssize(lightest), [&](auto i) {
      lengths[lightest[i].key - first_position_] = lightest[i].length;
    });
    Assign(context_, least_exits_,
           least_exits_.cwiseMax(LookUpRows(context_, lengths, labels)));
  }

  const Context context_;
  KdTree tree_;
  ListedEdges& edges_;
  const Fragments fragments_;
  Components components_;  // Of the fragments of all ranks.
  const std::int64_t first_position_;
  const std::int64_t first_fragment_;
  // For each fragment.
  Numbers keys_;
  Eigen::VectorXd least_exits_;  // No edge to another component is shorter.
  // For each owned point.
  Narrow<Row> group_of_;
  Numbers fragment_of_;
  Numbers key_of_;
  Eigen::VectorXd longest_;
};

}  // namespace

void JoinFragments(KdTree tree, ListedEdges& edges, Fragments fragments,
                   const RunOptions& options,
                   std::vector<Slab<Branch>>& branches) {
  if (edges.is_mutual())
    tree.SetOwnedValues(kCoreSquare, CoreSquares(tree, edges.cores()));
  SearchRounds rounds(tree, edges, std::move(fragments));
  if (edges.is_mutual()) {
    rounds.AddBranches<BoruvkaRule<true>>(options, branches);
  } else {
    rounds.AddBranches<BoruvkaRule<false>>(options, branches);
  }
}

}  // namespace copse::internal
