// Weighted pair counts by separation across the line of sight, r_p, and along
// it, pi. Shows a histogram of two axes, and bounds on each axis.

#include <cstdio>
#include <tuple>

#include "copse/framework/run.h"
#include "copse/io/generate.h"

namespace {

constexpr copse::Column<"weight"> kWeight;

auto Across(const auto& x, const auto& y) { return copse::Sqrt(x * x + y * y); }

struct ProjectedPairs {
  using Result = copse::WeightedHistogram;
  using QueryColumns = copse::Columns<kWeight>;
  using ReferenceColumns = copse::Columns<kWeight>;
  static constexpr bool kSymmetric = true;
  static constexpr int kDimensions = 3;

  copse::Bins across;
  copse::Bins along;

  auto HistogramBins() const { return std::tuple(across, along); }

  // The bound is computed by the same steps as a pair's r_p, so it holds to the
  // last bit.
  auto Score(const auto& query, const auto& reference) const {
    const auto least = [&](int axis) {
      return copse::MinSeparation(query, reference, axis);
    };
    return copse::PruneIf(Across(least(0), least(1)) >= across.edges().back() ||
                          least(2) >= along.edges().back());
  }

  void BaseCase(const auto& pair, auto& histogram) const {
    histogram.Add(Across(pair.offset(0), pair.offset(1)),
                  copse::Abs(pair.offset(2)),
                  pair.query[kWeight] * pair.reference[kWeight]);
  }
};

}  // namespace

int main() try {
  const copse::Context context;
  const copse::Matrix<double> points =
      copse::Generate(context, copse::Sample::Parse("clustered:3000"));
  copse::KdTree galaxies =
      copse::BuildTree(context, points, {copse::Space::Periodic({1})});
  galaxies.SetColumn(kWeight, (0.5 + points.col(0).array()).matrix());

  const ProjectedPairs rule{copse::Bins({0.001, 0.01, 0.03, 0.1}),
                            copse::Bins({0, 0.1, 0.2})};
  const copse::BinTotals totals = copse::Run(rule, galaxies, galaxies);
  if (context.rank() > 0) return 0;
  for (const auto& row : totals.weighted.rowwise())
    std::printf("%.12g %.12g\n", row[0], row[1]);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
