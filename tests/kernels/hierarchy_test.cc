#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>

#include "copse/kernels/internal/condense.h"
#include "copse/kernels/internal/select_clusters.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

// A chain, a bush, a few stars, or short chains that hang together. Its lengths
// may all tie, be 0, or rise along it.
SpanningTree DrawTree(int seed, int points) {
  std::mt19937_64 random(seed);
  std::vector<std::int64_t> ids(points);
  std::iota(ids.begin(), ids.end(), 0);
  if (seed % 3 > 0) std::ranges::shuffle(ids, random);
  const std::uint64_t kinds = std::array{1, 2, 5, 40, 1 << 30}[seed % 5];
  std::vector<std::tuple<double, std::int64_t, std::int64_t>> edges;
  for (std::uint64_t i = 1; i < ids.size(); ++i) {
    const std::uint64_t any = random() % i;
    const auto [low, high] =
        std::minmax(ids[i], ids[std::array{i - 1, any, any % 3,
                                           i % 4 > 0 ? i - 1 : any}[seed % 4]]);
    const std::uint64_t step = random() % kinds;
    const std::uint64_t length = std::array{
        step, step + 1, 1 + i * kinds / points,
        i % 4 > 0 ? step + 1
                  : kinds + (i % 100 > 0 ? 1 : 2)}[Draw(seed, 0, 0, 3)];
    edges.emplace_back(0.1 * static_cast<double>(length), low, high);
  }
  std::ranges::sort(edges);
  SpanningTree tree{Matrix<std::int64_t>(points - 1, 2),
                    Eigen::VectorXd(points - 1)};
  for (int i = 0; i < points - 1; ++i) {
    std::tie(tree.lengths[i], tree.edges(i, 0), tree.edges(i, 1)) = edges[i];
  }
  return tree;
}

// The whole dendrogram, by Kruskal: the points, and then a node for each edge.
class Dendrogram {
 public:
  struct Node {
    std::int64_t parent = -1;
    double length = -1;
    std::vector<std::int64_t> parts{};  // None if it ties with its parent.
    int size = 1;
    double death = 0;
    double lambdas = 0;
    double best_below = 0;
    bool wins = false;
  };

  Dendrogram(const SpanningTree& tree, int min_size)
      : points_(tree.lengths.size() + 1), min_size_(min_size), nodes_(points_) {
    std::vector<std::int64_t> top(2 * points_ - 1);
    std::iota(top.begin(), top.end(), 0);
    for (std::int64_t edge = 0; edge < points_ - 1; ++edge) {
      for (std::int64_t end : tree.edges.row(edge)) {
        while (top[end] != end) end = top[end] = top[top[end]];
        top[end] = nodes_[end].parent = points_ + edge;
      }
      nodes_.push_back({.length = tree.lengths[edge]});
    }
    for (auto i = std::ssize(nodes_) - 2; i >= 0; --i) {
      std::int64_t& parent = nodes_[i].parent;
      const std::int64_t above = nodes_[parent].parent;
      if (above >= 0 && nodes_[above].length == nodes_[parent].length)
        parent = above;
      if (nodes_[i].length != nodes_[parent].length)
        nodes_[parent].parts.push_back(i);
    }
    for (Node& node : nodes_) {
      if (!node.parts.empty()) Sum(node);
    }
  }

  const Node& root() const { return nodes_.back(); }

  std::pair<std::vector<std::int64_t>, std::vector<double>> Label() const {
    std::vector<std::int64_t> chosen(nodes_.size(), -1);
    std::vector<double> shares(nodes_.size());
    for (auto i = std::ssize(nodes_) - 2; i >= 0; --i) {
      const std::int64_t parent = nodes_[i].parent;
      chosen[i] = chosen[parent] < 0 && nodes_[i].wins ? i : chosen[parent];
      if (chosen[i] < 0) continue;
      const double lambda = 1 / nodes_[parent].length;
      const double death = nodes_[chosen[i]].death;
      shares[i] = lambda >= death ? 1 : lambda / death;
      if (nodes_[parent].size < min_size_) shares[i] = shares[parent];
    }
    chosen.resize(points_);
    shares.resize(points_);
    return {Renumbered(chosen), shares};
  }

 private:
  void Sum(Node& node) {
    const double lambda = 1 / node.length;
    std::vector<Node*> large;
    node.size = 0;
    for (const std::int64_t part : node.parts) {
      node.size += nodes_[part].size;
      if (nodes_[part].size >= min_size_) large.push_back(&nodes_[part]);
    }
    if (large.size() == 1) {
      node.death = large[0]->death;
      node.lambdas = large[0]->lambdas + lambda * (node.size - large[0]->size);
      node.best_below = large[0]->best_below;
      return;
    }
    std::vector<double> offers;
    for (Node* child : large) {
      const double stability = child->lambdas - lambda * child->size;
      child->wins = stability >= child->best_below;
      offers.push_back(std::max(stability, child->best_below));
    }
    std::ranges::sort(offers);
    node.death = lambda;
    node.lambdas = lambda * node.size;
    node.best_below = std::accumulate(offers.begin(), offers.end(), 0.0);
  }

  std::int64_t points_;
  int min_size_;
  std::vector<Node> nodes_;
};

internal::Hierarchy HierarchyOf(const Context& context,
                                const SpanningTree& tree,
                                std::int64_t min_size) {
  Eigen::VectorX<std::int64_t> ids(tree.lengths.size() + 1);
  std::iota(ids.begin(), ids.end(), 0);
  return internal::Condense(
      context,
      internal::BuildMergeTree(context, {ShareOf(context, tree.edges),
                                         ShareOf(context, tree.lengths)}),
      std::min(min_size, ids.size()), ShareOf(context, ids));
}

// Returns the number of clusters.
std::int64_t ExpectSameLabels(int seed, int points) {
  SCOPED_TRACE(seed);
  const Context& context = World(Draw(seed, 1, 1, 2));
  const int min_size = Draw(seed, 2, 2, 5);
  const SpanningTree tree = DrawTree(seed, points);
  const internal::Hierarchy hierarchy = HierarchyOf(context, tree, min_size);
  const HdbscanClusters found =
      internal::LabelDepartures(context, hierarchy, {}, hierarchy.departures);
  const auto [labels, shares] = Dendrogram(tree, min_size).Label();
  EXPECT_EQ(WholeFlat(context, found.labels), labels);
  EXPECT_EQ(WholeFlat(context, found.probabilities), shares);
  return std::ranges::max(labels) + 1;
}

TEST(Hierarchy, EqualsTheWholeDendrogram) {
  std::int64_t clusters = 0;
  for (int seed = 0; seed < 20; ++seed) {
    clusters += ExpectSameLabels(seed, seed < 4 ? seed + 2 : seed * 80);
  }
  EXPECT_GT(clusters, 500);
}

TEST(Hierarchy, LargeTreesGoInBatchesAndParts) {
  std::int64_t clusters = 0;
  for (const int seed : {7, 14}) clusters += ExpectSameLabels(seed, 150'000);
  EXPECT_GT(clusters, 1000);
}

// The root's sums show the last bits of many others.
TEST(Hierarchy, SumsAreInOneOrder) {
  for (int seed = 3; seed < 40; seed += 4) {
    const Context& context = World(Draw(seed, 1, 1, 2));
    const SpanningTree tree = DrawTree(seed, 2000);
    const Dendrogram whole(tree, 2);
    const internal::Cluster root =
        LookedUp(context, HierarchyOf(context, tree, 2).clusters,
                 Eigen::VectorX<std::int64_t>::Zero(1))[0]
            .cluster;
    EXPECT_EQ(root.lambdas, whole.root().lambdas) << seed;
    EXPECT_EQ(root.best_below, whole.root().best_below) << seed;
  }
}

}  // namespace
}  // namespace copse::test
