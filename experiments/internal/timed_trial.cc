#include "copse/experiments/internal/timed_trial.h"

#include <algorithm>

#include "copse/base/internal/host.h"
#include "copse/base/internal/serial_time.h"
#include "copse/comm/harmonize.h"
#include "copse/comm/internal/host_share.h"
#include "copse/comm/internal/runtime.h"
#include "copse/experiments/trace.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {
namespace {

// Where ranks share cores, some may never leave together.
constexpr int kMostRerunsPerRepeat = 3;
constexpr int kMostRehearsals = 20;

class TimedTrial final : public Trial {
 public:
  TimedTrial(const Context& context, const ScalingPlan& plan,
             const Setting& setting, const std::string& trace)
      : context_(context),
        plan_(plan),
        growth_(setting.growth),
        trace_(trace),
        options_(plan.run) {
    options_.scheduler = setting.scheduler;
    options_.statistics = &statistics_;
  }

  const Context& context() const override { return context_; }
  const RunOptions& options() const override { return options_; }
  double growth() const override { return growth_; }

  void Time(std::int64_t points, const std::function<void()>& work,
            const std::function<void()>& prepare) override {
    for (int run = 0; run < plan_.warm_ups; ++run) RunOnce(work, prepare);
    std::vector<Timing> runs;
    int reruns = 0;
    int missed = 0;
    while (std::ssize(runs) < plan_.repeats) {
      const Timing run = RunOnce(work, prepare);
      if (run.missed_starts > 0 &&
          reruns++ < kMostRerunsPerRepeat * plan_.repeats) {
        continue;
      }
      missed += run.missed_starts;
      runs.push_back(run);
    }
    std::ranges::sort(runs, {}, &Timing::seconds);
    Timing& timing = found.timing = runs[runs.size() / 2];
    timing.points = points;
    timing.seconds = (timing.seconds + runs[(runs.size() - 1) / 2].seconds) / 2;
    timing.fastest_seconds = runs.front().seconds;
    timing.slowest_seconds = runs.back().seconds;
    timing.missed_starts = missed;
    timing.peak_rss_bytes = Largest(PeakResidentBytes());
    const HostShare& host = context_.host();
    timing.oversubscribed =
        Largest(context_.threads() > host.threads ||
                host.ranks * context_.threads() > host.cores);
    if (trace_.empty()) return;
    if (prepare) prepare();
    Trace trace(context_, trace_);
    work();
    trace.Write();
  }

  void CheckWords(const std::string& name, const void* words, std::int64_t rows,
                  std::int64_t columns, Tolerance tolerance) override {
    found.digests.push_back(
        Digest::Of(context_, name, words, rows, columns, tolerance));
  }

  Measurement found;

 private:
  template <class T>
  std::conditional_t<std::is_same_v<T, bool>, int, T> Largest(T value) const {
    return AllReduce(context_, +value,
                     [](auto a, auto b) { return std::max(a, b); });
  }

  Timing RunOnce(const std::function<void()>& work,
                 const std::function<void()>& prepare) {
    if (prepare) prepare();
    // These let the slack grow, at less cost than a missed run.
    for (int i = 0; i < kMostRehearsals && Largest(!Harmonize(context_)); ++i) {
    }
    statistics_ = {};
    auto& built = context_.Attached<BuildTally>() = {};
    const bool in_time = Harmonize(context_);
    const Traffic earlier = context_.runtime().traffic();
    const double serial_start = NotSerial::SerialClock();
    const double start = Now();
    work();
    const double serial_seconds = NotSerial::SerialClock() - serial_start;
    const Traffic sent = context_.runtime().traffic() - earlier;
    Timing run{.seconds = Largest(Now() - start)};
    run.serial_seconds = Largest(serial_seconds);
    run.build_traffic = AllReduce(context_, built.traffic);
    run.compute_traffic = AllReduce(context_, sent - built.traffic);
    run.missed_starts = Largest(!in_time);
    run.build_seconds = Largest(built.seconds);
    const auto mean = [&](auto value) {
      return AllReduce(context_, static_cast<double>(value)) / context_.size();
    };
    run.busy_seconds = mean(statistics_.busy_seconds);
    run.idle_seconds = mean(statistics_.idle_seconds);
    if (run.busy_seconds > 0) {
      run.imbalance = Largest(statistics_.busy_seconds) / run.busy_seconds;
      run.stolen_share =
          mean(statistics_.stolen_queries) / mean(statistics_.queries);
    }
    run.bytes_fetched = AllReduce(context_, statistics_.bytes_fetched);
    return run;
  }

  const Context& context_;
  const ScalingPlan& plan_;
  const double growth_;
  const std::string& trace_;
  RunOptions options_;
  Statistics statistics_;
};

}  // namespace

Measurement Measurement::Unpack(Reader& reader) {
  Measurement found{reader.Read<Timing>(), reader.ReadSized<std::string>(),
                    reader.Read<int>()};
  while (!reader.empty()) found.digests.push_back(Digest::Read(reader));
  return found;
}

Bytes Measurement::Packed() const {
  Bytes bytes = Pack(timing);
  AppendSized(bytes, processor);
  Append(bytes, cores);
  for (const Digest& digest : digests) digest.AppendTo(bytes);
  return bytes;
}

Measurement Measure(const Context& context, const ScalingPlan& plan,
                    const Setting& setting, const std::string& trace,
                    const Experiment& experiment) {
  if (context.size() != setting.ranks) {
    throw InputError("the launcher started " + std::to_string(context.size()) +
                     " ranks for the setting of " + Describe(setting));
  }
  TimedTrial trial(context, plan, setting, trace);
  experiment(trial);
  if (trial.found.timing.seconds == 0)
    throw InputError("the experiment did not call Time");
  trial.found.processor = ProcessorName();
  trial.found.cores = context.host().cores;
  return std::move(trial.found);
}

}  // namespace copse::internal
