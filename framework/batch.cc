#include "copse/framework/batch.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/failure.h"
#include "copse/comm/internal/rpc.h"
#include "copse/comm/internal/runtime.h"
#include "copse/framework/pass/helper_admission.h"
#include "copse/framework/pass/helper_pass.h"

namespace copse {
namespace internal {
namespace {

// A helper then says that it is ready again, and so may be moved.
constexpr double kHelpSeconds = 0.25;
constexpr double kLongestPauseSeconds = 0.05;
constexpr int kNoJob = -1;

// The ranks form teams, which each start one job after another. A team's first
// rank speaks for it, and rank 0 deals the jobs.
class RankBatch {
 public:
  RankBatch(const Context& context, const std::vector<BatchJob>& jobs,
            const BatchOptions& options)
      : context_(context),
        jobs_(jobs),
        options_(options),
        teams_{context.size(),
               std::clamp<int>(context.size() / options.min_group_size, 1,
                               static_cast<int>(jobs.size()))},
        phonebook_(context),
        session_(context.rpc(), context.mailbox()),
        order_(jobs.size()),
        team_of_job_(jobs.size()) {
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::stable_sort(order_, {},
                             [&](int job) { return jobs[job].priority; });
  }

  BatchOutcome Run() {
    int team = 0;
    while (teams_.Start(team + 1) <= context_.rank()) ++team;
    session_.Run([&] {
      StartJobs(team);
      Help();
    });
    return Outcome();
  }

 private:
  // A name past the jobs' is the team's own.
  Context GroupFor(std::size_t name, int team) const {
    return context_.Part(SplitMix(session_.id().pass, name),
                         static_cast<int>(teams_.Start(team)),
                         static_cast<int>(teams_.Start(team + 1)));
  }

  int Ask(int procedure, int argument) {
    return Reader(session_
                      .CallAndWait(0, procedure, Pack(argument),
                                   "the dealing of jobs")
                      .value())
        .Read<int>();
  }

  void StartJobs(int team) {
    const Context members = GroupFor(jobs_.size() + team, team);
    const bool speaks = members.rank() == 0;
    for (bool is_first = true;; is_first = false) {
      const int job =
          Broadcast(members, std::vector{speaks ? Ask(deal_, team) : 0})
              .front();
      if (job == kNoJob) return;
      phonebook_.Register(job);
      // In a job's own code, rank 0 may be unable to deal or to register.
      if (is_first) Barrier(context_);
      const double start = Now();
      RunJob(job, GroupFor(job, team));
      ServeBetweenJobs(Now() - start);
      if (!speaks) continue;
      phonebook_.Finish(job);
      if (Ask(count_end_, job) == std::ssize(jobs_)) phonebook_.ShutDown();
    }
  }

  // Gives teams that have waited for rank 0 the time to take their next jobs.
  void ServeBetweenJobs(double job_seconds) {
    Runtime& runtime = session_.runtime();
    if (context_.rank() > 0 || teams_.holders == 1 ||
        runtime.transport().is_shareable()) {
      return;
    }
    const double end = Now() + std::min(job_seconds / 20, kLongestPauseSeconds);
    runtime.Wait({"the dealing of jobs"}, [&] { return Now() > end; });
  }

  void RunJob(int job, const Context& group) {
    TraceSpan span(session_.runtime().tracer(), "phase", "job");
    span.Note("job", job);
    auto& admission = group.Attached<HelperAdmission>();
    if (!options_.fixed_groups && group.size() < context_.size()) {
      admission.report_backlog = [this, job](std::int64_t grains) {
        phonebook_.SetBacklog(job, grains, jobs_[job].priority);
      };
    }
    SetHosted(job, &admission);
    const double start = Now();
    // In a job's own code a rank may serve no one, so its group has had all
    // that it needs of the phonebook first.
    Barrier(group);
    const Bytes failure = FailureOf([&] {
      Together(group, [&] {
        const Runtime::OwnCode own_code(session_.runtime());
        jobs_[job].run(group);
      });
    });
    SetHosted(kNoJob, nullptr);
    if (group.rank() > 0) return;
    Concatenate(ended_,
                Pack(job, Now() - start, context_.rank(), group.size()));
    AppendSized(ended_, failure);
  }

  void SetHosted(int job, HelperAdmission* admission) {
    const std::lock_guard lock(mutex_);
    hosted_job_ = job;
    admission_ = admission;
  }

  void Help() {
    // It is kept from pass to pass, and with it the job's pages.
    std::optional<Context> helper;
    int job = kNoJob;
    int team = 0;
    while (const auto assignment = phonebook_.AwaitAssignment()) {
      if (std::exchange(job, assignment->group) != job) {
        team = Ask(find_team_, job);
        helper = GroupFor(job, team);
      }
      const auto host = static_cast<int>(teams_.Start(team));
      const Bytes description =
          session_.CallAndWait(host, admit_, Pack(job), "the joining of a job")
              .value();
      if (description.empty()) continue;
      TraceSpan span(session_.runtime().tracer(), "phase", "help");
      span.Note("job", job);
      session_.CallAndWait(host, release_,
                           HelperPass::Join(helper.value(), description,
                                            kHelpSeconds, helped_[job]),
                           "the leaving of a job");
    }
  }

  BatchOutcome Outcome() {
    BatchOutcome outcome{std::vector<JobOutcome>(jobs_.size()),
                         phonebook_.Moves()};
    const Bytes all = AllReduceBytes(context_.mailbox(), std::move(ended_),
                                     Concatenate, "the end of a batch");
    for (Reader reader(all); !reader.empty();) {
      JobOutcome& job = outcome.jobs[reader.Read<int>()];
      job.seconds = reader.Read<double>();
      job.first_rank = reader.Read<int>();
      job.ranks = reader.Read<int>();
      try {
        ThrowIfFailure(reader.ReadSized<Bytes>());
      } catch (const Error& error) {
        job.error = error.what();
        job.bad_input = dynamic_cast<const InputError*>(&error) != nullptr;
      }
    }
    std::vector<std::array<std::int64_t, 2>> helped;
    for (const auto& [job, statistics] : helped_) {
      if (statistics.grains > 0) helped.push_back({job, statistics.grains});
    }
    for (const auto& [job, grains] : AllGather(context_, helped)) {
      ++outcome.jobs[job].helpers;
      outcome.jobs[job].helped_grains += grains;
    }
    return outcome;
  }

  // A procedure from one number to another.
  int Define(std::function<int(int)> answer) {
    return session_.Define([this, answer = std::move(answer)](
                               int /*caller*/, const Bytes& request) {
      const std::lock_guard lock(mutex_);
      return Pack(answer(Reader(request).Read<int>()));
    });
  }

  const Context& context_;
  const std::vector<BatchJob>& jobs_;
  const BatchOptions options_;
  const EvenShares teams_;
  Phonebook phonebook_;
  RpcSession session_;
  Bytes ended_;  // The jobs that this rank spoke for.
  std::map<int, Statistics> helped_;

  std::mutex mutex_;  // For what the procedures use.
  std::vector<int> order_;
  std::vector<int> team_of_job_;
  // Each team has a first job, so that each of its ranks is in some group.
  std::size_t dealt_ = teams_.holders;
  std::vector<bool> has_had_job_ = std::vector<bool>(teams_.holders);
  int ends_ = 0;
  int hosted_job_ = kNoJob;
  HelperAdmission* admission_ = nullptr;

  const int deal_ = Define([this](int team) {
    const std::size_t place = has_had_job_[team] ? dealt_++ : team;
    has_had_job_[team] = true;
    if (place >= order_.size()) return kNoJob;
    team_of_job_[order_[place]] = team;
    return order_[place];
  });
  const int count_end_ = Define([this](int /*job*/) { return ++ends_; });
  const int find_team_ = Define([this](int job) { return team_of_job_[job]; });
  const int admit_ = session_.Define([this](int /*helper*/, const Bytes& job) {
    const std::lock_guard lock(mutex_);
    return Reader(job).Read<int>() == hosted_job_ ? admission_->Admit()
                                                  : Bytes();
  });
  const int release_ =
      session_.Define([this](int /*helper*/, const Bytes& report) {
        const std::lock_guard lock(mutex_);
        admission_->Release(report);
        return Bytes();
      });
};

}  // namespace
}  // namespace internal

BatchOutcome RunBatch(const Context& context, const std::vector<BatchJob>& jobs,
                      const BatchOptions& options) {
  const internal::Runtime::Call call(context.runtime());
  std::string priorities;
  for (const BatchJob& job : jobs)
    priorities += job.priority == Priority::kHigh ? 'H' : 'L';
  RequireSame(context, "RunBatch",
              fmt::format("{} jobs, min_group_size = {}, fixed_groups = {}, "
                          "high and low priorities = {}",
                          jobs.size(), options.min_group_size,
                          options.fixed_groups, priorities));
  if (options.min_group_size < 1) {
    throw InputError(fmt::format("a group needs 1 rank or more, not {}",
                                 options.min_group_size));
  }
  if (jobs.empty()) return {};
  return internal::RankBatch(context, jobs, options).Run();
}

}  // namespace copse
