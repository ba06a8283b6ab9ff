#include "copse/comm/internal/rpc.h"

#include <utility>

#include "copse/comm/internal/byte_collectives.h"
#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/membership.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {
namespace {

struct RequestTrailer {
  PassId pass;
  std::int32_t procedure;
  std::int32_t caller;
  std::uint64_t call;
};

struct ReplyTrailer {
  std::uint64_t call;
  std::uint64_t pass_ended;
};

}  // namespace

Rpc::Rpc(Runtime& runtime)
    : runtime_(runtime),
      request_tag_(runtime.Listen(
          "request",
          [this](Message message) { OnRequest(std::move(message)); })),
      reply_tag_(runtime.Listen(
          "reply", [this](Message message) { OnReply(std::move(message)); })) {}

void Rpc::Open(PassId pass, std::vector<Procedure> procedures) {
  std::unique_lock lock(mutex_);
  open_[pass] =
      std::make_shared<const std::vector<Procedure>>(std::move(procedures));
  last_pass_of_job_[pass.job] = pass.pass;
  auto early = early_.extract(pass);
  lock.unlock();
  if (!early) return;
  for (Message& message : early.mapped()) OnRequest(std::move(message));
}

void Rpc::End(PassId pass) {
  std::unique_lock lock(mutex_);
  const std::weak_ptr in_use = open_.extract(pass).mapped();
  lock.unlock();
  runtime_.Wait({"the end of a pass"}, [&] { return in_use.expired(); });
}

void Rpc::ForgetJob(std::uint64_t job) {
  const std::lock_guard lock(mutex_);
  last_pass_of_job_.erase(job);
}

void Rpc::Call(int rank, PassId pass, int procedure, int caller, Bytes request,
               ReplyHandler on_reply) {
  {
    const std::lock_guard lock(mutex_);
    awaiting_[++calls_] = std::move(on_reply);
    Append(request, RequestTrailer{pass, procedure, caller, calls_});
  }
  runtime_.Send(rank, request_tag_, std::move(request));
}

void Rpc::OnRequest(Message message) {
  const auto trailer = PopTrailer<RequestTrailer>(message.bytes);
  std::shared_ptr<const std::vector<Procedure>> procedures;
  {
    const std::lock_guard lock(mutex_);
    if (trailer.pass.pass > last_pass_of_job_[trailer.pass.job]) {
      Append(message.bytes, trailer);
      early_[trailer.pass].push_back(std::move(message));
      return;
    }
    const auto found = open_.find(trailer.pass);
    if (found != open_.end()) procedures = found->second;
  }
  Bytes reply;
  if (procedures) {
    reply = procedures->at(trailer.procedure)(trailer.caller,
                                              std::move(message.bytes));
  }
  Append(reply, ReplyTrailer{trailer.call, procedures ? 0U : 1U});
  runtime_.Send(message.source, reply_tag_, std::move(reply));
}

void Rpc::OnReply(Message message) {
  const auto trailer = PopTrailer<ReplyTrailer>(message.bytes);
  std::unique_lock lock(mutex_);
  const ReplyHandler on_reply =
      std::move(awaiting_.extract(trailer.call).mapped());
  lock.unlock();
  if (trailer.pass_ended != 0) {
    on_reply(std::nullopt);
  } else {
    on_reply(std::move(message.bytes));
  }
}

RpcSession::RpcSession(Rpc& rpc, Mailbox& mailbox)
    : RpcSession(rpc, mailbox, {mailbox.membership().job, mailbox.NextPass()}) {
}

RpcSession::RpcSession(Rpc& rpc, Mailbox& mailbox, PassId id)
    : rpc_(rpc), mailbox_(mailbox), runtime_(mailbox.runtime()), id_(id) {}

const Membership& RpcSession::membership() const {
  return mailbox_.membership();
}

int RpcSession::Define(Procedure procedure) {
  procedures_.push_back(std::move(procedure));
  return static_cast<int>(procedures_.size()) - 1;
}

void RpcSession::Open() {
  is_open_ = true;
  rpc_.Open(id_, std::move(procedures_));
}

void RpcSession::Run(const std::function<void()>& work) {
  try {
    Open();
    work();
    Close();
  } catch (...) {
    Abandon();
    throw;
  }
}

void RpcSession::Abandon() {
  if (is_open_ || unanswered_ > 0) runtime_.Depart();
  if (std::exchange(is_open_, false)) rpc_.End(id_);
}

void RpcSession::Call(int rank, int procedure, Bytes request,
                      ReplyHandler on_reply) {
  ++unanswered_;
  auto finish = [this,
                 on_reply = std::move(on_reply)](std::optional<Bytes> reply) {
    if (on_reply) on_reply(std::move(reply));
    --unanswered_;
  };
  if (closing_) {
    finish(std::nullopt);
  } else {
    rpc_.Call(membership().InRuntime(rank), id_, procedure, membership().rank,
              std::move(request), std::move(finish));
  }
}

std::optional<Bytes> RpcSession::CallAndWait(int rank, int procedure,
                                             Bytes request,
                                             std::string_view operation) {
  std::optional<Bytes> result;
  std::atomic<bool> answered = false;
  Call(rank, procedure, std::move(request), [&](std::optional<Bytes> reply) {
    result = std::move(reply);
    answered = true;
  });
  runtime_.Wait({operation, membership().InRuntime(rank), rpc_.reply_tag()},
                [&] { return answered.load(); });
  return result;
}

void RpcSession::Settle() {
  runtime_.Wait({"the end of a pass", -1, rpc_.reply_tag()},
                [&] { return unanswered_ == 0; });
}

void RpcSession::Close() {
  constexpr std::string_view kOperation = "the end of a pass";
  const auto settle = [&] {
    Settle();
    AllReduceBytes(mailbox_, {}, Concatenate, kOperation);
  };
  settle();
  // Procedures may have made calls of their own since this rank came here.
  closing_ = true;
  settle();
  is_open_ = false;
  rpc_.End(id_);
}

}  // namespace copse::internal
