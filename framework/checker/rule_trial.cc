#include "copse/framework/checker/rule_trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "copse/comm/internal/thread_ranks.h"

namespace copse::internal {
namespace {

constexpr int kMostRanks = 4;
constexpr std::int64_t kEveryVerdict = std::numeric_limits<std::int64_t>::max();

// A sound summary of remote coordinates has lost as many digits as they have.
Tolerance ToleranceFor(const TrialCase& trial, const CheckOptions& options) {
  const double lost =
      options.relative_tolerance > 0
          ? 64 * std::numeric_limits<double>::epsilon() * trial.remoteness
          : 0;
  return {options.relative_tolerance + lost, options.absolute_tolerance + lost};
}

// One case on one rank, with the answer that brute force gives.
class Comparison {
 public:
  Comparison(const RuleOnTrial& rule, TrialTrees trees, Tolerance tolerance)
      : rule_(rule), trees_(std::move(trees)), tolerance_(tolerance) {
    Audit no_verdicts;
    expected_ = rule_.answer(trees_, &no_verdicts);
  }

  const Answer& expected() const { return expected_; }

  bool Fails() const {
    Audit all{kEveryVerdict};
    return !Difference(all).empty();
  }

  // Finds a verdict that spoils an answer which is right without it.
  std::string Blame() const {
    Audit guilty{kEveryVerdict};
    Difference(guilty);
    std::int64_t sound = 0;
    std::int64_t unsound = guilty.followed;
    while (unsound - sound > 1) {
      Audit some{(sound + unsound) / 2};
      (Difference(some).empty() ? sound : unsound) = some.allowance;
    }
    guilty = {unsound};
    const std::string difference = Difference(guilty);
    const auto& [pruned, queries, positions] = guilty.last;
    const auto references =
        trees_.references.owned_ids().segment(positions.first, positions.size);
    return fmt::format(
        "Score wrongly {} the queries [{}] against the references [{}]{}. Then "
        "{}.\n",
        pruned ? "pruned" : "summarized", fmt::join(queries, ", "),
        fmt::join(references.begin(), references.end(), ", "),
        pruned ? "" : ", or the summary is wrong", difference);
  }

 private:
  std::string Difference(Audit& audit) const {
    return FirstDifference(rule_.answer(trees_, &audit), expected_, tolerance_);
  }

  const RuleOnTrial& rule_;
  TrialTrees trees_;
  Tolerance tolerance_;
  Answer expected_;
};

// Makes the leaves single points, and drops ever shorter stretches of points,
// for as long as the case still fails.
void Shrink(TrialCase& trial,
            const std::function<bool(const TrialCase&)>& fails) {
  const auto take_if_failing = [&](TrialCase smaller) {
    if (!fails(smaller)) return false;
    trial = std::move(smaller);
    return true;
  };
  for (std::int64_t length = kMostTrialPoints; length > 0; length /= 2) {
    TrialCase finer = trial;
    finer.tree.leaf_size = 1;
    take_if_failing(std::move(finer));
    for (std::size_t set = 0; set < trial.sets.size(); ++set) {
      const auto count = [&] { return std::ssize(trial.sets[set].rows); };
      for (std::int64_t at = 0; at + length <= count() && length < count();) {
        TrialCase smaller = trial;
        std::vector<int>& rows = smaller.sets[set].rows;
        rows.erase(rows.begin() + at, rows.begin() + at + length);
        if (!take_if_failing(std::move(smaller))) at += length;
      }
    }
  }
}

}  // namespace

std::string TryRule(const RuleOnTrial& rule, const CheckOptions& options) {
  if (options.cases < 1 || options.dimensions.empty() ||
      std::ranges::min(options.dimensions) < 1) {
    throw InputError("a check needs some cases, and dimensions from 1 up");
  }
  const TrialCases cases(rule.needs, options);
  std::string report;
  std::vector<Answer> expected;
  RunThreadRanks({}, [&](const Context& context) {
    const auto compare = [&](const TrialCase& trial) {
      return Comparison(rule, cases.Build(context, trial),
                        ToleranceFor(trial, options));
    };
    for (int number = 0; number < options.cases && report.empty(); ++number) {
      TrialCase trial = cases.Draw(number);
      const Comparison comparison = compare(trial);
      expected.push_back(comparison.expected());
      if (!comparison.Fails()) continue;
      Shrink(trial, [&](const TrialCase& smaller) {
        return compare(smaller).Fails();
      });
      report = compare(trial).Blame() + cases.Describe(trial);
    }
  });
  cases.RefuseUnknownColumns();
  for (int ranks = 1; ranks <= kMostRanks && report.empty(); ++ranks) {
    RunThreadRanks({.ranks = ranks}, [&](const Context& context) {
      for (int number = ranks - 1; number < options.cases;
           number += kMostRanks) {
        const TrialCase trial = cases.Draw(number);
        const std::string difference =
            FirstDifference(rule.answer(cases.Build(context, trial), nullptr),
                            expected[number], ToleranceFor(trial, options));
        if (difference.empty()) continue;
        if (context.rank() > 0) return;
        report = fmt::format(
            "On {} ranks, {}. No verdict was wrong on one rank: see whether "
            "the rule depends on the order of the pairs, or its Combine is "
            "wrong, or its BaseCaseRadius.\n{}",
            ranks, difference, cases.Describe(trial));
        return;
      }
    });
  }
  return report;
}

}  // namespace copse::internal
