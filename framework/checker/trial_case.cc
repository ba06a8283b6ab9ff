#include "copse/framework/checker/trial_case.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "copse/base/internal/hash.h"
#include "copse/framework/checker/awkward_points.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {
namespace {

// Where the unit square is laid on the sphere, in degrees.
struct SpherePatch {
  double longitude;
  double latitude;
  double width;
  double height;
};

// Across longitude 0, at a middle latitude, around a pole, and over everything.
constexpr std::array<SpherePatch, 4> kPatches = {
    {{-0.5, -0.5, 1, 1}, {130, 40, 1, 1}, {0, 89, 360, 1}, {0, -90, 360, 180}}};

std::string DescribeSpace(const TrialCase& trial) {
  const Space& space = trial.tree.space;
  std::string text = space.on_sphere()
                         ? "the sphere, so the points are in degrees"
                     : space.sides().empty() ? "open"
                                             : "a periodic box of side 1";
  if (!space.is_euclidean()) {
    text += fmt::format(", with the {} metric",
                        space.power() == 1 ? "Manhattan" : "Chebyshev");
  }
  return text;
}

}  // namespace

TrialCase TrialCases::Draw(int number) const {
  const std::uint64_t seed = SplitMix(options_.seed, number);
  std::uint64_t drawn = 0;
  const auto below = [&](std::uint64_t end) {
    return static_cast<int>(SplitMix(seed, drawn++) % end);
  };
  const std::vector<int> choices = needs_.dimensions > 0
                                       ? std::vector{needs_.dimensions}
                                       : options_.dimensions;
  const bool tries_sphere = options_.sphere.value_or(options_.periodic) &&
                            needs_.takes_the_sphere &&
                            std::ranges::count(choices, 3) > 0;

  const bool on_sphere = tries_sphere && below(8) == 0;
  const int dimensions = on_sphere ? 2 : choices[below(choices.size())];
  TrialCase trial{{.leaf_size = std::array{1, 1, 2, 3, 4, 9, 32}[below(7)]}};
  Eigen::RowVectorXd corner = Eigen::RowVectorXd::Zero(dimensions);
  Eigen::RowVectorXd sides = Eigen::RowVectorXd::Ones(dimensions);
  if (on_sphere) {
    trial.tree.space = Space::Sphere();
    trial.remoteness = 60;  // The sphere's radius is 57 degrees.
    const SpherePatch& patch = kPatches[below(kPatches.size())];
    corner << patch.longitude, patch.latitude;
    sides << patch.width, patch.height;
  } else if (options_.periodic && below(3) == 0) {
    trial.tree.space = Space::Periodic({1});
  } else if (options_.far_from_origin && below(4) == 0) {
    trial.remoteness = below(2) == 0 ? 1e3 : 3e7;
    for (double& x : corner)
      x = below(2) == 0 ? trial.remoteness : -trial.remoteness;
  }
  if (needs_.takes_other_metrics && !on_sphere && below(2) == 0) {
    trial.tree.space =
        trial.tree.space.WithMetric(below(2) == 0 ? "manhattan" : "chebyshev");
  }

  // Tenths tie as the eighths among the awkward points do, but their sums
  // round.
  const bool on_tenths = below(4) == 0;
  const bool two_sets =
      options_.two_sets && needs_.takes_two_sets && below(3) == 0;
  const std::int64_t most = 4 + kMostTrialPoints * number / options_.cases;
  for (int set = 0; set < (two_sets ? 2 : 1); ++set) {
    std::vector<int> rows(most - below(most * 3 / 4));
    std::iota(rows.begin(), rows.end(), 0);
    Matrix<double> points =
        AwkwardPoints(seed + set, std::ssize(rows), dimensions);
    if (on_tenths) points = (points * 10).array().floor() / 10;
    points = (points * sides.asDiagonal()).rowwise() + corner;
    trial.sets.push_back({std::move(points), seed + set, std::move(rows)});
  }
  return trial;
}

TrialTrees TrialCases::Build(const Context& context,
                             const TrialCase& trial) const {
  const KdTree references = Build(context, trial.sets[0], trial.tree);
  return {trial.sets.size() > 1 ? Build(context, trial.sets[1], trial.tree)
                                : references,
          references};
}

std::string TrialCases::Describe(const TrialCase& trial) const {
  std::string text = fmt::format("The leaf size is {}, and space is {}.\n",
                                 trial.tree.leaf_size, DescribeSpace(trial));
  const auto listed = [](const Eigen::RowVectorXd& values) {
    return fmt::to_string(fmt::join(values.begin(), values.end(), ", "));
  };
  for (std::size_t index = 0; index < trial.sets.size(); ++index) {
    const TrialSet& set = trial.sets[index];
    text += trial.sets.size() == 1 ? "Points"
            : index == 0           ? "References"
                                   : "Queries";
    text += ", by id:\n";
    for (std::size_t id = 0; id < set.rows.size(); ++id) {
      text += fmt::format("  {}: {}", id, listed(set.points.row(set.rows[id])));
      for (const auto& [name, column] : columns_) {
        text += fmt::format("; {} {}", name,
                            listed(ValuesOf(column, set, set.rows[id])));
      }
      text += '\n';
    }
  }
  return text;
}

void TrialCases::RefuseUnknownColumns() const {
  for (const auto& [name, range] : options_.columns) {
    if (columns_.contains(name)) continue;
    throw InputError(fmt::format(
        "the check has a range for '{}', a column that the rule does not list",
        name));
  }
}

// The pages are small, so that even a few points travel between ranks. Half the
// cases are screened by products, which tries the rule's BaseCaseRadius.
KdTree TrialCases::Build(const Context& context, const TrialSet& set,
                         const TreeOptions& options) const {
  const EvenShares shares{std::ssize(set.rows), context.size()};
  const std::vector<int> mine(
      set.rows.begin() + shares.Start(context.rank()),
      set.rows.begin() + shares.Start(context.rank() + 1));
  KdTree tree(context, set.points(mine, Eigen::all), options,
              {.page_bytes = 1024,
               .products = set.seed % 2 == 0 ? ProductUse::kAlways
                                             : ProductUse::kNever});
  needs_.set_columns(tree, [&](ColumnName column) {
    if (column.width == kAnyWidth) column.width = options_.vector_width;
    if (context.size() == 1) columns_[column.name] = column;
    Matrix<double> values(mine.size(), column.width);
    for (std::int64_t i = 0; i < values.rows(); ++i)
      values.row(i) = ValuesOf(column, set, mine[i]);
    return values;
  });
  return tree;
}

Eigen::RowVectorXd TrialCases::ValuesOf(const ColumnName& column,
                                        const TrialSet& set, int row) const {
  const auto most_key =
      static_cast<double>(std::min<std::size_t>(3, set.rows.size() - 1));
  std::pair range(0.0, column.is_integer ? most_key : 1);
  if (const auto given = options_.columns.find(std::string(column.name));
      given != options_.columns.end()) {
    range = given->second;
  }
  const auto [low, high] = range;
  const std::uint64_t stream =
      set.seed ^ std::hash<std::string_view>()(column.name);
  Eigen::RowVectorXd values(column.width);
  for (int i = 0; i < column.width; ++i) {
    const double draw = UnitInterval(SplitMix(stream, row * column.width + i));
    values[i] = column.is_integer ? std::floor(low + draw * (high - low + 1))
                                  : low + draw * (high - low);
  }
  return values;
}

}  // namespace copse::internal
