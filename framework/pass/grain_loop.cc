#include "copse/framework/pass/grain_loop.h"

#include <algorithm>
#include <list>

#include "copse/base/internal/workers.h"
#include "copse/comm/internal/membership.h"
#include "copse/comm/internal/rpc.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {
namespace {

// So that it stays in the second-level cache, beside the references.
constexpr std::int64_t kMostGrainStateBytes = 480 << 10;
constexpr std::int64_t kGrainsWhenLoggingPages = 2048;

// A worker whose grains have all waited this long for pages starts another.
constexpr double kPatienceSeconds = 20e-6;
constexpr std::size_t kMostGrainsInProgress = 4;
// A worker that still has a grain in progress steals another only if its last
// took less than this. To hold long grains would keep them from idle ranks.
constexpr double kShortGrainSeconds = 2e-3;

std::int64_t MostPointsInCache(const Pass& pass) {
  return std::min(kMostGrainPoints,
                  kMostGrainStateBytes / static_cast<std::int64_t>(
                                             pass.state_bytes_per_query + 1));
}

LoggedPass Outline(const Pass& pass) {
  const auto point_bytes = [](const PagedTree& paged) {
    return static_cast<double>(paged.page_bytes()) /
           static_cast<double>(paged.page_points());
  };
  const TreeData& tree = pass.queries.tree();
  return {tree.geometry,
          {tree.node(0), tree.dimensions()},
          {pass.references.tree().node(0), tree.dimensions()},
          tree.leaf_size,
          point_bytes(pass.queries),
          point_bytes(pass.references),
          static_cast<double>(
              pass.destination.exists()
                  ? RowBytes(pass.destination,
                             pass.destination.offsets == nullptr ? 1 : 0)
                  : 0),
          pass.destination.in_tree_order,
          MostPointsInCache(pass),
          static_cast<double>(pass.references.page_nodes()),
          static_cast<double>(pass.references.local().node_bytes +
                              pass.references.stat_bytes()),
          static_cast<double>(pass.references.page_points())};
}

}  // namespace

std::int64_t MostGrainPoints(const Pass& pass, const RunOptions& options,
                             GrainLog::Mode log) {
  const TreeData& tree = pass.queries.tree();
  const std::int64_t grains = std::max<std::int64_t>(
      std::int64_t{options.granularity} * tree.context.threads(),
      log == GrainLog::Mode::kPages ? kGrainsWhenLoggingPages : 1);
  return std::min(tree.own().size / grains, MostPointsInCache(pass));
}

GrainLoop::GrainLoop(const Pass& pass, RpcSession& session,
                     const RunOptions& options)
    : pass_(pass),
      context_(pass.queries.tree().context),
      runtime_(context_.runtime()),
      log_(context_.Attached<GrainLog>()),
      fetcher_(session, pass.references, options.cache_bytes),
      dispatcher_(session, pass.queries, options.scheduler,
                  MostGrainPoints(pass, options, log_.mode)),
      delivery_(session, pass.queries.tree(), pass.destination,
                dispatcher_.own_grains()),
      figures_(context_, options) {
  if (log_.mode != GrainLog::Mode::kOff) log_.passes.push_back(Outline(pass));
}

void GrainLoop::Run(const Guard& guard,
                    const std::function<void(std::int64_t)>& on_grain,
                    double stop_at) {
  figures_.Start();
  runtime_.CountWorkingThreads(-1);
  context_.workers().ForEachWithoutStop(context_.threads(),
                                        [&](auto /*worker*/) {
                                          runtime_.CountWorkingThreads(1);
                                          guard([&] {
                                            try {
                                              Work(on_grain, stop_at);
                                            } catch (const PassCancelled&) {
                                              // The error that caused it is the
                                              // one to report.
                                            }
                                          });
                                          runtime_.CountWorkingThreads(-1);
                                        });
  runtime_.CountWorkingThreads(1);
}

// Each turn advances a grain whose page has come. If there is none, the worker
// waits briefly and then starts another grain. That is one of the rank's own if
// any is left. It is a stolen one only if the worker has nothing in progress,
// or if its last grain was short.
void GrainLoop::Work(const std::function<void(std::int64_t)>& on_grain,
                     double stop_at) {
  Poller poller(runtime_, cancelled_);
  poller.ThrowIfStopped();  // This rank may have no leaf to visit.
  Delivery::Writer writer(delivery_);
  std::list<GrainRun> in_progress;
  const auto ready = [&] {
    return std::ranges::find_if(in_progress, &GrainRun::can_advance);
  };
  bool may_steal_while_waiting = false;
  while (!cancelled_) {
    if (const auto run = ready(); run != in_progress.end()) {
      if (!Advance(*run, writer)) continue;
      on_grain(run->grain().points);
      may_steal_while_waiting =
          run->seconds < kShortGrainSeconds && Now() < stop_at;
      in_progress.erase(run);
      if (in_progress.empty() && Now() > stop_at) break;
      continue;
    }
    if (!in_progress.empty()) {
      const bool has_room =
          in_progress.size() < kMostGrainsInProgress &&
          (may_steal_while_waiting || dispatcher_.HasOwnGrain());
      const double deadline = Now() + kPatienceSeconds;
      const int owner =
          context_.membership().InRuntime(in_progress.front().awaited_rank());
      TraceSpan span(runtime_.tracer(), "cache wait", "cache wait");
      span.Note("for", owner);
      runtime_.Wait({"the fetching of a page", owner}, [&] {
        return cancelled_ || ready() != in_progress.end() ||
               (has_room && Now() > deadline);
      });
      if (cancelled_ || ready() != in_progress.end()) continue;
    }
    std::optional<Grain> grain = dispatcher_.Next(/*only_own=*/true);
    if (!grain && (in_progress.empty() || may_steal_while_waiting)) {
      grain = dispatcher_.Next();
      if (!grain && in_progress.empty()) break;
      may_steal_while_waiting = may_steal_while_waiting && grain;
    }
    if (!grain) continue;
    const double start = Now();
    in_progress.emplace_back(pass_, std::move(*grain), fetcher_, poller)
        .seconds += Now() - start;
    if (log_.mode == GrainLog::Mode::kPages) in_progress.back().LogPages();
  }
  writer.HandOver();
}

// Returns whether the grain is done.
bool GrainLoop::Advance(GrainRun& run, Delivery::Writer& writer) {
  const Grain& grain = run.grain();
  const Node& root = run.root();
  const int last_axis = std::min(pass_.queries.tree().dimensions() - 1, 1);
  TraceSpan span(runtime_.tracer(), "grain",
                 grain.owner == context_.rank() ? "grain" : "stolen grain");
  span.Note("owner", context_.membership().InRuntime(grain.owner))
      .Note("grain", grain.node)
      .Note("points", static_cast<double>(grain.points))
      .Note("x0", root.low(0))
      .Note("x1", root.high(0))
      .Note("y0", root.low(last_axis))
      .Note("y1", root.high(last_axis));
  const double start = Now();
  const bool done = run.Advance();
  if (done) run.Finish(writer);
  run.seconds += Now() - start;
  if (!done) return false;
  Count(run);
  writer.FinishGrain(grain, run.seconds);
  return true;
}

void GrainLoop::Count(GrainRun& run) {
  figures_.Add(run.grain(), run.pairs(), run.seconds, [&](const auto& /*all*/) {
    if (log_.mode == GrainLog::Mode::kOff) return;
    log_.passes.back().grains.push_back(
        {{run.root(), pass_.queries.tree().dimensions()},
         run.seconds,
         run.LoggedPages()});
  });
}

}  // namespace copse::internal
