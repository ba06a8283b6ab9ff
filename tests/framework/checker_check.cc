// The checker, on rules that are unsound on purpose.

#include <gmock/gmock.h>

#include <algorithm>
#include <stdexcept>

#include "copse/framework/check.h"

namespace copse {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

enum class Flaw { kNone, kOpenBoundary, kEagerSummary, kShortSummary, kThrows };

struct FlawedCount {
  using Result = std::int64_t;

  Flaw flaw;
  Radius radius{0.25};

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

}  // namespace
}  // namespace copse
