#include "copse/experiments/internal/profile.h"

#include <algorithm>
#include <bit>

#include "copse/base/internal/serial_time.h"
#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {
namespace {

// Reading pages slows a grain, so the small grains keep only their proportions
// within each grain of an ordinary run.
void Rescale(LoggedPass& paged, const LoggedPass& timed, double total_seconds) {
  const double scale = total_seconds / GrainSeconds(timed);
  auto next = paged.grains.begin();
  for (const LoggedGrain& whole : timed.grains) {
    paged.ordinary_starts.push_back(whole.queries.first);
    const auto first = next;
    double seconds = 0;
    for (; next != paged.grains.end() &&
           next->queries.first < whole.queries.first + whole.queries.size;
         ++next) {
      seconds += next->seconds;
    }
    for (LoggedGrain& part : std::span(first, next))
      part.seconds *= seconds > 0 ? scale * whole.seconds / seconds : 0;
  }
}

class ProfiledTrial final : public Trial {
 public:
  ProfiledTrial(const Context& context, const ScalingPlan& plan)
      : context_(context), plan_(plan) {}

  const Context& context() const override { return context_; }
  const RunOptions& options() const override { return plan_.run; }
  double growth() const override { return 1; }

  void Time(std::int64_t points, const std::function<void()>& work,
            const std::function<void()>& prepare) override {
    std::vector<std::pair<double, Profile>> runs;
    for (int run = -plan_.warm_ups; run < plan_.repeats; ++run) {
      auto timed = RunOnce(GrainLog::Mode::kTimes, work, prepare);
      if (run >= 0) runs.push_back(std::move(timed));
    }
    std::ranges::sort(runs, {}, &std::pair<double, Profile>::first);
    profile = std::move(runs[runs.size() / 2].second);
    profile->points = points;
    // In strong scaling, the ranks' domains must be nodes of the logged tree.
    int& halved = context_.Attached<HalvedLevels>().count;
    const unsigned ranks = plan_.weak ? 1 : std::ranges::max(plan_.ranks);
    halved = static_cast<int>(std::bit_width(ranks - 1));
    const auto timed =
        halved == 0
            ? profile->passes
            : RunOnce(GrainLog::Mode::kTimes, work, prepare).second.passes;
    auto paged = RunOnce(GrainLog::Mode::kPages, work, prepare).second.passes;
    halved = 0;
    if (paged.size() != profile->passes.size() ||
        timed.size() != paged.size()) {
      throw InputError(
          "the work to simulate must make the same passes each time");
    }
    for (std::size_t pass = 0; pass < paged.size(); ++pass)
      Rescale(paged[pass], timed[pass], GrainSeconds(profile->passes[pass]));
    profile->passes = std::move(paged);
  }

  // One run has nothing to be compared with.
  void CheckWords(const std::string& /*name*/, const void* /*words*/,
                  std::int64_t /*rows*/, std::int64_t /*columns*/,
                  Tolerance /*tolerance*/) override {}

  std::optional<Profile> profile;

 private:
  std::pair<double, Profile> RunOnce(GrainLog::Mode mode,
                                     const std::function<void()>& work,
                                     const std::function<void()>& prepare) {
    if (prepare) prepare();
    auto& log = context_.Attached<GrainLog>() = {mode, {}};
    auto& built = context_.Attached<BuildTally>() = {};
    const auto steps = context_.mailbox().steps();
    auto& transfers = context_.Attached<TransferLog>();
    transfers.entries.emplace();
    const double start = Now();
    const double serial_start = NotSerial::SerialClock();
    work();
    const double seconds = Now() - start;
    Profile run{.built = built,
                .other_seconds = seconds - built.seconds,
                .serial_seconds = NotSerial::SerialClock() - serial_start -
                                  built.serial_seconds,
                .collectives = static_cast<std::int64_t>(
                                   context_.mailbox().steps() - steps) -
                               built.steps,
                .transfers = std::exchange(transfers, {}).entries.value(),
                .passes = std::exchange(log, {}).passes};
    for (LoggedPass& pass : run.passes) {
      run.other_seconds -= GrainSeconds(pass);
      std::ranges::sort(pass.grains, {}, [](const LoggedGrain& grain) {
        return grain.queries.first;
      });
    }
    return {seconds, std::move(run)};
  }

  const Context& context_;
  const ScalingPlan& plan_;
};

}  // namespace

Profile TakeProfile(const Context& alone, const ScalingPlan& plan,
                    const Experiment& experiment) {
  ProfiledTrial trial(alone, plan);
  experiment(trial);
  if (!trial.profile) throw InputError("the experiment did not call Time");
  return std::move(*trial.profile);
}

double GrainSeconds(const LoggedPass& pass) {
  double seconds = 0;
  for (const LoggedGrain& grain : pass.grains) seconds += grain.seconds;
  return seconds;
}

}  // namespace copse::internal
