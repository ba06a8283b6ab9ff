#include "copse/kernels/hdbscan.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "copse/tests/support/oracle.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

using Members = std::vector<std::int64_t>;

// By the definition: from the top, cutting all edges of one length at once.
class TopDown {
 public:
  struct Node {
    int parent;
    double birth;
    Members members;
    double death = 0;
    double deepest = 0;
    double stability = 0;
    std::vector<int> children{};
  };

  TopDown(Matrix<double> distances, int min_samples, std::size_t min_size)
      : lambdas(distances.rows()),
        last(distances.rows()),
        reach_(std::move(distances)),
        min_size_(min_size) {
    Eigen::VectorXd core(reach_.rows());
    for (int i = 0; i < core.size(); ++i) {
      std::vector<double> row = Flat(reach_.row(i).eval());
      std::ranges::sort(row);
      core[i] = row[min_samples - 1];
    }
    // Each becomes the longest edge of the best path, by Floyd and Warshall.
    reach_ = reach_.cwiseMax(core.replicate(1, core.size()))
                 .cwiseMax(core.transpose().replicate(core.size(), 1));
    for (int via = 0; via < core.size(); ++via) {
      for (int i = 0; i < core.size(); ++i) {
        reach_.row(i) =
            reach_.row(i).cwiseMin(reach_.row(via).cwiseMax(reach_(i, via)));
      }
    }
    Members all(core.size());
    std::iota(all.begin(), all.end(), 0);
    Split(-1, 0, all);
  }

  // For each point, its chosen cluster or -1.
  Members Choose(const HdbscanSelection& selection) const {
    const bool takes_root = selection.allow_single_cluster;
    std::vector<int> chosen;
    Offer(0, selection, chosen);
    Members keys(last.size(), -1);
    for (int node : chosen) {
      while (node > 0 && 1 / nodes[node].birth < selection.epsilon &&
             (takes_root || nodes[node].parent > 0)) {
        node = nodes[node].parent;
      }
      const double least = node > 0                ? 0
                           : selection.epsilon > 0 ? 1 / selection.epsilon
                                                   : nodes[0].death;
      for (const std::int64_t point : nodes[node].members) {
        if (lambdas[point] >= least) keys[point] = node;
      }
    }
    return keys;
  }

  std::vector<Node> nodes;
  std::vector<double> lambdas;
  std::vector<int> last;  // The node that each point leaves.

 private:
  double Offer(int at, const HdbscanSelection& selection,
               std::vector<int>& chosen) const {
    const Node& node = nodes[at];
    const std::size_t before = chosen.size();
    double below = 0;
    for (const int child : node.children)
      below += Offer(child, selection, chosen);
    const bool wins = selection.method == HdbscanSelection::Method::kLeaf
                          ? node.children.empty() && at > 0
                          : !(below > node.stability);
    if (!wins || (at == 0 && !selection.allow_single_cluster)) return below;
    chosen.resize(before);
    chosen.push_back(at);
    return node.stability;
  }

  void Split(int parent, double birth, const Members& born) {
    const auto at = static_cast<int>(nodes.size());
    nodes.push_back({parent, birth, born});
    double own = 0;
    double death = 0;
    std::vector<Members> large = {born};
    while (large.size() == 1) {
      const Members members = large[0];
      const double longest = reach_(members, members).maxCoeff();
      death = 1 / longest;
      std::map<std::int64_t, Members> parts;
      const Members lowest =
          LowestLinked(std::ssize(members), [&](auto i, auto j) {
            return reach_(members[i], members[j]) < longest;
          });
      for (std::size_t i = 0; i < members.size(); ++i) {
        parts[lowest[i]].push_back(members[i]);
        lambdas[members[i]] = death;
        last[members[i]] = at;
      }
      large.clear();
      for (const auto& [first, part] : parts) {
        if (part.size() >= min_size_) large.push_back(part);
      }
      const std::size_t leaving =
          members.size() - (large.size() == 1 ? large[0].size() : 0);
      own += (death - birth) * static_cast<double>(leaving);
    }
    nodes[at].stability = own;
    nodes[at].death = nodes[at].deepest = death;
    for (const Members& part : large) {
      const auto child = static_cast<int>(nodes.size());
      nodes[at].children.push_back(child);
      Split(at, death, part);
      nodes[at].deepest = std::max(nodes[at].deepest, nodes[child].deepest);
    }
  }

  Matrix<double> reach_;
  std::size_t min_size_;
};

// Returns the number of clusters.
std::int64_t ExpectChoice(const TopDown& oracle,
                          const HdbscanSelection& selection,
                          const HdbscanClusters& found) {
  const Members keys = oracle.Choose(selection);
  std::vector<double> shares(keys.size());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    if (keys[i] < 0) continue;
    const double death = oracle.nodes[keys[i]].death;
    shares[i] = oracle.lambdas[i] >= death ? 1 : oracle.lambdas[i] / death;
  }
  EXPECT_EQ(WholeFlat(World(), found.labels), Renumbered(keys));
  EXPECT_EQ(WholeFlat(World(), found.probabilities), shares);
  return std::ranges::max(Renumbered(keys)) + 1;
}

void ExpectTree(const TopDown& oracle, const HdbscanHierarchy& hierarchy) {
  const CondensedTree tree = hierarchy.Condensed();
  const auto parents = WholeFlat(World(), tree.parents);
  const auto births = WholeFlat(World(), tree.births);
  const auto sizes = WholeFlat(World(), tree.sizes);
  const auto clusters = WholeFlat(World(), tree.point_clusters);
  const auto scores = WholeFlat(World(), hierarchy.OutlierScores());
  EXPECT_EQ(WholeFlat(World(), tree.point_lambdas), oracle.lambdas);
  EXPECT_EQ(parents.size(), oracle.nodes.size());
  EXPECT_TRUE(std::ranges::is_sorted(births));
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    const double deepest = oracle.nodes[oracle.last[i]].deepest;
    EXPECT_NEAR(
        scores[i],
        oracle.lambdas[i] == deepest ? 0 : 1 - oracle.lambdas[i] / deepest,
        1e-14);
    std::int64_t cluster = clusters[i];
    for (int at = oracle.last[i]; at >= 0 && cluster >= 0;
         at = oracle.nodes[at].parent) {
      EXPECT_EQ(births[cluster], oracle.nodes[at].birth);
      EXPECT_EQ(sizes[cluster], std::ssize(oracle.nodes[at].members));
      cluster = parents[cluster];
    }
    EXPECT_EQ(cluster, -1);
  }
}

TEST(Hdbscan, EqualsTheDefinitionInEverySetting) {
  std::int64_t clusters = 0;
  std::int64_t other_clusters = 0;
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed, {.two_sets = false});
    const int min_size = Draw(seed, 10, 2, 9);
    const int min_samples = Draw(seed, 11, 1, 6);
    const TopDown oracle(drawn.distances, min_samples, min_size);
    const HdbscanHierarchy hierarchy(drawn.tree, {min_size, min_samples},
                                     drawn.setting.run);
    clusters += ExpectChoice(oracle, {}, hierarchy.Clusters());
    ExpectTree(oracle, hierarchy);
    for (int way = 1; way < 8; way += 2) {
      const int bits = (way + seed) % 8;
      const HdbscanSelection selection{
          static_cast<HdbscanSelection::Method>(bits % 2),
          (bits & 2) == 0 ? 0 : drawn.SomeDistance(0) * 1.001, bits >= 4};
      other_clusters +=
          ExpectChoice(oracle, selection, hierarchy.Clusters(selection));
    }
  }
  EXPECT_GT(clusters, 100);
  EXPECT_GT(other_clusters, 400);
}

TEST(Hdbscan, NewPointsJoinAClusterThatIsAliveAtTheirDistance) {
  // The two clusters are born at the distance 7, and die at 1.
  const KdTree given =
      BuildTree(World(), ShareOf(World(), Line({10, 11, 12, 13, 0, 1, 2, 3})));
  const KdTree queries =
      BuildQueries(given, ShareOf(World(), Line({1.5, -3, 16, 19, -50})));
  for (const KdTree& tree : {given, given.InTreeOrder()}) {
    const HdbscanClusters found =
        HdbscanHierarchy(tree, {3, 2}).Predict(queries);
    EXPECT_THAT(WholeFlat(World(), found.labels),
                testing::ElementsAre(1, 1, 0, -1, -1));
    EXPECT_THAT(WholeFlat(World(), found.probabilities),
                testing::ElementsAre(1, 0.25, 0.25, 0, 0));
  }
}

TEST(Hdbscan, TheOrderOfTheRowsDecidesNothing) {
  for (int seed = 1; seed < 20; seed += 2) {
    const RandomCase drawn(seed, {3, false, false});
    const Matrix<double> points = (drawn.points * 20).array().round();
    const auto labels_of = [](const Matrix<double>& all) {
      return WholeFlat(World(),
                       Hdbscan(World(), ShareOf(World(), all), {4}).labels);
    };
    Members backwards = labels_of(points.colwise().reverse());
    std::ranges::reverse(backwards);
    EXPECT_EQ(Renumbered(backwards), labels_of(points)) << seed;
  }
}

TEST(Hdbscan, ZeroDistances) {
  Matrix<double> points = Matrix<double>::Zero(20, 1);
  points.bottomRows(10).fill(5);
  const HdbscanClusters found =
      Hdbscan(World(), ShareOf(World(), points), {5, 5});
  EXPECT_EQ(WholeFlat(World(), found.labels),
            Flat((points / 5).cast<std::int64_t>().eval()));
  EXPECT_THAT(WholeFlat(World(), found.probabilities), testing::Each(1));
}

TEST(Hdbscan, TooFewPointsAreNoise) {
  EXPECT_EQ(Hdbscan(World(), Line({}), {}).labels.size(), 0);
  for (const std::int64_t min_samples : {1, 5}) {
    EXPECT_THAT(
        WholeFlat(World(), Hdbscan(World(), ShareOf(World(), Line({1, 2, 3})),
                                   {5, min_samples})
                               .labels),
        testing::ElementsAre(-1, -1, -1));
  }
}

}  // namespace
}  // namespace copse::test
