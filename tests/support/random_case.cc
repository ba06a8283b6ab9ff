#include "copse/tests/support/random_case.h"

#include <algorithm>
#include <array>

#include "copse/framework/checker/awkward_points.h"
#include "copse/tests/support/oracle.h"

namespace copse::test {
namespace {

constexpr std::array kExactMetrics = {"euclidean", "euclidean", "manhattan",
                                      "chebyshev"};

}  // namespace

RandomCase::RandomCase(int seed, const CaseLimits& limits)
    : seed(seed),
      setting(seed),
      dimensions(
          Draw(seed, 0, limits.least_dimensions, limits.most_dimensions)),
      space((limits.periodic ? DrawSpace(seed, dimensions) : Space())
                .WithMetric(
                    kExactMetrics[limits.metrics ? Draw(seed, 4, 0, 3) : 0])),
      one_set(!limits.two_sets || Draw(seed, 1, 0, 2) > 0),
      points(internal::AwkwardPoints(seed, Draw(seed, 2, 20, 200), dimensions)),
      queries(one_set ? points
                      : internal::AwkwardPoints(seed / 2, Draw(seed, 3, 1, 150),
                                                dimensions)),
      distances(AllDistances(queries, points, space)),
      tree(setting.Build(points, space)),
      query_tree(one_set ? tree : setting.Build(queries, space)) {}

double RandomCase::SomeDistance(int what) const {
  std::vector<double> all = Flat(distances);
  const double share = Draw(seed, 300 + what, 200, 999) / 1000.0;
  const auto chosen = all.begin() + static_cast<std::ptrdiff_t>(
                                        share * share * share *
                                        static_cast<double>(all.size()));
  std::ranges::nth_element(all, chosen);
  return *chosen;
}

Eigen::VectorXd RandomCase::Weights(std::int64_t count) const {
  Eigen::VectorXd weights(count);
  for (int i = 0; i < count; ++i) {
    weights[i] =
        i % 10 == 9 ? 0 : Draw(seed + count, 1000 + i, 1, 2000) / 1000.0;
  }
  return weights;
}

}  // namespace copse::test
