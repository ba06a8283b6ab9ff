#include "copse/framework/internal/rule_trial.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>
#include <utility>

#include "copse/comm/internal/hash.h"
#include "copse/comm/internal/thread_ranks.h"
#include "copse/framework/internal/awkward_points.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {
namespace {

constexpr int kMostRanks = 4;
constexpr std::int64_t kMostTrialPoints = 200;
constexpr std::int64_t kEveryVerdict = std::numeric_limits<std::int64_t>::max();

// Some rows of a seeded set. A row keeps its columns' values as others go.
struct TrialSet {
  Matrix<double> points;
  std::uint64_t seed;
  std::vector<int> rows;
};

struct TrialCase {
  TreeOptions tree;
  std::vector<TrialSet> sets;  // The references, and then any queries.
};

struct TrialTrees {
  KdTree queries;
  KdTree references;
};

class Trial {
 public:
  Trial(const RuleOnTrial& rule, const CheckOptions& options)
      : rule_(rule), options_(options) {}

  // Sizes rise with the number, so the first case that fails is a small one.
  TrialCase Draw(int number) const {
    const std::uint64_t seed = SplitMix(options_.seed, number);
    std::uint64_t drawn = 0;
    const auto below = [&](std::uint64_t end) {
      return static_cast<int>(SplitMix(seed, drawn++) % end);
    };
    const int dimensions =
        rule_.dimensions > 0
            ? rule_.dimensions
            : options_.dimensions[below(options_.dimensions.size())];
    TrialCase trial{{.leaf_size = std::array{1, 1, 2, 3, 4, 9, 32}[below(7)]},
                    {}};
    if (options_.periodic && below(3) == 0)
      trial.tree.space = Space::Periodic({1});
    const bool two_sets =
        options_.two_sets && rule_.takes_two_sets && below(3) == 0;
    const std::int64_t most = 4 + kMostTrialPoints * number / options_.cases;
    for (int set = 0; set < (two_sets ? 2 : 1); ++set) {
      std::vector<int> rows(most - below(most * 3 / 4));
      std::iota(rows.begin(), rows.end(), 0);
      trial.sets.push_back(
          {AwkwardPoints(seed + set, std::ssize(rows), dimensions), seed + set,
           rows});
    }
    return trial;
  }

  TrialTrees Build(const Context& context, const TrialCase& trial) const {
    const KdTree references = Build(context, trial.sets[0], trial.tree);
    return {trial.sets.size() > 1 ? Build(context, trial.sets[1], trial.tree)
                                  : references,
            references};
  }

  Answer Audited(const TrialTrees& trees, Audit& audit) const {
    return rule_.answer(trees.queries, trees.references, &audit);
  }

  Answer BruteForce(const TrialTrees& trees) const {
    Audit none;
    return Audited(trees, none);
  }

  std::string Difference(const TrialTrees& trees, Audit& audit,
                         const Answer& expected) const {
    return FirstDifference(Audited(trees, audit), expected, options_);
  }

  bool Fails(const TrialTrees& trees, const Answer& expected) const {
    Audit all{kEveryVerdict};
    return !Difference(trees, all, expected).empty();
  }

  // Makes the leaves single points, and drops stretches of points, ever
  // shorter, for as long as the case still fails.
  void Shrink(const Context& context, TrialCase& trial) const {
    const auto take_if_failing = [&](TrialCase smaller) {
      const TrialTrees trees = Build(context, smaller);
      if (!Fails(trees, BruteForce(trees))) return false;
      trial = std::move(smaller);
      return true;
    };
    for (std::int64_t length = kMostTrialPoints; length > 0; length /= 2) {
      take_if_failing({{trial.tree.space, 1}, trial.sets});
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

  // Finds a verdict that spoils an answer which is right without it.
  std::string Blame(const TrialTrees& trees) const {
    const Answer expected = BruteForce(trees);
    Audit guilty{kEveryVerdict};
    Audited(trees, guilty);
    std::int64_t sound = 0;
    std::int64_t unsound = guilty.followed;
    while (unsound - sound > 1) {
      Audit some{(sound + unsound) / 2};
      (Difference(trees, some, expected).empty() ? sound : unsound) =
          some.allowance;
    }
    guilty = {unsound};
    const std::string difference = Difference(trees, guilty, expected);
    const auto& [pruned, queries, first, count] = guilty.last;
    const auto references = trees.references.owned_ids().segment(first, count);
    return fmt::format(
        "Score wrongly {} the queries [{}] against the references [{}]{}. Then "
        "{}.\n",
        pruned ? "pruned" : "summarized", fmt::join(queries, ", "),
        fmt::join(references.begin(), references.end(), ", "),
        pruned ? "" : ", or the summary is wrong", difference);
  }

  std::string Describe(const TrialCase& trial) const {
    std::string text = fmt::format(
        "The leaf size is {}, and space is {}.\n", trial.tree.leaf_size,
        trial.tree.space.sides().empty() ? "open" : "a periodic box of side 1");
    for (std::size_t index = 0; index < trial.sets.size(); ++index) {
      const TrialSet& set = trial.sets[index];
      text += trial.sets.size() == 1 ? "Points"
              : index == 0           ? "References"
                                     : "Queries";
      text += ", by id:\n";
      for (std::size_t id = 0; id < set.rows.size(); ++id) {
        const auto point = set.points.row(set.rows[id]);
        text += fmt::format("  {}: {}", id,
                            fmt::join(point.begin(), point.end(), ", "));
        for (const auto& [name, is_integer] : columns_) {
          text += fmt::format("; {} {}", name,
                              ValueOf({name, is_integer}, set, set.rows[id]));
        }
        text += '\n';
      }
    }
    return text;
  }

  // Once a case has been built on one rank.
  void RefuseUnknownColumns() const {
    for (const auto& [name, range] : options_.columns) {
      if (columns_.contains(name)) continue;
      throw InputError(
          fmt::format("the check has a range for '{}', a column that the rule "
                      "does not list",
                      name));
    }
  }

 private:
  double ValueOf(const ColumnName& column, const TrialSet& set, int row) const {
    const auto most_key =
        static_cast<double>(std::min<std::size_t>(3, set.rows.size() - 1));
    std::pair range(0.0, column.is_integer ? most_key : 1);
    if (const auto given = options_.columns.find(std::string(column.name));
        given != options_.columns.end()) {
      range = given->second;
    }
    const double draw = UnitInterval(
        SplitMix(set.seed ^ std::hash<std::string_view>()(column.name), row));
    const auto [low, high] = range;
    return column.is_integer ? std::floor(low + draw * (high - low + 1))
                             : low + draw * (high - low);
  }

  // Small pages make even a few points travel.
  KdTree Build(const Context& context, const TrialSet& set,
               const TreeOptions& options) const {
    const EvenShares shares{std::ssize(set.rows), context.size()};
    const std::vector<int> mine(
        set.rows.begin() + shares.Start(context.rank()),
        set.rows.begin() + shares.Start(context.rank() + 1));
    KdTree tree(context, set.points(mine, Eigen::all), options,
                {.page_bytes = 1024});
    rule_.set_columns(tree, [&](const ColumnName& column) {
      if (context.size() == 1) columns_[column.name] = column.is_integer;
      Eigen::VectorXd values(mine.size());
      std::ranges::transform(mine, values.begin(), [&](int row) {
        return ValueOf(column, set, row);
      });
      return values;
    });
    return tree;
  }

  const RuleOnTrial& rule_;
  const CheckOptions& options_;
  mutable std::map<std::string_view, bool> columns_;  // Those seen so far.
};

}  // namespace

std::string TryRule(const RuleOnTrial& rule, const CheckOptions& options) {
  if (options.cases < 1 || options.dimensions.empty() ||
      std::ranges::min(options.dimensions) < 1) {
    throw InputError("a check needs some cases, and dimensions from 1 up");
  }
  const Trial trial(rule, options);
  std::string report;
  std::vector<Answer> expected;
  RunThreadRanks({}, [&](const Context& context) {
    for (int number = 0; number < options.cases && report.empty(); ++number) {
      TrialCase drawn = trial.Draw(number);
      const TrialTrees trees = trial.Build(context, drawn);
      if (!trial.Fails(trees, expected.emplace_back(trial.BruteForce(trees))))
        continue;
      trial.Shrink(context, drawn);
      report = trial.Blame(trial.Build(context, drawn));
      report += trial.Describe(drawn);
    }
  });
  trial.RefuseUnknownColumns();
  for (int ranks = 1; ranks <= kMostRanks && report.empty(); ++ranks) {
    RunThreadRanks({.ranks = ranks}, [&](const Context& context) {
      for (int number = ranks - 1; number < options.cases;
           number += kMostRanks) {
        const TrialCase drawn = trial.Draw(number);
        const auto [queries, references] = trial.Build(context, drawn);
        const std::string difference =
            FirstDifference(rule.answer(queries, references, nullptr),
                            expected[number], options);
        if (difference.empty()) continue;
        if (context.rank() > 0) return;
        report = fmt::format(
            "On {} ranks, {}. No verdict was wrong on one rank: see whether "
            "the "
            "rule depends on the order of the pairs, or its Combine is "
            "wrong.\n{}",
            ranks, difference, trial.Describe(drawn));
        return;
      }
    });
  }
  return report;
}

}  // namespace copse::internal
