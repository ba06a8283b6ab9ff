#pragma once

#include <cstdint>
#include <optional>

#include "copse/scheduler/internal/overflow.h"
#include "copse/scheduler/internal/work_queue.h"
#include "copse/scheduler/policy.h"

namespace copse::internal {

// Decides, for one rank, whose queue to ask next. A rank past the last is a
// helper, and has no queue.
//
// At the end of a pass, a search that went on to the last refusal would ask
// nearly every rank. So after some refusals a thief tries ranks at random,
// stays with one while it gives, and stops once that has long been in vain. An
// owner runs whatever is not stolen.
class WorkSeeker {
 public:
  // Tells the first rank of a node that the node's upper half is exhausted.
  struct Notice {
    int to;
    RankRange exhausted;
  };

  WorkSeeker(Scheduler policy, int rank, const DomainMap& map);

  // Whether the next queue is this rank's own. It is quick.
  bool AsksItself() const;
  // Nothing once there is no more work for this rank.
  std::optional<int> NextQueue() const;

  // Its place is the mean of the middles of the grains taken so far.
  WorkRequest request() const { return {rank_, place_}; }

  void Took(const Grain& grain);

  // Before `Learn`, if another rank has refused this one.
  void CountRefusal(int by);

  // Takes in a refusal or a notice. May give a notice to pass on, once.
  std::optional<Notice> Learn(RankRange exhausted);

  // What this rank names when it refuses.
  RankRange exhausted() const { return marks_.ExhaustedAround(rank_); }

 private:
  Scheduler policy_;
  int rank_;
  int ranks_;
  OverflowMarks marks_;
  Coordinates place_;
  std::int64_t taken_ = 0;
  int refusals_ = 0;
  int vain_draws_ = 0;
  std::optional<int> last_giver_;
  std::optional<Notice> unsent_;
};

}  // namespace copse::internal
