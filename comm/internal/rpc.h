#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "copse/comm/internal/membership.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {

class Mailbox;

// Every request names the pass that it is for. A job's passes count up from 1.
struct PassId {
  std::uint64_t job = 0;
  std::int64_t pass = 0;
  auto operator<=>(const PassId&) const = default;
};

// Gives the reply to a request. Runs as a `Runtime::Handler` does.
using Procedure = std::function<Bytes(int caller, Bytes request)>;

// Takes a reply, or nothing if the pass had ended on the rank that was called.
// Runs as a `Runtime::Handler` does.
using ReplyHandler = std::function<void(std::optional<Bytes>)>;

// Routes requests to the passes open on this rank, and replies to their
// callers. A request that is early waits for its pass. Thread-safe.
class Rpc {
 public:
  explicit Rpc(Runtime& runtime);

  void Open(PassId pass, std::vector<Procedure> procedures);
  // Returns when none of the pass's procedures is running any more.
  void End(PassId pass);

  // Once no request for it can come any more.
  void ForgetJob(std::uint64_t job);

  // `rank` is the runtime's, and `caller` is for the procedure.
  void Call(int rank, PassId pass, int procedure, int caller, Bytes request,
            ReplyHandler on_reply);

  int reply_tag() const { return reply_tag_; }

 private:
  void OnRequest(Message message);
  void OnReply(Message message);

  Runtime& runtime_;
  const int request_tag_;
  const int reply_tag_;

  std::mutex mutex_;
  std::map<PassId, std::shared_ptr<const std::vector<Procedure>>> open_;
  std::map<std::uint64_t, std::int64_t> last_pass_of_job_;
  std::map<PassId, std::vector<Message>> early_;
  std::uint64_t calls_ = 0;
  std::map<std::uint64_t, ReplyHandler> awaiting_;
};

// The procedures of one pass, and this rank's calls to them. Every rank makes
// one, defines the same procedures in the same order, opens it and closes it.
class RpcSession {
 public:
  RpcSession(Rpc& rpc, Mailbox& mailbox);
  // A helper's, which only calls. The members keep the pass open until it
  // leaves.
  RpcSession(Rpc& rpc, Mailbox& mailbox, PassId id);
  // Abandons a session that is still in use.
  ~RpcSession() { Abandon(); }

  Runtime& runtime() const { return runtime_; }
  const Membership& membership() const;
  PassId id() const { return id_; }

  // Returns the number by which to call the procedure.
  int Define(Procedure procedure);
  void Open();

  // Thread-safe. Once the session is closing, the call is dropped, and answered
  // as for a pass that has ended.
  void Call(int rank, int procedure, Bytes request, ReplyHandler on_reply = {});

  // Thread-safe, but not for handlers.
  std::optional<Bytes> CallAndWait(int rank, int procedure, Bytes request,
                                   std::string_view operation);

  // Waits until every call of this rank has had its reply.
  void Settle();

  // Collective. Serves until every rank has come here and every call has had
  // its reply, so that no message outlives the pass.
  void Close();

  // Opens the session, runs `work` and closes it. If `work` throws, the session
  // is abandoned at once, while all that its procedures use is still there.
  void Run(const std::function<void()>& work);

 private:
  // The other ranks would wait for this one, so it departs.
  void Abandon();

  Rpc& rpc_;
  Mailbox& mailbox_;
  Runtime& runtime_;
  PassId id_;
  std::vector<Procedure> procedures_;
  std::atomic<std::int64_t> unanswered_ = 0;
  std::atomic<bool> closing_ = false;
  bool is_open_ = false;
};

}  // namespace copse::internal
