#include "copse/cli/commands/experiment.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "copse/base/internal/workers.h"
#include "copse/cli/job.h"
#include "copse/cli/parse_options.h"
#include "copse/cli/report.h"
#include "copse/cli/signals.h"
#include "copse/experiments/internal/setting.h"
#include "copse/experiments/scaling.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

std::vector<int> CountsOf(const std::string& option, const std::string& list) {
  std::vector<int> counts;
  for (const std::string& text : internal::SplitAt(',', list)) {
    const auto count = internal::ParseInteger(text);
    if (!count || *count < 1 || *count > 1'000'000'000) {
      throw InputError(fmt::format("--{} takes counts such as 1,2,4, not {}",
                                   option, internal::Quoted(list)));
    }
    counts.push_back(static_cast<int>(*count));
  }
  return counts;
}

void RunTrial(const Job& job, Trial& trial) {
  CommonOptions common = job.common();
  common.growth = trial.growth();
  std::optional<KernelRun> work;
  // A kernel uses its points up, and a spare copy would count as its memory.
  const auto load = [&] {
    work.reset();
    work.emplace(
        trial.context(),
        LoadInputs(trial.context(), common, job.kernel().extra_columns()),
        common, trial.options());
  };
  load();
  trial.Time(
      work.value().inputs.input.size,
      [&] { job.kernel().Compute(work.value()); }, load);
  if (common.rows_stay()) {
    // Answers are compared row by row, so this run is in the given order.
    common.row_order.reset();
    load();
    job.kernel().Compute(work.value());
  }
  for (const internal::Array& result : work.value().results) {
    if (const auto tolerance = job.kernel().ToleranceOf(result.name)) {
      trial.CheckWords(result.name, result.data.get(), result.rows,
                       result.columns,
                       result.is_integer ? Tolerance() : *tolerance);
    }
  }
}

// What both subcommands take: options, and after `--` a kernel with its own.
class ExperimentLine {
 public:
  // Returns false if it has only printed the help.
  bool Parse(const Words& arguments, const Synopsis& synopsis,
             const std::vector<Option>& more) {
    std::vector<Option> options = {
        {"ranks", "N,N", "Numbers of MPI ranks to try", &ranks_, "1"},
        {"threads", "T,T", "Numbers of threads per rank to try", &threads_,
         "1"},
        {"scheduler", "NAME,NAME",
         "Schedulers to try: centroid (default), static, simple", &schedulers_},
        {"weak", "", "Weak scaling: grow the sample with ranks x threads",
         &plan.weak},
        {"repeat", "R", "Timed runs; the median time is reported", &repeats_,
         "5"},
        {"warm-up", "W", "Untimed runs before the timed ones", &warm_ups_,
         "1"}};
    options.insert(options.end(), more.begin(), more.end());
    options.push_back({"output", "DIR",
                       "Folder for scaling.csv and report.json (required)",
                       &output_});
    const auto dashes = std::ranges::find(arguments, "--");
    const Words own(arguments.begin(), dashes);
    if (AnswerHelp(own, synopsis, options)) return false;
    if (arguments.end() - dashes < 2) {
      throw InputError(fmt::format("name a kernel after --, as in: copse {} {}",
                                   synopsis.name, synopsis.example));
    }
    ParseOptions(own, options);
    job_.emplace(KernelNamed(dashes[1]));
    Job::RefuseAny({dashes + 2, arguments.end()},
                   {"ranks", "threads", "output", "format", "trace", "save-rr",
                    "table", "group-table"},
                   "is the experiment's to set, not the kernel's");
    Job::RefuseAny({dashes + 2, arguments.end()},
                   {"checkpoint-every", "resume"},
                   "is not for the kernel of an experiment, which is timed "
                   "from its start");
    job_->Parse({dashes + 2, arguments.end()});
    if (!output_) throw InputError(synopsis.name + " needs --output DIR");
    MakePlan(*job_);
    return true;
  }

  Experiment experiment() const {
    return [this](Trial& trial) { RunTrial(job_.value(), trial); };
  }

  const Job& job() const { return job_.value(); }

  ScalingPlan plan;

 private:
  void MakePlan(const Job& job) {
    const CommonOptions& common = job.common();
    if (plan.weak && (job.HasPointFiles() || common.sphere)) {
      throw InputError(
          "--weak needs --generate, and no files of points or --sphere");
    }
    RequireWithin("repeat", repeats_, 1, 10'000);
    RequireWithin("warm-up", warm_ups_, 0, 10'000);
    plan.name = job.name();
    plan.output = output_.value_or("");
    plan.ranks = CountsOf("ranks", ranks_.value_or(""));
    plan.threads = CountsOf("threads", threads_.value_or(""));
    plan.run = common.ForRun();
    plan.repeats = static_cast<int>(repeats_.value_or(0));
    plan.warm_ups = static_cast<int>(warm_ups_.value_or(0));
    plan.timeout_seconds = common.ranks.ForContext().timeout_seconds;
    plan.schedulers = {plan.run.scheduler};
    if (!schedulers_) return;
    plan.schedulers.clear();
    for (const std::string& name : internal::SplitAt(',', *schedulers_))
      plan.schedulers.push_back(SchedulerNamed(name));
  }

  std::optional<std::string> ranks_;
  std::optional<std::string> threads_;
  std::optional<std::string> schedulers_;
  std::optional<std::int64_t> repeats_;
  std::optional<std::int64_t> warm_ups_;
  std::optional<std::string> output_;
  std::optional<Job> job_;
};

}  // namespace

Synopsis ScaleSynopsis() {
  return {"scale", "time a kernel on various ranks and threads",
          "--ranks 1,2,4 --output scaling -- knn --generate clustered:1e6",
          "[OPTIONS] -- KERNEL ARGS"};
}

Synopsis SimulateSynopsis() {
  return {"simulate", "predict times on a larger machine",
          "--ranks 16,1024 --weak --output s -- knn --generate uniform:1e6",
          "[OPTIONS] -- KERNEL ARGS"};
}

int RunScale(const Words& arguments) {
  ExperimentLine line;
  std::optional<std::string> launcher;
  if (!line.Parse(
          arguments, ScaleSynopsis(),
          {{"launcher", "COMMAND",
            "Such as 'srun --mpi=pmix -n {ranks}' (default: local)", &launcher},
           {"resume", "",
            "Run only the settings that are missing from --output",
            &line.plan.resume}})) {
    return 0;
  }
  if (std::getenv(internal::kSettingVariable) ==
      nullptr) {  // Not in the ranks.
    line.plan.conditions = ConditionsOf(line.job());
    line.plan.conditions.erase("--scheduler");  // It is part of a setting.
  }
  line.plan.launcher = launcher.value_or("");
  if (!launcher)
    RequireWithin("ranks", std::ranges::max(line.plan.ranks), 1,
                  kMaxLocalRanks);
  const auto allowance =
      internal::AllowThreads(std::ranges::max(line.plan.threads));
  StartSignalThread();
  Scale(line.plan, line.experiment());
  return 0;
}

int RunSimulate(const Words& arguments) {
  ExperimentLine line;
  const Network usual;
  std::optional<double> latency;
  std::optional<double> bandwidth;
  if (!line.Parse(
          arguments, SimulateSynopsis(),
          {{"latency", "SECONDS", "One-way latency of a message", &latency,
            fmt::format("{:g}", usual.latency_seconds)},
           {"bandwidth", "BYTES", "Bytes per second for each rank", &bandwidth,
            fmt::format("{:g}", usual.bytes_per_second)}})) {
    return 0;
  }
  RequireWithin("latency", latency, 0, 100);
  RequireWithin("bandwidth", bandwidth, 1, 1e18);
  StartSignalThread();
  Simulate(line.plan, {latency.value_or(0), bandwidth.value_or(0)},
           line.experiment());
  return 0;
}

}  // namespace copse::cli
