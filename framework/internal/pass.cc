#include "copse/framework/internal/pass.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

#include "copse/comm/internal/clock.h"
#include "copse/comm/internal/rank_state.h"
#include "copse/framework/internal/first_error.h"
#include "copse/framework/internal/grain_run.h"
#include "copse/scheduler/internal/dispatcher.h"
#include "copse/scheduler/internal/progress_meter.h"

namespace copse::internal {
namespace {

// A grain's running results should stay in the processor's caches.
constexpr std::int64_t kMostGrainPoints = 1 << 14;
constexpr std::int64_t kMostGrainStateBytes = 4 << 20;

// A worker whose grains have all waited this long for pages starts another.
constexpr double kPatienceSeconds = 200e-6;
constexpr std::size_t kMostOpenGrains = 4;

std::int64_t MostGrainPoints(const Pass& pass, const RunOptions& options) {
  const TreeData& tree = pass.queries.tree();
  return std::min(
      {tree.own().size / options.granularity / tree.context.threads(),
       kMostGrainPoints,
       kMostGrainStateBytes /
           static_cast<std::int64_t>(pass.state_bytes_per_query + 1)});
}

// This rank's side of a pass.
class RankPass {
 public:
  RankPass(const Pass& pass, const RunOptions& options)
      : pass_(pass),
        context_(pass.queries.tree().context),
        runtime_(context_.state().runtime),
        session_(context_.state()),
        fetcher_(session_, pass.references, options.cache_bytes),
        dispatcher_(session_, pass.queries, options.scheduler,
                    MostGrainPoints(pass, options)),
        delivery_(session_, pass.queries.tree(), pass.destination,
                  dispatcher_.own_grains()),
        progress_(session_, pass.queries.tree().shares.total, options.progress),
        cancel_procedure_(
            session_.Define([this](int /*caller*/, const Bytes& /*empty*/) {
              Cancel();
              return Bytes();
            })) {}

  void Run(const RunOptions& options) {
    const double start = Now();
    session_.Open();
    runtime_.CountWorkingThreads(-1);
    context_.state().workers.ForEach(context_.threads(), [&](auto /*worker*/) {
      runtime_.CountWorkingThreads(1);
      Guard([&] { Work(); });
      runtime_.CountWorkingThreads(-1);
    });
    runtime_.CountWorkingThreads(1);
    runtime_.Wait({"the wait for results"}, [&] {
      Guard([&] { progress_.Add(0); });
      return cancelled_ || delivery_.complete();
    });
    session_.Close();
    error_.Try([&] {
      delivery_.ThrowIfMisfit();
      if (options.progress && context_.rank() == 0 && !cancelled_) {
        options.progress(1);
      }
    });
    error_.ThrowOnAllRanks(context_);
    if (options.statistics != nullptr)
      Report(Now() - start, *options.statistics);
  }

 private:
  template <class Step>
  void Guard(Step step) {
    const bool went_well = error_.Try([&] {
      try {
        step();
      } catch (const PassCancelled&) {
        // The error that caused it is the one to report.
      }
    });
    if (!went_well) Cancel();
  }

  // Floods a binary tree of the ranks.
  void Cancel() {
    if (cancelled_.exchange(true)) return;
    const int rank = context_.rank();
    for (const int next : {(rank - 1) / 2, 2 * rank + 1, 2 * rank + 2}) {
      if (next != rank && next < context_.size()) {
        session_.Call(next, cancel_procedure_, {});
      }
    }
  }

  void Work() {
    Pulse pulse(runtime_, cancelled_);
    Delivery::Writer writer(delivery_);
    std::list<GrainRun> open;
    const auto ready = [&] {
      return std::ranges::find_if(open, &GrainRun::can_advance);
    };
    while (!cancelled_) {
      if (const auto run = ready(); run != open.end()) {
        if (Advance(*run, writer)) open.erase(run);
        continue;
      }
      if (!open.empty()) {
        const bool has_room =
            open.size() < kMostOpenGrains && dispatcher_.NextIsAtHand();
        const double deadline = Now() + kPatienceSeconds;
        runtime_.Wait({"the fetching of a page", open.front().awaited_rank()},
                      [&] {
                        return cancelled_ || ready() != open.end() ||
                               (has_room && Now() > deadline);
                      });
        if (cancelled_ || ready() != open.end()) continue;
      }
      std::optional<Grain> grain = dispatcher_.Next(/*only_at_hand=*/true);
      if (!grain && open.empty()) {
        writer.Flush();
        grain = dispatcher_.Next();
        if (!grain) return;
      }
      if (grain) open.emplace_back(pass_, std::move(*grain), fetcher_, pulse);
    }
  }

  // Returns whether the grain is done.
  bool Advance(GrainRun& run, Delivery::Writer& writer) {
    const double start = Now();
    const bool done = run.Advance();
    if (done) run.Finish(writer);
    std::unique_lock lock(mutex_);
    figures_.busy_seconds += (Now() - start) / context_.threads();
    if (!done) return false;
    const Grain& grain = run.grain();
    ++figures_.grains;
    figures_.points += grain.points;
    if (grain.owner != context_.rank()) {
      ++figures_.stolen_grains;
      figures_.stolen_points += grain.points;
      figures_.bytes_fetched += std::ssize(grain.page);
    }
    lock.unlock();
    writer.FinishGrain();
    progress_.Add(grain.points);
    return true;
  }

  void Report(double seconds, Statistics& sum) const {
    sum.grains += figures_.grains;
    sum.points += figures_.points;
    sum.stolen_grains += figures_.stolen_grains;
    sum.stolen_points += figures_.stolen_points;
    sum.bytes_fetched += figures_.bytes_fetched + fetcher_.bytes_fetched();
    sum.busy_seconds += figures_.busy_seconds;
    sum.idle_seconds += seconds - figures_.busy_seconds;
  }

  const Pass& pass_;
  const Context& context_;
  Runtime& runtime_;
  RpcSession session_;
  PageFetcher fetcher_;
  Dispatcher dispatcher_;
  Delivery delivery_;
  ProgressMeter progress_;
  const int cancel_procedure_;
  std::atomic<bool> cancelled_ = false;
  FirstError error_;
  std::mutex mutex_;
  Statistics figures_;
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
      throw InputError("the size of the cache cannot be negative");
    }
  });
}

void RunPass(const Pass& pass, const RunOptions& options) {
  RankPass(pass, options).Run(options);
}

}  // namespace copse::internal
