#include "copse/kernels/internal/hierarchy.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "copse/framework/rows.h"

// Lambda is 1 / length. The edges are taken from the shortest, so the hierarchy
// is met from its leaves, at falling lambda.
namespace copse::internal {
namespace {

constexpr std::int64_t kNone = -1;

struct Cluster {
  double death;  // The highest lambda at which it is whole or loses points.
  double birth = 0;
  std::int64_t parent = kNone;
  std::int64_t size = 0;
  double lambdas = 0;  // The sum, over its points, of that at which they leave.
  double best_below = 0;  // The most stability that its descendants offer.
  bool beats_below = false;

  double Settle() {
    const double stability = lambdas - birth * static_cast<double>(size);
    beats_below = !(best_below > stability);
    return std::max(stability, best_below);
  }
};

class Condenser {
 public:
  Condenser(std::int64_t points, std::int64_t min_size)
      : min_size_(min_size),
        sets_(Filled<Matrix<std::int64_t>>(points, 2, kNone)),
        found_{Filled<Eigen::VectorX<std::int64_t>>(points, 1, kNone),
               Filled<Eigen::VectorXd>(points, 1, 0)} {
    for (std::int64_t point = 0; point < points; ++point) Link(point) = point;
  }

  void Prefetch(std::int64_t point) const {
    __builtin_prefetch(&sets_(point, 0));
  }

  // Takes the ends of all the edges of one length.
  void Merge(std::span<const std::int64_t> ends, double lambda) {
    parts_.clear();
    for (const std::int64_t point : ends) {
      const std::int64_t root = Find(point);
      parts_.push_back({root, root, -Parent(root)});
    }
    for (std::size_t i = 0; i < parts_.size(); i += 2) {
      Unite(parts_[i].root, parts_[i + 1].root);
    }
    for (Part& part : parts_) part.whole = Find(part.root);
    if (parts_.size() == 2) return Join(parts_, lambda);
    std::ranges::sort(parts_);
    parts_.erase(std::unique(parts_.begin(), parts_.end()), parts_.end());
    for (auto first = parts_.begin(); first != parts_.end();) {
      const auto end = std::find_if(first, parts_.end(), [&](const Part& part) {
        return part.whole != first->whole;
      });
      Join({std::exchange(first, end), end}, lambda);
    }
  }

  HdbscanClusters Label() && {
    // A parent comes after its children, and the last is all the points.
    std::vector<std::int64_t> chosen(clusters_.size(), kNone);
    for (auto index = std::ssize(clusters_) - 2; index >= 0; --index) {
      const Cluster& cluster = clusters_[index];
      chosen[index] = chosen[cluster.parent];
      if (chosen[index] == kNone && cluster.beats_below) chosen[index] = index;
    }
    std::vector<std::int64_t> numbers(clusters_.size(), kNone);
    std::int64_t next = 0;
    for (std::int64_t point = 0; point < found_.labels.size(); ++point) {
      std::int64_t& label = found_.labels[point];
      double& share = found_.probabilities[point];
      if (label == kNone || chosen[label] == kNone) {
        label = kNone;
        share = 0;
        continue;
      }
      const double death = clusters_[chosen[label]].death;
      share = share >= death ? 1 : share / death;
      std::int64_t& number = numbers[chosen[label]];
      if (number == kNone) number = next++;
      label = number;
    }
    return std::move(found_);
  }

 private:
  // A set as it was before the edges of this length, and the one that it is in.
  struct Part {
    auto operator<=>(const Part&) const = default;

    std::int64_t whole;
    std::int64_t root;
    std::int64_t size;
  };

  // At a root, minus the set's size.
  std::int64_t& Parent(std::int64_t point) { return sets_(point, 0); }
  // In a set too small to be a cluster, the next of a ring of its points. At
  // the root of a larger one, its cluster.
  std::int64_t& Link(std::int64_t point) { return sets_(point, 1); }

  std::int64_t Find(std::int64_t point) {
    while (Parent(point) >= 0) {
      const std::int64_t parent = Parent(point);
      if (Parent(parent) >= 0) Parent(point) = Parent(parent);
      point = Parent(point);
    }
    return point;
  }

  void Unite(std::int64_t a, std::int64_t b) {
    a = Find(a);
    b = Find(b);
    if (Parent(a) > Parent(b)) std::swap(a, b);
    Parent(a) += std::exchange(Parent(b), a);
  }

  void Join(std::span<const Part> parts, double lambda) {
    const std::int64_t whole = parts[0].whole;
    if (-Parent(whole) < min_size_) {
      for (const Part& part : parts) std::swap(Link(part.root), Link(whole));
      return;
    }
    const auto is_large = [&](const Part& part) {
      return part.size >= min_size_;
    };
    const bool goes_on = std::ranges::count_if(parts, is_large) == 1;
    const std::int64_t index =
        goes_on ? Link(std::ranges::find_if(parts, is_large)->root)
                : std::ssize(clusters_);
    if (!goes_on) clusters_.push_back({lambda});
    offers_.clear();
    for (const Part& part : parts) {
      if (!is_large(part)) {
        for (std::int64_t point = part.root, i = 0; i < part.size;
             ++i, point = Link(point)) {
          found_.labels[point] = index;
          found_.probabilities[point] = lambda;
        }
      } else if (!goes_on) {
        Cluster& child = clusters_[Link(part.root)];
        child.parent = index;
        child.birth = lambda;
        offers_.push_back(child.Settle());
      }
    }
    // Sums in an order that no ids decide.
    std::ranges::sort(offers_);
    Cluster& cluster = clusters_[index];
    cluster.best_below += std::accumulate(offers_.begin(), offers_.end(), 0.0);
    cluster.lambdas +=
        lambda * static_cast<double>(-Parent(whole) - cluster.size);
    cluster.size = -Parent(whole);
    Link(whole) = index;
  }

  std::int64_t min_size_;
  Matrix<std::int64_t> sets_;
  // Until `Label`: the cluster that each point leaves last, and at what lambda.
  HdbscanClusters found_;
  std::vector<Cluster> clusters_;
  std::vector<Part> parts_;
  std::vector<double> offers_;
};

}  // namespace

HdbscanClusters ExtractClusters(const SpanningTree& tree,
                                std::int64_t min_cluster_size) {
  constexpr std::int64_t kEdgesAhead = 16;
  const std::int64_t edges = tree.lengths.size();
  Condenser condenser(edges + 1, min_cluster_size);
  for (std::int64_t first = 0, end = 0; first < edges; first = end) {
    for (; end < edges && tree.lengths[end] == tree.lengths[first]; ++end) {
      for (const auto point :
           tree.edges.row(std::min(end + kEdgesAhead, edges - 1))) {
        condenser.Prefetch(point);
      }
    }
    condenser.Merge({&tree.edges(first, 0), tree.edges.data() + 2 * end},
                    1 / tree.lengths[first]);
  }
  return std::move(condenser).Label();
}

}  // namespace copse::internal
