// Every kernel's rules, through the checker.

#include <gtest/gtest.h>

#include "copse/framework/check.h"
#include "copse/kernels/internal/boruvka_rule.h"
#include "copse/kernels/internal/dbscan_rules.h"
#include "copse/kernels/internal/gravity_rule.h"
#include "copse/kernels/internal/kde_rules.h"
#include "copse/kernels/internal/nearest_rule.h"
#include "copse/kernels/internal/pairs_rule.h"
#include "copse/kernels/internal/sight_rule.h"
#include "copse/kernels/internal/too_close_rule.h"

namespace copse::internal {
namespace {

const Radius kQuarter(0.25);

TEST(Rules, CoreDistance) { EXPECT_EQ(CheckRule(CoreDistanceRule{{3}}), ""); }

TEST(Rules, Pairs) {
  const PairTask task{{{0.01, 0.25, 0.5, 0.7}}, 2};
  EXPECT_EQ(CheckRule(PairsRule<WeightedHistogram>(task)), "");
  EXPECT_EQ(CheckRule(PairsRule<ByRegion<WeightedHistogram>>(task),
                      {.columns = {{"region", {0, 1}}}}),
            "");
}

TEST(Rules, PairsAlongALineOfSight) {
  for (const LineOfSight line : {LineOfSight::kY, LineOfSight::kMidpoint}) {
    const CheckOptions options{.dimensions = {3},
                               .periodic = line != LineOfSight::kMidpoint,
                               .sphere = false};
    for (const PairParameters& bins :
         {PairParameters{{0, 0.125, 0.25}, {0, 0.25, 0.5}, 0, line},
          PairParameters{{0.1, 0.5}, {0.05, 0.125}, 0, line},
          PairParameters{{0, 0.25, 0.5}, {}, 5, line}}) {
      EXPECT_EQ(CheckRule(SightRule<Histogram>({bins}), options), "");
    }
  }
}

TEST(Rules, Kde) {
  CheckOptions options{.absolute_tolerance = 0.01,
                       .columns = {{"log share", {-9, -6}}}};
  EXPECT_EQ(
      CheckRule(GaussianRule<false>{{{0.2, Radius(0.5), false}}, 0.0098, true},
                options),
      "");
  options.columns = {{"log share", {-6, -6}},
                     {"share", {std::exp(-6), std::exp(-6)}}};
  EXPECT_EQ(
      CheckRule(EpanechnikovRule<false>{{{0.41, Radius(0.5), true}}, 0.0098},
                options),
      "");
}

TEST(Rules, Gravity) {
  EXPECT_EQ(
      CheckRule(GravityRule<5>{{0.01}, 0.1}, {.dimensions = {1, 2, 3},
                                              .periodic = false,
                                              .relative_tolerance = 2e-3}),
      "");
}

TEST(Rules, TooClose) { EXPECT_EQ(CheckRule(TooCloseRule{0}), ""); }

TEST(Rules, Dbscan) {
  EXPECT_EQ(CheckRule(RoleRule{kQuarter, 6}), "");
  const CheckOptions roles{.columns = {{"role", {kSparse, kCore}}}};
  EXPECT_EQ(CheckRule(CoreLinkRule{{}, Radius(0.125)}, roles), "");
  EXPECT_EQ(CheckRule(BorderRule{{}, kQuarter}, roles), "");
}

TEST(Rules, Boruvka) {
  CheckOptions options{.columns = {{"longest square", {-0.1, 0.3}}}};
  EXPECT_EQ(CheckRule(BoruvkaRule<false>(), options), "");
  options.columns["core square"] = {0, 0.04};
  EXPECT_EQ(CheckRule(BoruvkaRule<true>(), options), "");
}

}  // namespace
}  // namespace copse::internal
