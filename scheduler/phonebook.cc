#include "copse/scheduler/phonebook.h"

#include <atomic>
#include <limits>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/rpc.h"
#include "copse/comm/internal/runtime.h"
#include "copse/scheduler/internal/phonebook_server.h"

namespace copse {

using internal::Bytes;
using internal::PhonebookCall;
using Order = internal::GroupDirectory::Order;

class Phonebook::Client {
 public:
  Client(const Context& context, const PhonebookOptions& options)
      : context_(context),
        call_(context.runtime()),
        options_(options),
        session_(context.rpc(), context.mailbox()),
        server_(session_, options,
                session_.Define([this](int /*server*/, const Bytes& order) {
                  order_ = internal::Reader(order).Read<Order>();
                  has_order_ = true;
                  return Bytes();
                })) {
    session_.Open();
  }

  ~Client() {
    session_.runtime().CallFromDestructor([&] {
      // Others may be waiting for what this rank will now never do.
      if (session_.runtime().is_unwinding())
        Ask({PhonebookCall::Kind::kShutDown});
      session_.Close();
    });
  }

  Bytes Ask(const PhonebookCall& call) {
    return session_
        .CallAndWait(0, server_.procedure(), internal::Pack(call),
                     "a call of the phonebook")
        .value();
  }

  void Tell(PhonebookCall call) {
    call.number = ++told_;
    session_.Call(0, server_.procedure(), internal::Pack(call));
  }

  // The answer may be long in coming, while other ranks work.
  Order AwaitOrder(const PhonebookCall& call) {
    has_order_ = false;
    Ask(call);
    session_.runtime().Wait(
        {.operation = "the phonebook", .may_be_long = true}, [&] {
          if (internal::Now() > may_move_at_) {
            may_move_at_ = std::numeric_limits<double>::infinity();
            Tell({PhonebookCall::Kind::kReconsider});
          }
          return has_order_.load();
        });
    return order_;
  }

  std::optional<Assignment> AwaitAssignment() {
    if (!group)
      throw Error("a worker must register in a group before it is ready");
    while (true) {
      const Order order = AwaitOrder({PhonebookCall::Kind::kReady});
      if (order.kind == Order::Kind::kRefuse) return std::nullopt;
      if (order.kind == Order::Kind::kServe) {
        return Assignment{order.group, order.client == Order::kNobody
                                           ? std::nullopt
                                           : std::optional(order.client)};
      }
      internal::TraceSpan(session_.runtime().tracer(), "move", "move")
          .Note("from", std::exchange(*group, order.group))
          .Note("to", order.group);
      may_move_at_ = internal::Now() + options_.window_seconds;
    }
  }

  std::optional<int> group;

 private:
  const Context context_;
  const internal::Runtime::Call call_;
  const PhonebookOptions options_;
  internal::RpcSession session_;
  internal::PhonebookServer server_;
  std::atomic<std::uint64_t> told_ = 0;
  Order order_{};
  std::atomic<bool> has_order_ = false;
  double may_move_at_ = std::numeric_limits<double>::infinity();
};

Phonebook::Phonebook(const Context& context, const PhonebookOptions& options) {
  Together(context, [&] {
    if (options.window_seconds > 0 && options.aging_seconds >= 0) return;
    throw InputError(
        "a phonebook needs a window above 0, and an aging time of 0 or more");
  });
  client_ = std::make_unique<Client>(context, options);
}

Phonebook::~Phonebook() = default;

void Phonebook::Register(int group) {
  client_->Ask({PhonebookCall::Kind::kRegister, group});
  client_->group = group;
}

void Phonebook::Unregister() {
  client_->Ask({PhonebookCall::Kind::kUnregister});
  client_->group.reset();
}

std::optional<Assignment> Phonebook::AwaitAssignment() {
  return client_->AwaitAssignment();
}

std::optional<int> Phonebook::RequestWorker(int group, Priority priority) {
  const Order order =
      client_->AwaitOrder({PhonebookCall::Kind::kRequest, group, priority});
  if (order.kind == Order::Kind::kRefuse) return std::nullopt;
  return order.worker;
}

void Phonebook::SetBacklog(int group, std::int64_t count, Priority priority) {
  client_->Tell({PhonebookCall::Kind::kSetBacklog, group, priority, count});
}

void Phonebook::Finish(int group) {
  client_->Ask({PhonebookCall::Kind::kFinish, group});
}

void Phonebook::StopMoves() { client_->Ask({PhonebookCall::Kind::kStopMoves}); }

void Phonebook::ShutDown() { client_->Ask({PhonebookCall::Kind::kShutDown}); }

std::vector<int> Phonebook::Workers(int group) {
  return internal::ToVector<int>(
      client_->Ask({PhonebookCall::Kind::kWorkers, group}));
}

std::optional<int> Phonebook::HighestGroup() {
  return internal::Reader(client_->Ask({PhonebookCall::Kind::kHighestGroup}))
      .Read<std::optional<int>>();
}

std::vector<WorkerMove> Phonebook::Moves() {
  return internal::ToVector<WorkerMove>(
      client_->Ask({PhonebookCall::Kind::kMoves}));
}

}  // namespace copse
