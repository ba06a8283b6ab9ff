#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <limits>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "copse/base/internal/tracer.h"
#include "copse/comm/internal/tags.h"
#include "copse/comm/internal/traffic.h"
#include "copse/comm/internal/transport.h"
#include "copse/comm/internal/watchdog.h"

namespace copse::internal {

// What a wait is for, to be named if it lasts. -1 stands for any rank or tag.
struct Awaited {
  std::string_view operation;
  int rank = -1;
  int tag = -1;
  bool may_be_long = false;  // Then it gives no warning.
};

// Keeps one rank's messages moving, and holds the one function that waits.
//
// Whichever thread comes by drives progress: a waiting one, a worker between
// node pairs, or else the service thread. Methods are thread-safe unless said.
class Runtime {
 public:
  // Runs on any thread, beside other handlers. It may send, but not wait.
  using Handler = std::function<void(Message)>;

  // Spans a call into Copse, on the calling thread; may nest. Outside of all
  // such scopes the transport is left alone.
  class Call {
   public:
    // Throws Error if MPI has been finalized, or this rank has departed.
    explicit Call(Runtime& runtime) : runtime_(runtime) { runtime_.Enter(); }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() { runtime_.Leave(); }

   private:
    Runtime& runtime_;
  };

  // Spans a call that may not wait. It drives progress once, and may leave
  // sends unfinished for a later call to see to.
  class NonBlockingCall {
   public:
    explicit NonBlockingCall(Runtime& runtime) : runtime_(runtime) {
      ++runtime_.call_depth_;
      runtime_.Progress();
    }
    NonBlockingCall(const NonBlockingCall&) = delete;
    NonBlockingCall& operator=(const NonBlockingCall&) = delete;
    ~NonBlockingCall() { --runtime_.call_depth_; }

   private:
    Runtime& runtime_;
  };

  // Spans the program's own code inside a `Call`. If that code and Copse may
  // not call MPI at the same time, the rank is outside Copse for so long.
  class OwnCode {
   public:
    explicit OwnCode(Runtime& runtime);
    OwnCode(const OwnCode&) = delete;
    OwnCode& operator=(const OwnCode&) = delete;
    ~OwnCode();

   private:
    Runtime& runtime_;
    int depth_ = 0;
  };

  // Waits for the other ranks to join.
  Runtime(std::unique_ptr<Transport> transport, double timeout_seconds);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  int rank() const { return rank_; }
  int size() const { return size_; }
  bool Connected();
  bool is_in_call() const { return call_depth_ > 0; }
  Transport& transport() { return *transport_; }

  // Reserves a tag, and gives its messages to `handler`. Every rank does so in
  // the same order, before its first `Call`.
  int Listen(const std::string& tag_name, Handler handler);

  // Takes the messages of all tags that have no handler of their own.
  void ListenToOtherTags(Handler handler) {
    other_handler_ = std::move(handler);
  }
  Tags& tags() { return tags_; }
  Tracer& tracer() { return tracer_; }

  // It does not wait for a thread that is inside the transport. The message
  // then goes at the next poll.
  void Send(int destination, int tag, Bytes bytes,
            Receipt receipt = Receipt::kAwaited);
  // All that `Send` has taken for other ranks. Heartbeats are not counted.
  Traffic traffic() const;

  // Returns once `done` does, serving messages and watching the clock till
  // then. Every wait in Copse goes through here. It throws Error only if the
  // rank departs.
  void Wait(const Awaited& awaited, const std::function<bool()>& done);

  // From a wait's `done`, runs code of the program's, which may call MPI. The
  // rank counts as busy only once this one call has lasted for half the
  // timeout. `task` does not throw.
  void RunWhileWaiting(const std::function<void()>& task);

  // Drives progress unless that was done a moment ago. For busy threads.
  void Poll();

  // The watchdog takes a rank as busy while more threads work than wait. The
  // thread in a `Call` is counted already.
  void CountWorkingThreads(int change) { working_ += change; }

  // An exception can take one rank out of step with the others for good. Such a
  // rank departs: it tells the others, and makes no more use of the transport.
  // They end the job if they still need it, after a moment in which its program
  // can print the exception. Only for the thread in the `Call`.
  void Depart();
  // The waits of this rank depart when so many seconds have passed.
  void StopWaitingAfter(double seconds);
  // Another rank has departed, or is about to.
  void NoteDeparture(int rank, const std::string& reason);

  // Runs `step` in a `Call`, as far as this rank can still take part.
  void CallFromDestructor(const std::function<void()>& step);
  // Whether this is such a call, and an exception is under way.
  bool is_unwinding() const { return is_unwinding_; }

  // The present `Call` is the last, so this rank needs no other any more.
  void BeginToEnd() { is_ending_ = true; }

  // Ends this rank's heartbeats and takes the last of its neighbour's. Within a
  // `Call`, which is the last.
  void StopHeartbeats();

  // While the count is above 0, this rank is not judged, and judges no other.
  void CountPauses(int change);
  double timeout() const { return timeout_; }

  // One line on what this rank is doing.
  std::string Status();
  // A literal such as "writing", for that line.
  void set_phase(const char* phase) { phase_ = phase; }
  const char* phase() const { return phase_; }

  // Prints the reason, and ends all ranks.
  [[noreturn]] void Abort(const std::string& reason, int status = 1);

  // Set before the first `Call`.
  std::function<std::string()> describe_unreceived;
  std::atomic<void (*)()> before_abort = nullptr;

 private:
  static constexpr double kNever = std::numeric_limits<double>::infinity();

  struct Outgoing {
    int destination;
    int tag;
    Bytes bytes;
    Receipt receipt;
  };

  void SendQueued();
  void Enter();
  void Leave();
  void Flush(Receipt receipt, double seconds);
  void StopServing();
  void AbortIfDeparted(int rank, double now);
  void Serve();
  bool Progress();
  void Watch(double now);
  void SendBeat(const Heartbeat& beat);
  std::string Describe(const Awaited& awaited) const;
  std::string DescribeState();
  const Handler& HandlerOf(int tag) const;

  const int rank_;
  const int size_;
  const double timeout_;
  Tags tags_;
  Tracer tracer_;
  const int heartbeat_tag_;
  int departure_tag_ = 0;
  const int exceptions_at_start_ = std::uncaught_exceptions();
  std::map<int, Handler> handlers_;
  Handler other_handler_;

  std::atomic<int> working_ = 0;
  std::atomic<std::int64_t> progress_count_ = 0;
  std::atomic<double> polled_at_ = 0;
  std::atomic<int> call_depth_ = 0;
  std::atomic<int> pauses_ = 0;
  std::atomic<const char*> phase_ = nullptr;
  std::atomic<double> task_began_at_ = kNever;
  std::atomic<double> stop_waiting_at_ = kNever;
  std::atomic<double> other_departed_at_ = kNever;
  std::atomic<bool> has_departed_ = false;
  std::atomic<bool> may_be_silent_ = false;
  bool is_unwinding_ = false;
  bool is_ending_ = false;

  std::mutex mutex_;  // Guards the members from here to `departures_`.
  std::unique_ptr<Transport> transport_;
  Watchdog watchdog_;
  bool watching_ = false;
  std::map<int, std::string> departures_;  // The reasons, by rank.

  // Each of these is held for a few instructions only.
  mutable std::mutex queue_mutex_;
  std::vector<Outgoing> queue_;
  Traffic traffic_;
  std::mutex waits_mutex_;
  std::list<Awaited> waits_;

  std::mutex service_mutex_;  // Held while the service thread is awake.
  std::condition_variable service_wakeup_;
  bool serving_ = false;
  bool stopping_ = false;
  std::thread service_;
};

}  // namespace copse::internal
