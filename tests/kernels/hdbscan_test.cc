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
  struct Choice {
    double stability = 0;
    std::vector<std::pair<Members, double>> clusters{};  // With their deaths.
  };

  TopDown(Matrix<double> distances, int min_samples, std::size_t min_size)
      : lambdas(distances.rows()),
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
  }

  Choice Choose(const Members& born, double birth, bool is_root) {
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
      }
      large.clear();
      for (const auto& [first, part] : parts) {
        if (part.size() >= min_size_) large.push_back(part);
      }
      const std::size_t leaving =
          members.size() - (large.size() == 1 ? large[0].size() : 0);
      own += (death - birth) * static_cast<double>(leaving);
    }
    Choice below;
    for (const Members& child : large) {
      const Choice choice = Choose(child, death, false);
      below.stability += choice.stability;
      below.clusters.insert(below.clusters.end(), choice.clusters.begin(),
                            choice.clusters.end());
    }
    return is_root || below.stability > own ? below
                                            : Choice{own, {{born, death}}};
  }

  std::vector<double> lambdas;

 private:
  Matrix<double> reach_;
  std::size_t min_size_;
};

TEST(Hdbscan, EqualsTheDefinitionInEverySetting) {
  int clusters = 0;
  for (int seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    const RandomCase drawn(seed, {.two_sets = false});
    const int min_size = Draw(seed, 10, 2, 9);
    const int min_samples = Draw(seed, 11, 1, 6);
    TopDown oracle(drawn.distances, min_samples, min_size);
    Members all(drawn.points.rows());
    std::iota(all.begin(), all.end(), 0);
    Members keys(all.size(), -1);
    std::vector<double> shares(all.size());
    for (const auto& [members, death] : oracle.Choose(all, 0, true).clusters) {
      ++clusters;
      for (const std::int64_t point : members) {
        keys[point] = members[0];
        shares[point] =
            oracle.lambdas[point] >= death ? 1 : oracle.lambdas[point] / death;
      }
    }
    const HdbscanClusters found =
        Hdbscan(drawn.tree, {min_size, min_samples}, drawn.setting.run);
    EXPECT_EQ(WholeFlat(World(), found.labels), Renumbered(keys));
    EXPECT_EQ(WholeFlat(World(), found.probabilities), shares);
  }
  EXPECT_GT(clusters, 100);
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
