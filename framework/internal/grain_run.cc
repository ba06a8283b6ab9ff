#include "copse/framework/internal/grain_run.h"

#include <set>
#include <utility>

namespace copse::internal {
namespace {

// Enough to hide a slow network's latency, and a few megabytes at most.
constexpr std::size_t kMostPagesAtOnce = 64;

}  // namespace

GrainRun::GrainRun(const Pass& pass, Grain grain, PageFetcher& fetcher,
                   Pulse& pulse)
    : pass_(pass),
      grain_(std::move(grain)),
      fetcher_(fetcher),
      queries_(grain_.page.empty() ? pass.queries.local()
                                   : pass.queries.ViewPage(grain_.page)),
      parked_(pass.references.local().node_bytes, pass.references.stat_bytes()),
      task_(pass.make_task(
          {queries_, grain_.page.empty() ? grain_.node : 0, parked_, pulse})) {}

std::vector<Stretch> GrainRun::LoggedPages() const {
  std::vector<Stretch> pages;
  if (!logged_pages_) return pages;
  for (const ParkedPairs::Link* link : *logged_pages_) {
    if (link->node().size > pass_.references.page_points()) continue;
    pages.emplace_back(link->node(), pass_.references.tree().dimensions());
  }
  return pages;
}

// Under a bound, a grain that lies among this rank's references begins with
// them. It then prunes the skeleton, where it would have parked every link.
// Not if the rule summarizes: a node above them would count them again.
bool GrainRun::BeginsAtHome() const {
  const TreeData& tree = pass_.references.tree();
  if (!pass_.order.has_bound || pass_.order.summarizes ||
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

void GrainRun::Start() {
  const Subtree& references = pass_.references.local();
  began_home_size_ = BeginsAtHome();
  if (began_home_size_) TraverseOwn(0);
  if (!logged_pages_) return task_->Traverse(0, references, 0);
  Bytes link = PackArray(std::span(references.nodes, references.node_bytes));
  Node& node = *reinterpret_cast<Node*>(link.data());
  node.owner = node.child = 0;
  task_->Traverse(0, {link.data(), references.node_bytes, references.stats}, 0);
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

// Under a bound, nearer pages may prune the pair once they have been run.
bool GrainRun::MustHoldBack(const ParkedPairs::Pair& pair) const {
  if (!pass_.order.has_bound || awaiting_.empty()) return false;
  return pair.link == nullptr ||
         (pair.distance > 0 && task_->IsUnbounded(pair.query));
}

void GrainRun::TakeParkedPairs() {
  PageFetcher::Batch batch;
  std::set<PageId> pages;
  while (!parked_.empty() && pages.size() < kMostPagesAtOnce &&
         !MustHoldBack(parked_.top())) {
    const ParkedPairs::Pair pair = parked_.top();
    if (pair.link == nullptr) {
      parked_.Pop();
      if (began_home_size_) continue;
      fetcher_.Send(batch);
      TraverseOwn(pair.query);
      continue;
    }
    if (!task_->Wants(pair.query, *pair.link)) {
      parked_.Pop();
      continue;
    }
    auto page = fetcher_.Request(pair.link->page, awaiting_.empty(), batch);
    if (!page) break;
    if (logged_pages_) logged_pages_->insert(pair.link);
    parked_.Pop();
    if (page->ready() && (awaiting_.empty() || !pass_.order.has_bound)) {
      task_->Traverse(pair.query, page->view(), 0);
    } else {
      pages.insert(pair.link->page);
      awaiting_.push_back({pair, std::move(page)});
    }
  }
  fetcher_.Send(batch);
}

}  // namespace copse::internal
