#include "copse/framework/internal/pass.h"

#include <fmt/format.h>

#include "copse/comm/internal/rank_state.h"
#include "copse/framework/internal/first_error.h"
#include "copse/framework/internal/grain_loop.h"
#include "copse/framework/internal/guest_door.h"
#include "copse/framework/internal/visit.h"
#include "copse/scheduler/internal/progress_meter.h"

namespace copse::internal {
namespace {

// A member's side of a pass: its start, its end, and its failure.
class RankPass {
 public:
  RankPass(const Pass& pass, const RunOptions& options)
      : pass_(pass),
        options_(options),
        context_(pass.queries.tree().context),
        runtime_(context_.state().runtime),
        door_(context_.state().Attached<GuestDoor>()),
        session_(context_.state()),
        loop_(pass, session_, options),
        progress_(session_, pass.queries.tree().shares.total, options.progress),
        cancel_procedure_(
            session_.Define([this](int /*caller*/, const Bytes& /*empty*/) {
              Cancel();
              return Bytes();
            })) {}

  void Run() {
    const TraceSpan span(runtime_.tracer(), "phase", "pass");
    const bool has_guests = door_.report_backlog && pass_.guests &&
                            options_.scheduler != Scheduler::kStatic;
    if (has_guests) WelcomeGuests();
    session_.Open();
    loop_.Run([&](const auto& work) { Guard(work); },
              [&](std::int64_t points) { progress_.Add(points); });
    runtime_.Wait({"the wait for results"}, [&] {
      Guard([&] { progress_.Add(0); });
      loop_.delivery().FlushRelay();
      return loop_.cancelled() || loop_.delivery().complete();
    });
    loop_.delivery().StopGathering();
    // While rank 0 waits here, no rank can end the pass.
    door_.Close(runtime_);
    session_.Close();
    if (has_guests) door_.report_backlog(0);
    error_.Try([&] {
      loop_.delivery().ThrowIfMisfit();
      if (options_.progress && context_.rank() == 0 && !loop_.cancelled())
        options_.progress(1);
    });
    error_.ThrowOnAllRanks(context_);
    loop_.Report(options_.statistics);
  }

 private:
  void WelcomeGuests() {
    if (context_.rank() == 0) {
      door_.Open(Visit::Invitation(pass_, session_.id(), options_),
                 [this](const Bytes& farewell) {
                   Guard([&] { Visit::TakeLeave(pass_, farewell); });
                 });
    }
    loop_.dispatcher().ReportBacklog(door_.report_backlog);
  }

  template <class Step>
  void Guard(const Step& step) {
    if (!error_.Try(step)) Cancel();
  }

  // Floods a binary tree of the ranks.
  void Cancel() {
    if (!loop_.Cancel()) return;
    const int rank = context_.rank();
    for (const int next : {(rank - 1) / 2, 2 * rank + 1, 2 * rank + 2}) {
      if (next != rank && next < context_.size())
        session_.Call(next, cancel_procedure_, {});
    }
  }

  const Pass& pass_;
  const RunOptions& options_;
  const Context& context_;
  Runtime& runtime_;
  GuestDoor& door_;
  RpcSession session_;
  GrainLoop loop_;
  ProgressMeter progress_;
  const int cancel_procedure_;
  FirstError error_;
};

}  // namespace

void CheckPass(const TreeData& queries, const TreeData& references,
               const RunOptions& options) {
  if (&queries.context.state() != &references.context.state()) {
    throw InputError("the two trees were built on different contexts");
  }
  if (queries.dimensions() != references.dimensions()) {
    throw InputError(fmt::format(
        "the queries have {} coordinates, but the points to search have {}",
        queries.dimensions(), references.dimensions()));
  }
  if (queries.geometry != references.geometry) {
    throw InputError("the two trees were built in different spaces");
  }
  const auto scheduler_of_first =
      Broadcast(queries.context, std::vector{options.scheduler}).front();
  Together(queries.context, [&] {
    if (options.scheduler != scheduler_of_first) {
      throw InputError("the ranks were given different schedulers");
    }
    if (options.granularity < 1) {
      throw InputError(fmt::format("the granularity must be 1 or more, not {}",
                                   options.granularity));
    }
    if (options.cache_bytes < 0) {
      throw InputError(
          fmt::format("the size of the cache must be 0 or more, not {}",
                      options.cache_bytes));
    }
  });
}

void RunPass(const Pass& pass, const RunOptions& options) {
  RankPass(pass, options).Run();
}

void RunPassAsGuest(const Pass& pass, PassId id, const RunOptions& options,
                    double stop_at) {
  RpcSession session(pass.queries.tree().context.state(), id);
  GrainLoop loop(pass, session, options);
  FirstError error;
  const auto guard = [&](const auto& work) {
    if (!error.Try(work)) loop.Cancel();
  };
  loop.Run(
      guard, [](std::int64_t /*points*/) {}, stop_at);
  session.Settle();
  error.Throw();
  loop.Report(options.statistics);
}

}  // namespace copse::internal
