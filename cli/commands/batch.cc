#include "copse/cli/commands/batch.h"

#include <fmt/format.h>

#include "copse/base/internal/clock.h"
#include "copse/base/internal/hash.h"
#include "copse/cli/batch_clashes.h"
#include "copse/cli/batch_file.h"
#include "copse/cli/parse_options.h"
#include "copse/cli/ranks.h"
#include "copse/cli/report.h"
#include "copse/cli/run_job.h"
#include "copse/comm/collectives.h"
#include "copse/framework/batch.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

using internal::Printable;

constexpr std::size_t kMostErrorsShown = 20;

struct PendingJob {
  int place;  // Among the jobs of the file.
  Priority priority;
};

// What the closing table says of a job.
struct JobLabel {
  int line;
  std::string kernel;
  std::string result;
};

// The jobs that are to run, unless there are errors.
struct BatchPlan {
  std::vector<PendingJob> pending;
  std::vector<JobLabel> labels;
  std::map<int, std::string> errors;  // By line.
};

BatchPlan CheckJobs(const std::vector<ListedJob>& listed, bool resumes) {
  BatchPlan plan;
  ClashFinder finder;
  for (int place = 0; place < std::ssize(listed); ++place) {
    const int line = listed[place].line;
    try {
      const auto [job, priority] = ParseJob(listed[place]);
      finder.Add(line, *job);
      if (resumes && IsDone(*job)) continue;
      plan.pending.push_back({place, priority});
      plan.labels.push_back(
          {line, job->name(),
           job->common().output.value_or(job->tables().empty()
                                             ? "not kept: it has no --output"
                                             : job->tables()[0])});
    } catch (const InputError& error) {
      plan.errors[line] = error.what();
    }
  }
  plan.errors.merge(finder.Clashes());
  return plan;
}

// Collective. Only rank 0 looks at the jobs' files, and has the labels. Throws
// InputErrors, with a line for each job that is wrong.
BatchPlan PlanBatch(const Context& context, const std::string& file,
                    const std::vector<ListedJob>& listed, bool resumes) {
  std::size_t hash = 0;
  for (const ListedJob& job : listed)
    hash = internal::SplitMix(hash, std::hash<std::string>()(job.text));
  const std::size_t first_hash = Broadcast(context, std::vector{hash}).front();
  BatchPlan plan;
  Together(context, [&] {
    if (hash != first_hash)
      throw InputError("the ranks see different files of jobs");
    if (context.rank() == 0) plan = CheckJobs(listed, resumes);
  });
  const std::size_t errors = AllReduce(context, plan.errors.size());
  if (errors == 0) {
    plan.pending = Broadcast(context, plan.pending);
    return plan;
  }
  if (context.rank() > 0) throw InputError(file + " has errors");
  Words messages;
  for (const auto& [line, cause] : plan.errors) {
    if (messages.size() == kMostErrorsShown) {
      messages.push_back(fmt::format("and {} more", errors - messages.size()));
      break;
    }
    messages.push_back(fmt::format("{}: line {}: {}", file, line, cause));
  }
  throw InputErrors(std::move(messages));
}

void PrintOutcome(const std::string& file, const std::vector<JobLabel>& labels,
                  const BatchOutcome& outcome) {
  for (const auto& [worker, from, to, seconds] : outcome.moves) {
    fmt::print(stderr,
               "copse: at {:.3f} s, rank {} moved from line {} to line {}\n",
               seconds, worker, labels[from].line, labels[to].line);
  }
  if (!labels.empty())
    fmt::print(
        " line kernel    seconds ranks     helpers grains helped  result\n");
  for (std::size_t i = 0; i < labels.size(); ++i) {
    const JobOutcome& ran = outcome.jobs[i];
    const auto& [line, kernel, result] = labels[i];
    fmt::print("{:>5} {:<8} {:>8.3f} {:<9} {:>7} {:>13}  {}\n", line, kernel,
               ran.seconds,
               ran.ranks == 1 ? fmt::format("{}", ran.first_rank)
                              : fmt::format("{}-{}", ran.first_rank,
                                            ran.first_rank + ran.ranks - 1),
               ran.helpers, ran.helped_grains,
               ran.error ? "FAILED" : Printable(result));
    if (!ran.error) continue;
    fmt::print(stderr, "copse: {}: line {}: {}\n", Printable(file), line,
               Printable(*ran.error));
  }
}

int RunListed(const Context& context, const std::string& file,
              const std::vector<ListedJob>& listed, bool resumes,
              const BatchOptions& options) {
  const BatchPlan plan = PlanBatch(context, file, listed, resumes);
  std::vector<BatchJob> jobs;
  jobs.reserve(plan.pending.size());
  for (const auto& [place, priority] : plan.pending) {
    jobs.push_back({[entry = &listed[place], resumes](const Context& group) {
                      std::unique_ptr<Job> job;
                      Together(group, [&] { job = ParseJob(*entry).job; });
                      if (resumes) job->kernel().Resume();
                      RunJob(group, *job, /*is_quiet=*/true);
                    },
                    priority});
  }
  const double start = internal::Now();
  const BatchOutcome outcome = RunBatch(context, jobs, options);
  int status = 0;
  int failed = 0;
  for (const JobOutcome& job : outcome.jobs) {
    if (!job.error) continue;
    ++failed;
    if (status != kFailureStatus)
      status = job.bad_input ? kBadInputStatus : kFailureStatus;
  }
  if (context.rank() > 0) return status;
  PrintOutcome(file, plan.labels, outcome);
  fmt::print("{} done, {} failed, {} skipped, in {:.3f} s\n",
             std::ssize(jobs) - failed, failed, listed.size() - jobs.size(),
             internal::Now() - start);
  return status;
}

}  // namespace

Synopsis BatchSynopsis() {
  return {"batch", "run a file of jobs, with one KERNEL ARGS per line",
          "jobs.txt --ranks 4 --resume", "FILE [OPTIONS]"};
}

int RunBatchFile(const Words& arguments, const Words& command_line) {
  RankOptions ranks;
  BatchOptions batch;
  bool resumes = false;
  std::optional<std::int64_t> group_size;
  std::vector<Option> options = {
      {"resume", "", "Skip the jobs whose output is complete and up to date",
       &resumes},
      {"fixed-groups", "", "Do not let idle ranks help with other jobs",
       &batch.fixed_groups},
      {"group-size", "N", "Fewest ranks to hold one job's points", &group_size,
       "1"}};
  for (const Option& option : ranks.Options()) options.push_back(option);
  if (AnswerHelp(arguments, BatchSynopsis(), options)) return 0;
  const Words files = ParseOptions(arguments, options, 1);
  if (files.empty()) throw InputError("batch needs a file of jobs");
  ranks.Check();
  RequireWithin("group-size", group_size, 1, 1e9);
  batch.min_group_size = static_cast<int>(group_size.value_or(0));
  const std::vector<ListedJob> listed = ReadBatchFile(files[0]);
  return RunOnRanks(ranks, command_line, [&](const Context& context) {
    return RunListed(context, files[0], listed, resumes, batch);
  });
}

}  // namespace copse::cli
