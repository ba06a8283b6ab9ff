#include "copse/experiments/internal/build_model.h"

#include <algorithm>
#include <cmath>

#include "copse/experiments/internal/step_timings.h"
#include "copse/trees/internal/split_search.h"

namespace copse::internal {
namespace {

// What the ranks do for one tree, beyond building their own parts of it.
class Decomposition {
 public:
  // Of the three gathers below, which a profile's count of steps has too.
  static constexpr int kGatherSteps = 6;

  Decomposition(const Context& alone, double own, int dimensions,
                const Setting& setting, const NetworkModel& costs)
      : alone_(alone),
        own_(own),
        dimensions_(dimensions),
        threads_(setting.threads),
        model_{setting.ranks, costs} {
    for (const SearchRound& round :
         SearchRounds(std::llround(own * setting.ranks), setting.ranks)) {
      Search(round);
    }
    if (setting.ranks <= kMostDirectRanks) {
      Send(model_.levels(), 1);
    } else {
      Send(model_.levels() / 2, 1);
      Send(model_.levels() - model_.levels() / 2, fullest());
    }
    // The offsets of the given and of the owned points, and the skeleton.
    const double nodes =
        2 * std::min(setting.ranks, 1 << TreeLayout().skeleton_levels) - 1;
    forecast.cost +=
        model_.AllGather(8.0 * setting.ranks) * 2 +
        model_.AllGather(nodes * static_cast<double>(NodeBytes(dimensions) +
                                                     sizeof(RankRange)));
  }

  // The points of the fullest rank over the mean: the expected highest of so
  // many normal errors.
  double fullest() const {
    return 1 + std::sqrt(2 * variance_ * std::log(model_.ranks));
  }

  BuildForecast forecast;

 private:
  void Search(const SearchRound& round) {
    const double leaders = 1 << round.depth;
    const auto stride = static_cast<double>(round.stride);
    const double drawn = own_ / stride;
    const double led = drawn * model_.ranks / leaders;
    const auto [all, serial] =
        MeasureSearchRound(alone_, led, dimensions_, round.levels);
    const double parts = 1 << round.levels;
    forecast.cost +=
        Cost{serial + (all - serial) / threads_} +
        model_.RouteRecords(
            drawn * WordsOfSampledPoint(dimensions_) * kWordBytes, leaders) +
        model_.AllGather(leaders * (parts - 1) * sizeof(Split)) +
        model_.AllReduce() * 2;
    forecast.serial_seconds += serial;
    variance_ += (1 - 1 / stride) * parts / std::max(led, 1.0);
  }

  void Send(int levels, double fullness) {
    const double peers = std::min(model_.ranks, 1 << levels);
    const double bytes =
        own_ * (dimensions_ + 1) * kWordBytes * (1 - 1 / peers);
    Cost cost = model_.Exchange(bytes, std::min(own_, peers - 1)) +
                model_.AllReduce() * 2;
    cost.seconds += own_ *
                    MeasureSecondsPerSortedPoint(alone_, dimensions_, levels) /
                    threads_;
    cost.seconds *= fullness;
    forecast.cost += cost;
  }

  const Context& alone_;
  const double own_;
  const int dimensions_;
  const int threads_;
  const CollectiveModel model_;
  double variance_ = 0;  // Of a rank's points, as a share of the mean.
};

}  // namespace

BuildForecast ForecastBuild(const Context& alone, const Profile& profile,
                            const Setting& setting, const NetworkModel& costs) {
  const BuildTally& built = profile.built;
  if (built.points == 0) return {{built.seconds}, built.serial_seconds};
  const auto trees = static_cast<double>(built.trees);
  const double logged = static_cast<double>(built.points) / trees;
  double own = logged * setting.growth / setting.ranks;

  BuildForecast forecast;
  if (setting.ranks > 1) {
    const Decomposition one(
        alone, own,
        profile.passes.empty() ? 3 : profile.passes[0].geometry.dimensions,
        setting, costs);
    // Points that have moved are taken to stay in their domains.
    const double new_trees = trees - static_cast<double>(built.moved_trees);
    forecast = {one.forecast.cost * new_trees +
                    CollectiveModel{setting.ranks, costs}.Step() *
                        (static_cast<double>(built.steps) -
                         Decomposition::kGatherSteps * new_trees),
                one.forecast.serial_seconds * new_trees};
    own *= one.fullest();
  }
  const auto effort = [](double points) {
    return points * std::log2(points + 2);
  };
  const double scale = effort(own) / effort(logged);
  forecast.serial_seconds += built.serial_seconds * scale;
  forecast.cost.seconds +=
      scale * (built.serial_seconds +
               (built.seconds - built.serial_seconds) / setting.threads);
  return forecast;
}

}  // namespace copse::internal
