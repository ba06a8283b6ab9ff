#include "copse/experiments/internal/build_model.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "copse/base/internal/clock.h"
#include "copse/base/internal/workers.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/generate.h"
#include "copse/trees/internal/decompose.h"
#include "copse/trees/internal/split_search.h"

namespace copse::internal {
namespace {

constexpr double kMostTimedValues = 3 << 19;
constexpr int kMostTimedRanks = 16;

template <class Step>
double MedianSeconds(Step step) {
  std::array<double, 3> seconds{};
  for (double& taken : seconds) {
    const double start = Now();
    step();
    taken = Now() - start;
  }
  std::ranges::sort(seconds);
  return seconds[1];
}

int LevelsOf(int ranks) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)));
}

// Of a rank's processors, to find each of its points' owner and pack it.
double SortingSeconds(const Context& alone, double points, int dimensions,
                      const Setting& setting) {
  const auto count = static_cast<std::int64_t>(
      std::clamp(points, 1.0, kMostTimedValues / dimensions));
  const Matrix<double> sample =
      Generate(alone, {Sample::Kind::kUniform, count, dimensions});
  const Rows rows{count, sample.data(), dimensions};
  const int ranks = std::min(setting.ranks, kMostTimedRanks);
  Owners owners;
  const double per_level =
      MedianSeconds([&] {
        owners = AssignOwners(alone, rows, dimensions, {count, ranks}, ranks);
      }) /
      LevelsOf(ranks);
  owners.rank_of_path.resize(setting.ranks);
  std::iota(owners.rank_of_path.begin(), owners.rank_of_path.end(), 0);
  for (std::int64_t row = 0; row < count; ++row)
    owners.paths[row] =
        static_cast<std::uint32_t>(sample(row, 0) * setting.ranks);
  const double packing = MedianSeconds(
      [&] { PackByOwner(rows, dimensions, owners, alone.workers()); });
  return (per_level * LevelsOf(setting.ranks) + packing) / setting.threads *
         points / static_cast<double>(count);
}

// The collectives of `MakeCuts`, level by level.
double SearchSeconds(double points, int dimensions, int ranks,
                     const NetworkModel& costs) {
  double seconds = 0;
  for (std::int64_t cuts = 1; cuts < ranks; cuts *= 2) {
    const auto both_ways = [&](double bytes) {
      return 2 * CollectiveSeconds(ranks, bytes, costs);
    };
    const auto count = static_cast<double>(cuts);
    const auto samples = static_cast<double>(SamplesPerCut(cuts));
    seconds += both_ways(16 * dimensions * count);
    for (double open = points / count; open >= 1;
         open = open <= samples
                    ? 0
                    : open * kBracketDeviations / std::sqrt(samples)) {
      seconds +=
          both_ways(4.0 * ranks) + both_ways(48 * count) +
          both_ways(16 * count) +
          std::min<double>(samples, ranks) * NetworkModel::kMessageSeconds;
    }
  }
  return seconds;
}

}  // namespace

double MeasureSecondsPerCopiedByte() {
  std::vector<char> bytes(std::size_t{128} << 20, 1);
  constexpr std::size_t kPiece = 128 << 10;
  const std::size_t half = bytes.size() / 2;
  return MedianSeconds([&] {
           for (std::size_t at = 0; at < half; at += kPiece) {
             std::copy_n(&bytes[at], kPiece, &bytes[half + at]);
             asm volatile("" : : "r"(bytes.data()) : "memory");
           }
         }) /
         static_cast<double>(half);
}

double CollectiveSeconds(int ranks, double bytes, const NetworkModel& costs) {
  return LevelsOf(ranks) * (costs.Hop(bytes) + costs.Copying(bytes));
}

double ForecastBuild(const Context& alone, const Profile& profile,
                     const Setting& setting, const NetworkModel& costs) {
  if (profile.built.points == 0) return profile.built.seconds;
  const auto trees = static_cast<double>(profile.built.trees);
  const double logged = static_cast<double>(profile.built.points) / trees;
  const double own = logged * setting.growth / setting.ranks;
  const auto effort = [](double points) {
    return points * std::log2(points + 2);
  };
  const double local =
      profile.built.seconds * effort(own) / effort(logged) / setting.threads;
  if (setting.ranks == 1) return local;

  const int dimensions =
      profile.passes.empty() ? 3 : profile.passes[0].geometry.dimensions;
  const double bytes =
      own * (dimensions + 1) * kWordBytes * (1 - 1.0 / setting.ranks);
  const double exchange =
      costs.Hop(bytes) + costs.Copying(2 * bytes) +
      2 * std::min<double>(own, setting.ranks) * NetworkModel::kMessageSeconds;
  const double skeleton_nodes =
      2 * std::min(setting.ranks, 1 << TreeLayout().skeleton_levels);
  // The shares' offsets, the counts of senders, and the skeleton.
  const double tables =
      2 * CollectiveSeconds(
              setting.ranks,
              12.0 * setting.ranks +
                  skeleton_nodes * static_cast<double>(NodeBytes(dimensions)),
              costs);
  return local + trees * (SortingSeconds(alone, own, dimensions, setting) +
                          SearchSeconds(own * setting.ranks, dimensions,
                                        setting.ranks, costs) +
                          exchange + tables);
}

}  // namespace copse::internal
