#include "copse/scheduler/internal/phonebook_server.h"

#include "copse/base/internal/clock.h"

namespace copse::internal {

PhonebookServer::PhonebookServer(RpcSession& session,
                                 const PhonebookOptions& options,
                                 int order_procedure)
    : session_(session),
      order_procedure_(order_procedure),
      procedure_(session.Define([this](int caller, const Bytes& request) {
        return Answer(caller, Reader(request).Read<PhonebookCall>());
      })),
      start_(Now()),
      directory_(options) {}

Bytes PhonebookServer::Answer(int caller, const PhonebookCall& call) {
  std::unique_lock lock(mutex_);
  const double now = Now() - start_;
  Bytes reply = Apply(caller, call, now);
  const std::vector<GroupDirectory::Order> orders = directory_.Decide(now);
  lock.unlock();
  for (const GroupDirectory::Order& order : orders) {
    for (const int rank : {order.worker, order.client}) {
      if (rank != GroupDirectory::Order::kNobody)
        session_.Call(rank, order_procedure_, Pack(order));
    }
  }
  return reply;
}

Bytes PhonebookServer::Apply(int caller, const PhonebookCall& call,
                             double now) {
  using Kind = PhonebookCall::Kind;
  switch (call.kind) {
    case Kind::kRegister:
      directory_.Register(caller, call.group);
      break;
    case Kind::kUnregister:
      directory_.Unregister(caller);
      break;
    case Kind::kReady:
      directory_.Ready(caller, now);
      break;
    case Kind::kReconsider:
      break;
    case Kind::kRequest:
      directory_.Request(caller, call.group, call.priority, now);
      break;
    case Kind::kSetBacklog:
      if (auto& last = last_backlog_[{caller, call.group}];
          call.number > last) {
        last = call.number;
        directory_.SetBacklog(caller, call.group, call.count, call.priority);
      }
      break;
    case Kind::kFinish:
      directory_.Finish(call.group);
      break;
    case Kind::kStopMoves:
      directory_.StopMoves();
      break;
    case Kind::kShutDown:
      directory_.ShutDown();
      break;
    case Kind::kWorkers:
      return PackArray(directory_.Workers(call.group));
    case Kind::kHighestGroup:
      return Pack(directory_.HighestGroup());
    case Kind::kMoves:
      return PackArray(directory_.moves());
  }
  return {};
}

}  // namespace copse::internal
