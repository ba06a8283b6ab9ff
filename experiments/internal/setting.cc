#include "copse/experiments/internal/setting.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "copse/base/internal/workers.h"
#include "copse/comm/internal/launcher.h"
#include "copse/scheduler/internal/policy_names.h"

namespace copse::internal {
namespace {

std::set<int> Checked(const char* what, const std::vector<int>& counts,
                      int least, int most) {
  if (counts.empty()) throw InputError(fmt::format("no {} are given", what));
  for (const int count : counts) {
    if (count >= least && count <= most) continue;
    throw InputError(fmt::format("the {} must be from {} to {}, not {}", what,
                                 least, most, count));
  }
  return {counts.begin(), counts.end()};
}

}  // namespace

std::vector<Setting> SettingsOf(const ScalingPlan& plan, int most_ranks) {
  if (IsUnderLauncher()) {
    throw InputError(
        "an experiment starts its ranks itself: run it alone, and name mpirun "
        "or srun as its launcher");
  }
  if (plan.output.empty()) throw InputError("no output folder is given");
  if (plan.schedulers.empty()) throw InputError("no scheduler is given");
  Checked("repeats", {plan.repeats}, 1, 10'000);
  Checked("warm-ups", {plan.warm_ups}, 0, 10'000);
  const std::set<int> all_ranks = Checked("ranks", plan.ranks, 1, most_ranks);
  const std::set<int> all_threads =
      Checked("threads", plan.threads, 1, kMaxThreads);
  const double fewest =
      static_cast<double>(*all_ranks.begin()) * *all_threads.begin();

  std::vector<Setting> settings;
  for (const Scheduler scheduler :
       std::set(plan.schedulers.begin(), plan.schedulers.end())) {
    for (const int ranks : all_ranks) {
      for (const int threads : all_threads) {
        settings.push_back({ranks, threads, scheduler,
                            plan.weak ? ranks * (threads / fewest) : 1});
      }
    }
  }
  std::ranges::stable_sort(settings, {}, [](const Setting& setting) {
    return std::pair(setting.scheduler, setting.cores());
  });
  return settings;
}

std::string Describe(const Setting& setting) {
  return fmt::format("{} rank{} of {} thread{}, {}", setting.ranks,
                     setting.ranks == 1 ? "" : "s", setting.threads,
                     setting.threads == 1 ? "" : "s",
                     NameOf(setting.scheduler));
}

}  // namespace copse::internal
