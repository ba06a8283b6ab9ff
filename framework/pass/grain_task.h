#pragma once

#include <atomic>

#include "copse/base/internal/call_control.h"
#include "copse/comm/internal/runtime.h"
#include "copse/framework/pass/delivery.h"
#include "copse/framework/pass/parked_pairs.h"

namespace copse::internal {

// Unwinds a traversal when the pass has failed elsewhere.
struct PassCancelled {};

// A traversal ticks this between node pairs, so that its rank goes on answering
// other ranks' requests, and so that it can be stopped.
class Poller {
 public:
  Poller(Runtime& runtime, const std::atomic<bool>& cancelled)
      : runtime_(runtime), cancelled_(cancelled) {}

  void Tick() {
    if (++ticks_ % kTicksPerPoll != 0) return;
    if (cancelled_) throw PassCancelled();
    ThrowIfStopped();
    runtime_.Poll();
  }

  // Quick enough for each leaf, as one block may meet all the references.
  void ThrowIfStopped() const {
    if (control_ != nullptr) control_->ThrowIfStopped();
  }

 private:
  static constexpr unsigned kTicksPerPoll = 8;

  Runtime& runtime_;
  const std::atomic<bool>& cancelled_;
  const CallControl* const control_ = CallControl::current;
  unsigned ticks_ = 0;
};

// What a grain's traversal is given. All of it outlives the task.
struct GrainSetting {
  const Subtree& queries;
  int root;
  ParkedPairs& parked;
  Poller& poller;
};

// Pairs of points, as in Statistics.
struct PairTotals {
  double all = 0;
  double computed = 0;
  double summarized = 0;
};

// The traversal of one grain: the only part of a pass that is compiled for each
// rule. The task numbers the query nodes, and 0 is the grain's root.
class GrainTask {
 public:
  virtual ~GrainTask() = default;

  // Runs a query node against node `root` of `references`, down to the base
  // cases. A pair that reaches a stub is parked until that page has come.
  virtual void Traverse(int query, const Subtree& references, int root) = 0;

  // Whether any of the node's queries still cannot prune the stub.
  virtual bool Wants(int query, const ParkedPairs::Stub& stub) = 0;

  // Whether the node's bound is still infinite, so that it wants every page.
  virtual bool IsUnbounded(int query) const = 0;

  // Completes the grain's results, and writes their rows.
  virtual void Finish(Delivery::Writer& writer) = 0;

  virtual PairTotals pairs() const { return {}; }
};

}  // namespace copse::internal
