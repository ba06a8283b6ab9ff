#pragma once

#include <atomic>

#include "copse/comm/internal/runtime.h"
#include "copse/framework/internal/delivery.h"
#include "copse/framework/internal/parked_pairs.h"

namespace copse::internal {

// Unwinds a traversal when the pass has failed elsewhere.
struct PassCancelled {};

// What a traversal calls between node pairs, so that its rank goes on
// answering.
class Pulse {
 public:
  Pulse(Runtime& runtime, const std::atomic<bool>& cancelled)
      : runtime_(runtime), cancelled_(cancelled) {}

  void Tick() {
    if (++ticks_ % kTicksPerPoll != 0) return;
    if (cancelled_) throw PassCancelled();
    runtime_.Poll();
  }

 private:
  static constexpr unsigned kTicksPerPoll = 8;

  Runtime& runtime_;
  const std::atomic<bool>& cancelled_;
  unsigned ticks_ = 0;
};

// What a grain's traversal is given. All of it outlives the task.
struct GrainSetting {
  const Subtree& queries;
  int root;
  ParkedPairs& parked;
  Pulse& pulse;
};

// The traversal of one grain: the only part of a pass that is compiled for each
// rule. Query nodes are numbered by the task; 0 is the grain's root.
class GrainTask {
 public:
  virtual ~GrainTask() = default;

  // Runs the pair down to its base cases, and parks what lies on other pages.
  virtual void Traverse(int query, const Subtree& references, int root) = 0;

  // Whether any of the node's queries still cannot prune the link.
  virtual bool Wants(int query, const ParkedPairs::Link& link) = 0;

  // Whether the node's bound is still infinite, so that it wants every page.
  virtual bool IsUnbounded(int query) const = 0;

  virtual void Finish(Delivery::Writer& writer) = 0;
};

}  // namespace copse::internal
