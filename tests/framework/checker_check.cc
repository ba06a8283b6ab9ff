// The checker, on rules that are unsound on purpose.

#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>

#include "copse/examples/cylinder.h"
#include "copse/examples/majority_vote.h"
#include "copse/framework/check.h"

namespace copse {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

enum class Flaw {
  kNone,
  kOpenBoundary,
  kEagerSummary,
  kShortSummary,
  kShortRadius,
  kThrows
};

struct FlawedCount {
  using Result = std::int64_t;

  Flaw flaw;
  Radius radius{0.25};

  Radius BaseCaseRadius() const {
    return flaw == Flaw::kShortRadius ? Radius(0.2) : radius;
  }
  auto Score(const auto& query, const auto& reference) const {
    if (flaw == Flaw::kThrows) throw std::runtime_error("no score");
    const auto least = MinDistance(query, reference);
    return PruneIf(flaw == Flaw::kOpenBoundary ? least >= radius
                                               : least > radius)
        .OrSummarizeIf((flaw == Flaw::kEagerSummary
                            ? least
                            : MaxDistance(query, reference)) <= radius);
  }
  void Summarize(const auto& /*query*/, const auto& reference,
                 auto& count) const {
    count += flaw == Flaw::kShortSummary ? 1 : reference.size();
  }
  void BaseCase(const auto& pair, auto& count) const {
    count += CountIf(pair.distance <= radius);
  }
};

// Its bound forgets that a tie may still win by its id.
struct TieBlindNearest {
  using Result = Nearest;
  using Bound = Nearest::Bound;

  int ResultWidth() const { return 1; }
  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(
        query.bound().Excludes(MinDistance(query, reference), 1'000'000));
  }
  void BaseCase(const auto& pair, auto& nearest) const { nearest.Offer(pair); }
};

// Right on one rank only by luck: its parts do not add up.
struct LastPartWins {
  using Global = std::int64_t;

  auto Score(const auto& /*query*/, const auto& /*reference*/) const {
    return PruneIf(false);
  }
  void ScalarCase(const auto& /*pair*/, Global& pairs) const { ++pairs; }
  void Combine(Global& sum, const Global& part) const { sum = part; }
};

enum class Shortcut {
  kExact,
  kMiddles,
  kSinglePrecision,
  kFlatGap,
  kStraightLine
};

// Counts the references that are near, and at most 0.2 away on the first axis.
// Each shortcut but the first is sound except in one kind of case.
struct CountInSlab {
  using Result = std::int64_t;
  static constexpr bool kAnyMetric = true;
  static constexpr int kDimensions = 3;

  Shortcut shortcut;
  double depth = 0.2;
  Radius radius{0.55};

  auto Score(const auto& query, const auto& reference) const {
    auto gap = MinSeparation(query, reference, 0);
    const auto square = [&](int axis) {
      return MinSeparation(query, reference, axis) *
             MinSeparation(query, reference, axis);
    };
    const auto half = [](const auto& box) {
      return (box.high(0) - box.low(0)) / 2;
    };
    const auto single = [](const auto& x) {
      return Map(x, [](double y) -> double { return static_cast<float>(y); });
    };
    auto beyond = MinDistance(query, reference) > radius;
    if (shortcut == Shortcut::kMiddles) {
      gap = Abs(OffsetTo(query, reference.middle(0), 0)) - half(query) -
            half(reference);
    } else if (shortcut == Shortcut::kSinglePrecision) {
      gap = Abs(single(query.middle(0)) - single(reference.middle(0))) -
            half(query) - half(reference) - 1e-6;
    } else if (shortcut == Shortcut::kFlatGap) {
      beyond = beyond || MinDistance(query, reference).value() >
                             2 * Sqrt(square(0) + square(1) + square(2)) + 1e-9;
    } else if (shortcut == Shortcut::kStraightLine) {
      beyond = Sqrt(square(0) + square(1) + square(2)) > radius.value() + 1e-9;
    }
    return PruneIf(beyond || gap > depth);
  }
  void BaseCase(const auto& pair, auto& count) const {
    count += CountIf(pair.distance <= radius && Abs(pair.offset(0)) <= depth);
  }
};

constexpr Column<"spin", std::array<double, 2>> kSpin;

// It prunes what the second part of its result needs.
struct ShortSightedSpins {
  using Result = std::tuple<std::int64_t, std::array<double, 2>>;
  using ReferenceColumns = Columns<kSpin>;

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > 0.3);
  }
  void BaseCase(const auto& pair, auto& result) const {
    std::get<0>(result) += CountIf(pair.distance <= 0.3);
    std::get<1>(result)[1] += pair.reference[kSpin][1];
  }
};

std::int64_t PointsListed(const std::string& report) {
  std::int64_t lines = 0;
  for (auto at = report.find("\n  "); at != std::string::npos;
       at = report.find("\n  ", at + 1))
    ++lines;
  return lines;
}

TEST(Checker, PassesASoundRule) {
  EXPECT_EQ(CheckRule(FlawedCount{Flaw::kNone}), "");
}

TEST(Checker, NamesAPruneThatLosesTheBoundaryOnTwoPoints) {
  const std::string report = CheckRule(FlawedCount{Flaw::kOpenBoundary});
  EXPECT_THAT(report, ContainsRegex("wrongly pruned the queries \\[[01]\\] "
                                    "against the references \\[[01]\\]"));
  EXPECT_THAT(report, HasSubstr("is 0, but by brute force 1"));
  EXPECT_EQ(PointsListed(report), 2) << report;
}

TEST(Checker, NamesAWrongSummary) {
  for (const Flaw flaw : {Flaw::kEagerSummary, Flaw::kShortSummary}) {
    const std::string report = CheckRule(FlawedCount{flaw});
    EXPECT_THAT(report, HasSubstr("wrongly summarized the queries ["));
    EXPECT_THAT(PointsListed(report),
                testing::AllOf(testing::Ge(3), testing::Le(8)))
        << report;
  }
}

TEST(Checker, NamesABoundThatIgnoresTies) {
  EXPECT_THAT(CheckRule(TieBlindNearest()),
              ContainsRegex("wrongly pruned.*the nearest's id in row"));
}

TEST(Checker, PassesExactBoundsOnAnAxisInEveryKindOfCase) {
  EXPECT_EQ(CheckRule(CountInSlab{Shortcut::kExact}, {.cases = 600}), "");
}

TEST(Checker, FindsABoundFromMiddlesThatRoundsOnTenths) {
  const std::string report =
      CheckRule(CountInSlab{Shortcut::kMiddles}, {.far_from_origin = false});
  EXPECT_THAT(report, HasSubstr("wrongly pruned"));
  EXPECT_THAT(report, ContainsRegex("  0: 0(\\.[1-9])?, "));
}

TEST(Checker, FindsWhatGoesWrongOnlyFarFromTheOrigin) {
  const CountInSlab rule{Shortcut::kSinglePrecision};
  EXPECT_EQ(CheckRule(rule, {.periodic = false, .far_from_origin = false}), "");
  EXPECT_THAT(CheckRule(rule, {.periodic = false}),
              HasSubstr("wrongly pruned"));
}

TEST(Checker, FindsWhatGoesWrongOnlyOnTheSphere) {
  const CountInSlab rule{Shortcut::kFlatGap};
  EXPECT_EQ(CheckRule(rule, {.sphere = false}), "");
  EXPECT_THAT(CheckRule(rule), HasSubstr("space is the sphere"));
}

TEST(Checker, FindsWhatGoesWrongOnlyInAnotherMetric) {
  EXPECT_THAT(CheckRule(CountInSlab{Shortcut::kStraightLine}),
              HasSubstr("with the Chebyshev metric"));
}

TEST(Checker, ComparesEachPartOfATupleAndShowsVectorColumns) {
  EXPECT_THAT(CheckRule(ShortSightedSpins()),
              ContainsRegex("part 1 of the result in row [01], place 1.*; spin "
                            "[0-9.e-]+, [0-9.e-]+\n"));
}

TEST(Checker, TakesAUsersMetricAndKindOfResult) {
  EXPECT_EQ(CheckRule(WithMetric(NearestFew{3}, Cylinder{0.2})), "");
  EXPECT_EQ(CheckRule(VoteWithin{Radius(0.3)}), "");
}

TEST(Checker, ListsThePartsThatItFound) {
  std::vector<std::string> parts;
  EXPECT_EQ(CheckRule(FlawedCount{Flaw::kNone}, {.cases = 1, .parts = &parts}),
            "");
  EXPECT_THAT(parts, testing::ElementsAre("Result", "Score", "BaseCase",
                                          "BaseCaseRadius", "Summarize"));
}

TEST(Checker, FindsABaseCaseRadiusThatIsTooShort) {
  EXPECT_THAT(CheckRule(FlawedCount{Flaw::kShortRadius}),
              HasSubstr("BaseCaseRadius"));
}

TEST(Checker, FindsWhatGoesWrongOnlyOnRanks) {
  EXPECT_THAT(CheckRule(LastPartWins()),
              ContainsRegex("On [2-4] ranks, the Global"));
}

TEST(Checker, RefusesARangeForAColumnThatTheRuleLacks) {
  const CheckOptions options{.columns = {{"mass", {0, 1}}}, .cases = 1};
  EXPECT_THAT([&] { CheckRule(FlawedCount{Flaw::kNone}, options); },
              testing::ThrowsMessage<InputError>(HasSubstr("'mass'")));
}

TEST(Checker, PassesOnWhatARuleThrows) {
  EXPECT_THAT([] { CheckRule(FlawedCount{Flaw::kThrows}); },
              testing::ThrowsMessage<Error>(HasSubstr("no score")));
}

constexpr Column<"features", std::vector<double>> kFeatures;

// The greatest of each of two features among the other points.
struct GreatestFeatures {
  using Result = std::array<double, 2>;
  using Bound = std::array<double, 2>;  // Minus those so far.
  using ReferenceColumns = Columns<kFeatures>;
  using ReferenceStat = Row<double>;  // The greatest of every feature.

  int features;
  double slack = 0;

  int ReferenceStatWidth() const { return features; }
  void LeafStat(const auto& leaf, std::span<double> most) const {
    for (int i = 0; i < leaf.size(); ++i) {
      for (int j = 0; j < features; ++j)
        most[j] = Max(most[j], leaf[i][kFeatures][j]);
    }
  }
  void MergeStats(const auto& /*node*/, const auto& left, const auto& right,
                  std::span<double> most) const {
    for (int j = 0; j < features; ++j)
      most[j] = Max(left.stat()[j], right.stat()[j]);
  }
  auto BoundOf(const auto& /*query*/, const auto& most) const {
    return std::array{-most[0], -most[1]};
  }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(reference.stat()[0] <= -query.bound()[0] &&
                   reference.stat()[features - 1] - slack <= -query.bound()[1]);
  }
  void BaseCase(const auto& pair, auto& most) const {
    most[0] = Max(most[0], pair.reference[kFeatures][0]);
    most[1] = Max(most[1], pair.reference[kFeatures][features - 1]);
  }
};

TEST(Checker, TakesColumnsAndStatisticsOfAnyWidth) {
  EXPECT_EQ(CheckRule(GreatestFeatures{7}, {.vector_width = 7}), "");
  EXPECT_NE(CheckRule(GreatestFeatures{3, 0.2}), "");
}

}  // namespace
}  // namespace copse
