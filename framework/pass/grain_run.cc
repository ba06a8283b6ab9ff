#include "copse/framework/pass/grain_run.h"

#include <set>
#include <utility>

namespace copse::internal {
namespace {

// Enough to hide a slow network's latency, and a few megabytes at most.
constexpr std::size_t kMostPagesAtOnce = 64;

}  // namespace

GrainRun::GrainRun(const Pass& pass, Grain grain, PageFetcher& fetcher,
                   Poller& poller)
    : pass_(pass),
      grain_(std::move(grain)),
      fetcher_(fetcher),
      queries_(grain_.is_stolen() ? pass.queries.ViewPage(grain_.packed_subtree)
                                  : pass.queries.local()),
      parked_(pass.references.local().node_bytes, pass.references.stat_bytes()),
      task_(pass.make_task(
          {queries_, grain_.is_stolen() ? 0 : grain_.node, parked_, poller})) {}

std::vector<Stretch> GrainRun::LoggedPages() const {
  std::vector<Stretch> pages;
  if (!logged_pages_) return pages;
  for (const ParkedPairs::Stub* stub : *logged_pages_) {
    if (stub->node().size > pass_.references.page_points()) continue;
    pages.emplace_back(stub->node(), pass_.references.tree().dimensions());
  }
  return pages;
}

// In a nearest search, a grain that lies among this rank's references begins
// with them. Its bounds then prune most of the skeleton, where it would have
// parked every stub. A rule that summarizes may not do so, as it might later
// take a node above those references whole, and count them again.
bool GrainRun::BeginsWithOwnSubtree() const {
  const TreeData& tree = pass_.references.tree();
  if (pass_.order.first != PairOrder::kNearest || pass_.order.summarizes ||
      tree.own_root() == 0 || tree.own().size == 0)
    return false;
  for (int axis = 0; axis < tree.dimensions(); ++axis) {
    const double middle = root().middle(axis);
    if (middle < tree.own().low(axis) || middle > tree.own().high(axis))
      return false;
  }
  return true;
}

void GrainRun::TraverseOwn(int query) {
  task_->Traverse(query, pass_.references.local(),
                  pass_.references.tree().own_root());
}

// Only for the simulator's log. The root is treated as another rank's, so that
// every page which the grain needs is recorded.
void GrainRun::TraverseRootAsStub() {
  const Subtree& references = pass_.references.local();
  Bytes stub = PackArray(std::span(references.nodes, references.node_bytes));
  Node& node = *reinterpret_cast<Node*>(stub.data());
  node.owner = node.child = 0;
  task_->Traverse(0, {stub.data(), references.node_bytes, references.stats}, 0);
}

void GrainRun::Start() {
  began_with_own_ = BeginsWithOwnSubtree();
  if (began_with_own_) TraverseOwn(0);
  if (logged_pages_) return TraverseRootAsStub();
  task_->Traverse(0, pass_.references.local(), 0);
}

bool GrainRun::Advance() {
  if (!std::exchange(started_, true)) Start();
  for (; !awaiting_.empty(); awaiting_.pop_front()) {
    const auto& [pair, page] = awaiting_.front();
    if (!page->ready()) return false;
    task_->Traverse(pair.query, page->view(), 0);
  }
  TakeParkedPairs();
  return awaiting_.empty() && parked_.empty();
}

void GrainRun::Finish(Delivery::Writer& writer) {
  writer.StartGrain(grain_);
  task_->Finish(writer);
}

// Under a bound, pages that are on their way may yet prune other pairs. So
// until they come, this rank's own subtree waits, and so does any query that
// has no bound yet.
bool GrainRun::MustHoldBack(const ParkedPairs::Pair& pair) const {
  if (pass_.order.first == PairOrder::kAny || awaiting_.empty()) return false;
  // A nearest search needs the pages that touch its queries in any case.
  const bool is_needed =
      pass_.order.first == PairOrder::kNearest && pair.priority == 0;
  return pair.is_own_subtree() ||
         (!is_needed && task_->IsUnbounded(pair.query));
}

void GrainRun::TakeParkedPairs() {
  PageFetcher::Batch batch;
  std::set<PageId> pages;
  while (!parked_.empty() && pages.size() < kMostPagesAtOnce &&
         !MustHoldBack(parked_.top())) {
    const ParkedPairs::Pair pair = parked_.top();
    if (pair.is_own_subtree()) {
      parked_.Pop();
      if (began_with_own_) continue;
      fetcher_.Send(batch);
      TraverseOwn(pair.query);
      continue;
    }
    if (!task_->Wants(pair.query, *pair.stub)) {
      parked_.Pop();
      continue;
    }
    auto page = fetcher_.Request(pair.stub->page, awaiting_.empty(), batch);
    if (!page) break;
    if (logged_pages_) logged_pages_->insert(pair.stub);
    parked_.Pop();
    if (page->ready() &&
        (awaiting_.empty() || pass_.order.first == PairOrder::kAny)) {
      task_->Traverse(pair.query, page->view(), 0);
    } else {
      pages.insert(pair.stub->page);
      awaiting_.push_back({pair, std::move(page)});
    }
  }
  fetcher_.Send(batch);
}

}  // namespace copse::internal
