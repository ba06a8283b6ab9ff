#include "copse/tests/support/ranks.h"

#include <array>

#include "copse/base/internal/hash.h"

namespace copse::test {

const Context& World(int threads) {
  static const std::array<Context, 2> contexts = {
      Context({.threads = 1, .timeout_seconds = 60}),
      Context({.threads = 2, .timeout_seconds = 60})};
  return contexts.at(threads - 1);
}

std::pair<std::int64_t, std::int64_t> RowsOf(const Context& context,
                                             std::int64_t total) {
  const std::int64_t size = context.size();
  const auto start = [&](std::int64_t rank) {
    if (size > 2 && rank == 1) rank = 2;
    return total * rank * (rank + size) / (2 * size * size);
  };
  return {start(context.rank()),
          start(context.rank() + 1) - start(context.rank())};
}

Matrix<double> Line(const std::vector<double>& xs) {
  return Eigen::Map<const Matrix<double>>(xs.data(), std::ssize(xs), 1);
}

int Draw(std::uint64_t seed, int what, int least, int most) {
  return least + static_cast<int>(
                     internal::SplitMix(internal::SplitMix(seed, 0), what) %
                     (most - least + 1));
}

Setting::Setting(std::uint64_t seed)
    : context(World(Draw(seed, 100, 1, 2))),
      leaf_size(std::array{1, 2, 3, 4, 8, 13, 32, 100}[Draw(seed, 101, 0, 7)]),
      layout{.owners = Draw(seed, 102, 0, 3) == 0
                           ? Draw(seed, 103, 1, context.size())
                           : 0,
             .skeleton_levels = Draw(seed, 104, 0, 3),
             .page_bytes = 256 << Draw(seed, 105, 2, 7),
             .most_direct_ranks = Draw(seed, 109, 1, 8)},
      run{.scheduler = static_cast<Scheduler>(Draw(seed, 106, 0, 2)),
          .granularity = Draw(seed, 107, 1, 12),
          .cache_bytes = Draw(seed, 108, 0, 1) << 24} {}

KdTree Setting::Build(const Matrix<double>& all, const Space& space) const {
  return {context, ShareOf(context, all), {space, leaf_size}, layout};
}

}  // namespace copse::test
