#pragma once

#include <gmock/gmock.h>

#include "copse/comm/collectives.h"
#include "copse/framework/run_options.h"
#include "copse/trees/internal/tree_data.h"
#include "copse/trees/kd_tree.h"

// For tests in which every rank knows the whole input and the right answer.

namespace copse::test {

// All ranks of the job, with one thread each or two.
const Context& World(int threads = 1);

// Where this rank's rows of `total` start, and how many there are. The shares
// are uneven, and with three ranks or more the second is empty.
std::pair<std::int64_t, std::int64_t> RowsOf(const Context& context,
                                             std::int64_t total);

template <class Dense>
Dense ShareOf(const Context& context, const Dense& all) {
  const auto [first, count] = RowsOf(context, all.rows());
  return all.middleRows(first, count);
}

// The ranks' rows end to end, on every rank.
template <class Dense>
Dense Whole(const Context& context, const Dense& share) {
  const auto values = AllGather(
      context, std::vector(share.data(), share.data() + share.size()));
  return Eigen::Map<const Dense>(
      values.data(), AllReduce(context, share.rows()), share.cols());
}

template <class Dense>
std::vector<typename Dense::Scalar> Flat(const Dense& dense) {
  return {dense.data(), dense.data() + dense.size()};
}

template <class Dense>
auto WholeFlat(const Context& context, const Dense& share) {
  return AllGather(context, Flat(share));
}

// One-dimensional points.
Matrix<double> Line(const std::vector<double>& xs);

// A way to run that must change no answer, drawn from a seed. Small pages make
// even a few hundred points travel, and a tiny cache evict.
struct Setting {
  explicit Setting(std::uint64_t seed);

  // Of this rank's share of `all`.
  KdTree Build(const Matrix<double>& all, const Space& space = {}) const;

  const Context& context;
  int leaf_size;
  internal::TreeLayout layout;
  RunOptions run;
};

// A seeded number from `least` to `most`; `what` tells one from another.
int Draw(std::uint64_t seed, int what, int least, int most);

// Matches a callable that throws InputError with this in its message.
inline auto Refuses(const std::string& cause) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(cause));
}

}  // namespace copse::test
