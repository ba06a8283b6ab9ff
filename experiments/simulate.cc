#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>

#include "copse/base/internal/host.h"
#include "copse/comm/internal/host_share.h"
#include "copse/comm/internal/thread_ranks.h"
#include "copse/experiments/internal/build_model.h"
#include "copse/experiments/internal/relaunch.h"
#include "copse/experiments/internal/scaling_table.h"
#include "copse/experiments/internal/step_timings.h"
#include "copse/experiments/internal/virtual_pass.h"
#include "copse/experiments/scaling.h"
#include "copse/framework/pass/delivery.h"

namespace copse {
namespace internal {
namespace {

constexpr int kMostVirtualRanks = 1 << 16;
constexpr std::int64_t kMostVirtualCores = 1 << 18;
// Passes are simulated, costliest first, until they have had this many cores.
constexpr std::int64_t kCoresOverPasses = 1 << 16;

Traffic Rounded(const Cost& cost) {
  return {std::llround(cost.messages), std::llround(cost.bytes)};
}

// The costs with those of dealing this pass's rows, if the setting deals any.
NetworkModel WithDealing(NetworkModel costs, const LoggedPass& pass,
                         const Setting& setting) {
  if (pass.rows_stay || pass.row_bytes == 0) return costs;
  const RelayRoute route(setting.ranks, kMostDirectRanks);
  if (!Delivery::ThreadsFillMessages(route, setting.threads)) {
    costs.dealt_row_seconds = MeasureSecondsPerDealtRow(
        setting.ranks, setting.ranks, pass.row_bytes, Delivery::kMixedBytes);
  }
  if (route.has_relays()) {
    costs.relayed_row_seconds =
        MeasureSecondsPerDealtRow(setting.ranks, route.peers(), pass.row_bytes,
                                  Outboxes::MessageBytes(route));
  }
  return costs;
}

// What the ranks send between the passes.
Cost CostOfCollectives(const Profile& profile, const Setting& setting,
                       const NetworkModel& costs) {
  const CollectiveModel model{setting.ranks, costs};
  Cost cost;
  if (setting.ranks == 1) return cost;
  auto steps = static_cast<double>(profile.collectives);
  for (const auto& [scattered, row_bytes, is_look_up] : profile.transfers) {
    const double rows = scattered * setting.growth / setting.ranks;
    const auto exchange = [&](double bytes_each) {
      steps -= 2;
      cost += rows > 0 ? model.ExchangeWithAll(rows * bytes_each)
                       : model.Exchange(0, 0);
    };
    if (is_look_up) exchange(kWordBytes);
    exchange(row_bytes + (is_look_up ? 0 : kWordBytes));
  }
  return cost + model.Step() * steps;
}

Timing Forecast(const Context& alone, const Profile& profile,
                const Setting& setting, int granularity,
                const NetworkModel& costs) {
  const auto cores = static_cast<double>(setting.cores());
  const double share = setting.growth / cores;
  Timing timing;
  timing.points =
      std::llround(static_cast<double>(profile.points) * setting.growth);
  const BuildForecast build = ForecastBuild(alone, profile, setting, costs);
  timing.build_seconds = build.cost.seconds;
  timing.build_traffic = Rounded(build.cost);
  Cost sent = CostOfCollectives(profile, setting, costs);

  std::vector<double> busy(setting.ranks);
  double in_passes = 0;
  double points = 0;
  std::int64_t simulated = 0;
  double last_seconds = 0;
  PassForecast last;
  for (const LoggedPass& pass : profile.passes) {
    if (pass.grains.empty()) continue;
    if (simulated++ * setting.cores() < kCoresOverPasses) {
      StandIn data(pass, setting.growth);
      last = ForecastPass(data, setting, granularity,
                          WithDealing(costs, pass, setting));
      last_seconds = GrainSeconds(pass);
    }
    // A pass that is not simulated loses as much time as the last that was.
    const double saved = (last_seconds - GrainSeconds(pass)) * share;
    in_passes += last.seconds - saved;
    for (int rank = 0; rank < setting.ranks; ++rank) {
      busy[rank] +=
          std::max(0.0, last.busy_seconds[rank] / setting.threads - saved);
    }
    sent += {0, last.messages, last.bytes};
    points += static_cast<double>(last.points);
    timing.stolen_share += static_cast<double>(last.stolen_points);
    timing.bytes_fetched += std::llround(last.bytes_fetched);
    timing.most_asked = std::max(timing.most_asked, last.most_asked);
    timing.most_answered = std::max(timing.most_answered, last.most_answered);
  }
  timing.busy_seconds = std::reduce(busy.begin(), busy.end()) / setting.ranks;
  timing.idle_seconds = std::max(0.0, in_passes - timing.busy_seconds);
  if (timing.busy_seconds > 0) {
    timing.imbalance = std::ranges::max(busy) / timing.busy_seconds;
    timing.stolen_share /= points;
  }
  const double serial = profile.serial_seconds * share * setting.threads;
  timing.serial_seconds = build.serial_seconds + serial;
  timing.compute_traffic = Rounded(sent);
  timing.seconds = timing.build_seconds + in_passes + serial + sent.seconds +
                   (profile.other_seconds - profile.serial_seconds) * share;
  return timing;
}

void Predict(const Context& alone, const ScalingPlan& plan,
             const Network& network, const Experiment& experiment) {
  const std::vector<Setting> settings = SettingsOf(plan, kMostVirtualRanks);
  if (settings.back().cores() > kMostVirtualCores) {
    throw InputError("at most " + std::to_string(kMostVirtualCores) +
                     " threads can be simulated, over all ranks");
  }
  if (!(network.latency_seconds >= 0 && network.bytes_per_second > 0)) {
    throw InputError("a latency is 0 or more, and a bandwidth is positive");
  }
  const std::vector<std::string> files = {kScalingFile};
  ResultFolder folder(alone, plan.output, files, OwnCommand());
  Profile profile = TakeProfile(alone, plan, experiment);
  std::ranges::sort(profile.passes, std::greater(), GrainSeconds);
  const NetworkModel costs{network, MeasureSecondsPerCopiedByte()};
  ScalingTable table(plan, network);
  for (const Setting& setting : settings) {
    table.Add(setting,
              Forecast(alone, profile, setting, plan.run.granularity, costs));
  }
  table.Commit(folder, files, ProcessorName(), alone.host().cores);
  table.PrintClosing(files);
}

}  // namespace
}  // namespace internal

void Simulate(const ScalingPlan& plan, const Network& network,
              const Experiment& experiment) {
  // The ranks of a later call of `Scale` pass by here.
  if (std::getenv(internal::kSettingVariable) != nullptr) return;
  internal::RunThreadRanks({.context = {1, 0}}, [&](const Context& alone) {
    internal::Predict(alone, plan, network, experiment);
  });
}

}  // namespace copse
