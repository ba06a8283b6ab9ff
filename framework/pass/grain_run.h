#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <set>

#include "copse/framework/pass/grain_log.h"
#include "copse/framework/pass/pass.h"
#include "copse/scheduler/internal/grain.h"
#include "copse/trees/internal/page_fetcher.h"

namespace copse::internal {

// A grain between its start and its finish. It decides which parked pairs to
// fetch pages for, and resumes them as the pages arrive. It never waits.
class GrainRun {
 public:
  GrainRun(const Pass& pass, Grain grain, PageFetcher& fetcher, Poller& poller);

  const Grain& grain() const { return grain_; }
  PairTotals pairs() const { return task_->pairs(); }
  const Node& root() const {
    return queries_.node(grain_.is_stolen() ? 0 : grain_.node);
  }

  // Before the first `Advance`, on a single rank. The tree is then read as
  // another rank's would be.
  void LogPages() { logged_pages_.emplace(); }
  std::vector<Stretch> LoggedPages() const;

  // False while it can only wait for a page.
  bool can_advance() const {
    return awaiting_.empty() || awaiting_.front().page->ready();
  }
  int awaited_rank() const { return awaiting_.front().pair.stub->page.owner; }

  // Does what can be done now. Returns whether no pair is left.
  bool Advance();

  void Finish(Delivery::Writer& writer);

  double seconds = 0;  // Spent on it so far. `GrainLoop` adds to this.

 private:
  struct Awaiting {
    ParkedPairs::Pair pair;
    std::shared_ptr<const PageCache::Page> page;
  };

  bool MustHoldBack(const ParkedPairs::Pair& pair) const;
  bool BeginsWithOwnSubtree() const;
  void TraverseOwn(int query);
  void TraverseRootAsStub();
  void Start();
  void TakeParkedPairs();

  const Pass& pass_;
  const Grain grain_;
  PageFetcher& fetcher_;
  const Subtree queries_;
  ParkedPairs parked_;
  std::unique_ptr<GrainTask> task_;
  bool started_ = false;
  bool began_with_own_ = false;
  std::deque<Awaiting> awaiting_;
  std::optional<std::set<const ParkedPairs::Stub*>> logged_pages_;
};

}  // namespace copse::internal
