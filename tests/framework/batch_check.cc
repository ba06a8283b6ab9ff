// Helpers join every kind of pass, while messages are delayed and reordered.

#include <thread>

#include "copse/comm/internal/thread_ranks.h"
#include "copse/examples/cylinder.h"
#include "copse/examples/majority_vote.h"
#include "copse/formulas/over.h"
#include "copse/framework/batch.h"
#include "copse/io/generate.h"
#include "copse/kernels/dbscan.h"
#include "copse/kernels/emst.h"
#include "copse/kernels/fof.h"
#include "copse/kernels/gravity.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/pairs.h"
#include "copse/kernels/range.h"
#include "copse/tests/support/faulty_rule.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using Figures = std::vector<double>;

// Each reduction, of a formula that is built at run time and reads a column.
Figures AnswerOfFormula(int reduction, KdTree tree, const RunOptions& options) {
  const Context& group = tree.context();
  tree.SetOwnedValues(kLabel, tree.owned_ids() / 300);
  const FormulaPair p(3);
  const PairSet all = Over(tree, tree, {.run = options});
  const PairSet unlike = all.Where(p.query["label"] != p.reference["label"]);
  const PairSet near = unlike.Where(p.distance < 0.01 * p.reference["label"]);
  const Formula value = p.reference["label"] * Exp(-p.distance);
  const auto whole = [&](const auto& rows) {
    return WholeFlat(group, rows.template cast<double>().eval());
  };
  switch (reduction) {
    case 0:
      return whole(near.List(value).values);
    case 1:
      return whole(near.Link());
    case 2:
      return whole(unlike.Smallest(2, p.distance).indices);
    case 3:
      return whole(all.Largest(2, value).indices);
    case 4:
      return whole(near.Sum(value));
    case 5:
      return whole(near.Sum(value, {.tolerance = 1e-12}));
    default:
      return Flat(
          near.Histogram(Axis(p.offset(0), {-0.02, 0, 0.01}), value).weighted);
  }
}

Figures AnswerOf(int kernel, const KdTree& tree, const RunOptions& options) {
  const Context& group = tree.context();
  const auto all = [&](const auto& rows) {
    return WholeFlat(group, rows.template cast<double>().eval());
  };
  switch (kernel) {
    case 0:
      return all(Knn(tree, tree, {3}, options).indices);
    case 1:
      return all(RangeLists(tree, tree, {.radius = 0.02}, options).indices);
    case 2:
      return Flat(CountPairs(tree, tree, {.edges = {0, 0.01, 0.1}}, options)
                      .counts.cast<double>()
                      .eval());
    case 3:
      return all(Fof(tree, {0.02}, options).labels);
    case 4:
      return all(Dbscan(tree, {0.02, 4}, options).labels);
    case 5:
      return all(Emst(tree, {3}, options).edges);
    case 6:
      return all(Kde(tree, tree, {.bandwidth = 0.05, .tolerance = 0}, options));
    case 7:
      return all(copse::Run(WithMetric(NearestFew{3}, Cylinder{0.2}), tree,
                            tree, options)
                     .indices);
    case 8: {
      KdTree labelled = tree;
      labelled.SetOwnedValues(kLabel, tree.owned_ids() / 300);
      return all(
          copse::Run(VoteWithin{Radius(0.05)}, labelled, labelled, options));
    }
    case 9:
      return all(
          Gravity(tree, {.softening = 0.1, .theta = 0}, options).potentials);
    default:
      return AnswerOfFormula(kernel - 10, tree, options);
  }
}

// The host dawdles after each grain, so that helpers find some left.
RunOptions Dawdling() {
  return {.granularity = 32, .progress = [](double /*share*/) {
            std::this_thread::sleep_for(std::chrono::milliseconds(20));
          }};
}

const BatchJob kNothing{[](const Context& /*group*/) {}};

void ExpectHelpersToChangeNothing(int kernel, const char* sample,
                                  const Space& space = {}) {
  const auto tree_on = [&](const Context& group) {
    return BuildTree(group, Generate(group, Sample::Parse(sample)), {space, 8});
  };
  Figures alone;
  internal::RunThreadRanks({}, [&](const Context& one) {
    alone = AnswerOf(kernel, tree_on(one), {});
  });
  std::int64_t helped = 0;
  // A helper may come too late, so it goes on until some have not.
  for (int seed = 0; seed < 6 || (helped == 0 && seed < 200); ++seed) {
    const BatchJob job{[&](const Context& group) {
      EXPECT_THAT(AnswerOf(kernel, tree_on(group), Dawdling()),
                  testing::Pointwise(testing::DoubleNear(1e-8), alone))
          << kernel << ' ' << seed;
    }};
    internal::RunThreadRanks(
        {2 + seed % 4, {1 + seed % 2, 30}, 1e-4, static_cast<unsigned>(seed)},
        [&](const Context& world) {
          const JobOutcome ran = RunBatch(world, {job, kNothing}).jobs[0];
          EXPECT_EQ(ran.error, std::nullopt);
          if (world.rank() == 0) helped += ran.helped_grains;
        });
  }
  EXPECT_GT(helped, 0) << kernel;
}

TEST(Helpers, ChangeNoAnswerOfAKernelAFormulaOrAUsersExtension) {
  for (int kernel = 0; kernel < 17; ++kernel)
    ExpectHelpersToChangeNothing(kernel, "clustered:1500");
}

TEST(Helpers, FollowTheMetricAndTheProducts) {
  ExpectHelpersToChangeNothing(0, "uniform:1500:24",
                               Space().WithMetric("cosine"));
  ExpectHelpersToChangeNothing(1, "clustered:1500", Space().WithMetric("l1"));
}

// Its host waits in the first grain until a helper has run one, or has thrown.
struct WaitingRule {
  using Result = std::int64_t;
  static constexpr int kDimensions = 1;
  static constexpr bool kSelfContained = true;
  static inline std::thread::id host;
  static inline std::atomic<bool> is_helped;

  bool helper_throws = false;

  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return PruneIf(true);
  }
  void BaseCase(const auto& /*pair*/, auto& /*count*/) const {}
  void Finish(const auto& /*query*/, auto& count) const {
    count = 7;
    if (std::this_thread::get_id() == host) return is_helped.wait(false);
    is_helped = true;
    is_helped.notify_all();
    if (helper_throws) throw std::domain_error("a helper's words");
  }
};

TEST(Helpers, JoinInTheMiddleOfEveryPassAndPassOnWhatTheyThrow) {
  const BatchJob job{[](const Context& group) {
    WaitingRule::host = std::this_thread::get_id();
    const KdTree tree =
        BuildTree(group, Matrix<double>::Random(3000, 1).eval());
    for (int pass = 0; pass < 4; ++pass) {
      WaitingRule::is_helped = false;
      EXPECT_EQ(copse::Run(WaitingRule{pass == 3}, tree, tree).sum(), 7 * 3000);
    }
  }};
  internal::RunThreadRanks({2, {1, 30}, 1e-4}, [&](const Context& world) {
    const BatchOutcome outcome = RunBatch(world, {job, kNothing});
    EXPECT_THAT(outcome.jobs[0].error.value(),
                testing::HasSubstr("helper's words"));
    EXPECT_GE(outcome.jobs[0].helped_grains, 3);
    ASSERT_EQ(outcome.moves.size(), 1);
    EXPECT_EQ(outcome.moves[0].worker, 1);
  });
}

}  // namespace
}  // namespace copse::test
