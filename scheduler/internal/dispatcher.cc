#include "copse/scheduler/internal/dispatcher.h"

#include <memory>
#include <utility>
#include <vector>

#include "copse/comm/collectives.h"
#include "copse/scheduler/internal/centroid_queue.h"
#include "copse/scheduler/internal/remote_queue.h"
#include "copse/scheduler/internal/simple_queue.h"

namespace copse::internal {
namespace {

// All ranks' grains on rank 0, and none elsewhere.
std::vector<Grain> GatherGrains(const Context& context,
                                const std::vector<Grain>& own) {
  struct Listed {
    std::int32_t owner;
    std::int32_t node;
    std::int64_t points;
  };
  std::vector<Listed> listed;
  listed.reserve(own.size());
  for (const Grain& grain : own) {
    listed.push_back({grain.owner, grain.node, grain.points});
  }
  std::vector<Grain> all;
  for (const auto& [owner, node, points] : Gather(context, listed)) {
    all.push_back({owner, node, points});
  }
  return all;
}

}  // namespace

Dispatcher::Dispatcher(RpcSession& session, const PagedTree& queries,
                       Scheduler policy, std::int64_t most_grain_points)
    : session_(session),
      queries_(queries),
      rank_(session.membership().rank),
      map_(MapDomains(queries.tree())),
      queue_procedure_(ServeQueue(session, *this)),
      notice_procedure_(
          session.Define([this](int /*caller*/, const Bytes& notice) {
            Learn(Reader(notice).Read<RankRange>());
            return Bytes();
          })),
      page_procedure_(session.Define([this](int /*caller*/, const Bytes& node) {
        return PageOf(Reader(node).Read<int>());
      })),
      seeker_(policy, rank_, map_) {
  if (session.membership().is_helper()) return;
  const TreeData& tree = queries.tree();
  std::vector<Grain> grains = CutGrains(tree, most_grain_points);
  backlog_ = own_grains_ = std::ssize(grains);
  if (policy == Scheduler::kSimple) {
    grains = GatherGrains(tree.context, grains);
    backlog_ = std::ssize(grains);
    queue_ = std::make_unique<SimpleQueue>(std::move(grains), map_.ranks);
  } else {
    queue_ = std::make_unique<CentroidQueue>(
        rank_, std::move(grains), map_.MiddleOf(rank_), tree.geometry);
  }
}

void Dispatcher::ReportBacklog(std::function<void(std::int64_t)> listener) {
  backlog_listener_ = std::move(listener);
  backlog_listener_(reported_backlog_ = backlog_);
}

std::optional<Grain> Dispatcher::Next(bool only_own) {
  while (!only_own || asks_itself_) {
    std::unique_lock lock(mutex_);
    const std::optional<int> asked = seeker_.NextQueue();
    if (!asked || (only_own && asked != rank_)) break;
    const WorkRequest request = seeker_.request();
    WorkReply reply;
    if (asked == rank_) {
      reply = queue_->GetWork(request);
    } else {
      lock.unlock();
      reply = Steal(*asked, request);
      lock.lock();
      if (!reply.grain) seeker_.CountRefusal(*asked);
    }
    if (!reply.grain) {
      lock.unlock();
      Learn(reply.exhausted);
      continue;
    }

    Grain& grain = *reply.grain;
    seeker_.Took(grain);
    lock.unlock();
    if (asked == rank_) CountTaken();
    if (grain.owner != rank_ && grain.packed_subtree.empty()) {
      // The owner's pass cannot end while it lacks this grain's results.
      grain.packed_subtree =
          session_
              .CallAndWait(grain.owner, page_procedure_, Pack(grain.node),
                           "a request for a grain's points")
              .value();
    }
    return std::move(grain);
  }
  return std::nullopt;
}

void Dispatcher::CountTaken() {
  if (!backlog_listener_) return;
  const std::lock_guard lock(backlog_mutex_);
  if (--backlog_ <= reported_backlog_ / 2)
    backlog_listener_(reported_backlog_ = backlog_);
}

WorkReply Dispatcher::Steal(int victim, const WorkRequest& request) {
  TraceSpan span(session_.runtime().tracer(), "steal", "steal");
  WorkReply reply =
      RemoteQueue(session_, queue_procedure_, victim).GetWork(request);
  span.Note("from", session_.membership().InRuntime(victim))
      .Note("granted", reply.grain ? 1 : 0);
  return reply;
}

WorkReply Dispatcher::GetWork(const WorkRequest& request) {
  std::unique_lock lock(mutex_);
  WorkReply reply = queue_->GetWork(request);
  lock.unlock();
  if (!reply.grain) {
    Learn(reply.exhausted);
    lock.lock();
    reply.exhausted = seeker_.exhausted();
    return reply;
  }
  CountTaken();
  if (reply.grain->owner == rank_) {
    TraceSpan span(session_.runtime().tracer(), "give", "give");
    span.Note("grain", reply.grain->node);
    reply.grain->packed_subtree = PageOf(reply.grain->node);
  }
  return reply;
}

void Dispatcher::Learn(RankRange exhausted) {
  std::unique_lock lock(mutex_);
  const auto notice = seeker_.Learn(exhausted);
  asks_itself_ = seeker_.AsksItself();
  lock.unlock();
  if (notice) {
    session_.Call(notice->to, notice_procedure_, Pack(notice->exhausted));
  }
}

Bytes Dispatcher::PageOf(int node) const {
  Bytes page;
  queries_.WritePage(node, /*whole=*/true, queries_.all_parts(), page);
  return page;
}

}  // namespace copse::internal
