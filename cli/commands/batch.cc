#include "copse/cli/commands/batch.h"

#include <fmt/format.h>

#include "copse/cli/batch_file.h"
#include "copse/cli/ranks.h"
#include "copse/cli/report.h"
#include "copse/cli/run_job.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/clock.h"
#include "copse/framework/batch.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

using internal::Printable;
using Pending = std::vector<const ListedJob*>;

Pending JobsToRun(const Context& context, const std::vector<ListedJob>& listed,
                  bool resumes) {
  std::vector<char> done(listed.size());
  for (std::size_t i = 0; resumes && context.rank() == 0 && i < done.size();
       ++i)
    done[i] = static_cast<char>(IsDone(*listed[i].job));
  done = Broadcast(context, done);
  Together(context, [&] {
    if (done.size() != listed.size())
      throw InputError("the ranks see different files of jobs");
  });
  Pending pending;
  for (std::size_t i = 0; i < listed.size(); ++i) {
    if (done[i] == 0) pending.push_back(&listed[i]);
  }
  return pending;
}

void PrintOutcome(const std::string& file, const Pending& pending,
                  const BatchOutcome& outcome) {
  for (const auto& [worker, from, to, seconds] : outcome.moves) {
    fmt::print(stderr,
               "copse: at {:.3f} s, rank {} moved from line {} to line {}\n",
               seconds, worker, pending[from]->line, pending[to]->line);
  }
  if (!pending.empty())
    fmt::print(
        " line kernel    seconds ranks     helpers grains helped  result\n");
  for (std::size_t i = 0; i < pending.size(); ++i) {
    const JobOutcome& ran = outcome.jobs[i];
    const Job& job = *pending[i]->job;
    fmt::print("{:>5} {:<8} {:>8.3f} {:<9} {:>7} {:>13}  {}\n",
               pending[i]->line, job.name(), ran.seconds,
               ran.ranks == 1 ? fmt::format("{}", ran.first_rank)
                              : fmt::format("{}-{}", ran.first_rank,
                                            ran.first_rank + ran.ranks - 1),
               ran.helpers, ran.helped_grains,
               ran.error ? "FAILED"
                         : Printable(job.common().output.value_or(
                               "not kept: it has no --output")));
    if (!ran.error) continue;
    fmt::print(stderr, "copse: {}: line {}: {}\n", Printable(file),
               pending[i]->line, Printable(*ran.error));
  }
}

int RunListed(const Context& context, const std::string& file,
              const std::vector<ListedJob>& listed, bool resumes,
              const BatchOptions& options) {
  const Pending pending = JobsToRun(context, listed, resumes);
  std::vector<BatchJob> jobs;
  for (const ListedJob* entry : pending) {
    jobs.push_back({[entry](const Context& group) {
                      RunJob(group, *entry->job, /*is_quiet=*/true);
                    },
                    entry->priority});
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
  PrintOutcome(file, pending, outcome);
  fmt::print("{} done, {} failed, {} skipped, in {:.3f} s\n",
             std::ssize(pending) - failed, failed,
             listed.size() - pending.size(), internal::Now() - start);
  return status;
}

}  // namespace

Synopsis BatchSynopsis() {
  return {"batch", "run a file of jobs, one KERNEL ARGS a line",
          "jobs.txt --ranks 4 --resume", "FILE [OPTIONS]"};
}

int RunBatchFile(const Words& arguments, const Words& command_line) {
  RankOptions ranks;
  BatchOptions batch;
  bool resumes = false;
  std::optional<std::int64_t> group_size;
  std::vector<Option> options = {
      {"resume", "", "Skip jobs whose output is complete and current",
       &resumes},
      {"fixed-groups", "", "Let no rank help another's job",
       &batch.fixed_groups},
      {"group-size", "N", "The fewest ranks that hold a job's points",
       &group_size, "1"}};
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
