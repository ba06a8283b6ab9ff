#include "copse/scheduler/internal/group_directory.h"

#include <algorithm>

namespace copse::internal {
namespace {

constexpr double kLowWeight = 0.1;

// How much more loaded another group must be to draw one of so many workers.
double Margin(int workers) { return 0.5 / workers + 0.01; }

}  // namespace

double GroupDirectory::Group::WeightedQueue() const {
  double queue = static_cast<double>(high.size()) +
                 kLowWeight * static_cast<double>(low.size());
  for (const auto& [reporter, weight] : backlogs) queue += weight;
  return queue;
}

void GroupDirectory::Register(int worker, int group) {
  Unregister(worker);
  workers_[worker] = {group};
  groups_[group].workers.insert(worker);
}

void GroupDirectory::Unregister(int worker) {
  if (const auto entry = workers_.extract(worker)) {
    groups_[entry.mapped().group].workers.erase(worker);
  }
  ready_since_.erase(worker);
  if (moving_ == worker) moving_.reset();
}

void GroupDirectory::Ready(int worker, double now) {
  if (workers_.contains(worker)) ready_since_.try_emplace(worker, now);
  if (moving_ == worker) moving_.reset();
}

void GroupDirectory::Request(int client, int group, Priority priority,
                             double now) {
  const bool high = priority == Priority::kHigh;
  (high ? groups_[group].high : groups_[group].low)
      .push_back({client, now, ++arrivals_});
  if (high) high_clients_.insert(client);
  with_queues_.insert(group);
}

void GroupDirectory::SetBacklog(int reporter, int group, std::int64_t count,
                                Priority priority) {
  std::map<int, double>& backlogs = groups_[group].backlogs;
  backlogs.erase(reporter);
  if (count <= 0) return;
  backlogs[reporter] = static_cast<double>(count) *
                       (priority == Priority::kHigh ? 1 : kLowWeight);
  with_queues_.insert(group);
}

void GroupDirectory::Finish(int group) { groups_[group].finished = true; }

std::vector<GroupDirectory::Order> GroupDirectory::Decide(double now) {
  std::vector<Order> orders;
  std::erase_if(with_queues_, [&](int name) {
    Group& group = groups_[name];
    if (group.finished || shut_down_) RefuseAll(name, group, orders);
    return group.WeightedQueue() == 0;
  });
  if (with_queues_.empty() && !shut_down_) return orders;

  std::optional<int> busiest = MostLoaded(now);
  for (const auto& [worker, since] : std::map(ready_since_)) {
    int& group = workers_.at(worker).group;
    if (shut_down_) {
      orders.push_back({Order::Kind::kRefuse, group, worker});
    } else if (busiest && ShouldMove(worker, *busiest, now)) {
      moves_.push_back({worker, group, *busiest, now});
      groups_[group].workers.erase(worker);
      groups_[group = *busiest].workers.insert(worker);
      workers_.at(worker).moved_at = now;
      moving_ = worker;
      orders.push_back({Order::Kind::kMove, group, worker});
    } else if (groups_[group].WeightedQueue() > 0) {
      orders.push_back(Serve(worker, now));
      if (orders.back().client != Order::kNobody) busiest = MostLoaded(now);
    } else {
      continue;
    }
    EndIdleness(worker, now);
  }
  return orders;
}

double GroupDirectory::Load(int group, double now) const {
  const auto found = groups_.find(group);
  if (found == groups_.end()) return 0;
  return LoadWith(found->second, static_cast<int>(found->second.workers.size()),
                  now);
}

std::vector<int> GroupDirectory::Workers(int group) const {
  const auto found = groups_.find(group);
  if (found == groups_.end()) return {};
  return {found->second.workers.begin(), found->second.workers.end()};
}

std::optional<int> GroupDirectory::HighestGroup() const {
  const auto last = std::find_if(
      groups_.rbegin(), groups_.rend(),
      [](const auto& entry) { return !entry.second.workers.empty(); });
  return last == groups_.rend() ? std::nullopt : std::optional(last->first);
}

double GroupDirectory::IdleShare(int worker, double now) const {
  const double start = now - options_.window_seconds;
  double idle = 0;
  for (const auto& [from, to] : workers_.at(worker).idle) {
    idle += std::max(0.0, to - std::max(from, start));
  }
  if (const auto ready = ready_since_.find(worker);
      ready != ready_since_.end()) {
    idle += now - std::max(ready->second, start);
  }
  return idle / options_.window_seconds;
}

// As it would be if so many workers shared its queue.
double GroupDirectory::LoadWith(const Group& group, int workers,
                                double now) const {
  double unused = 0;
  for (const int worker : group.workers) {
    unused += IdleShare(worker, now) + (high_clients_.contains(worker) ? 1 : 0);
  }
  return 1 - unused / std::max<int>(1, static_cast<int>(group.workers.size())) +
         group.WeightedQueue() / std::max(1, workers);
}

// Among those with a queue, since a worker is of no use to the others. One with
// no worker goes first, or its requests might starve.
std::optional<int> GroupDirectory::MostLoaded(double now) const {
  std::optional<int> busiest;
  std::pair<bool, double> largest;
  if (moving_ || !may_move_ || ready_since_.empty()) return busiest;
  for (const int name : with_queues_) {
    const Group& group = groups_.at(name);
    const std::pair load(group.workers.empty(), Load(name, now));
    if (group.WeightedQueue() == 0 || (busiest && load <= largest)) continue;
    busiest = name;
    largest = load;
  }
  return busiest;
}

bool GroupDirectory::ShouldMove(int worker, int to, double now) const {
  const Worker& mover = workers_.at(worker);
  const Group& from = groups_.at(mover.group);
  if (moving_ || to == mover.group) return false;
  if (from.finished) return true;
  const auto here = static_cast<int>(from.workers.size());
  const bool is_new =
      mover.moved_at && now - *mover.moved_at < options_.window_seconds;
  if (here == 1 || is_new) return false;
  const Group& target = groups_.at(to);
  const auto there = static_cast<int>(target.workers.size());
  if (from.WeightedQueue() == 0 || there == 0) return true;
  const bool would_return =
      LoadWith(target, there + 1, now) + Margin(there + 1) <
      LoadWith(from, here - 1, now);
  return !would_return && Load(mover.group, now) + Margin(here) < Load(to, now);
}

GroupDirectory::Order GroupDirectory::Serve(int worker, double now) {
  Order order{Order::Kind::kServe, workers_.at(worker).group, worker};
  Group& group = groups_[order.group];
  // A low request that has aged ranks as a high one that came when it did.
  const bool takes_low =
      !group.low.empty() &&
      (group.high.empty() ||
       (now - group.low.front().since >= options_.aging_seconds &&
        group.low.front().arrival < group.high.front().arrival));
  std::deque<Waiting>& queue = takes_low ? group.low : group.high;
  if (queue.empty()) return order;
  order.client = queue.front().client;
  queue.pop_front();
  if (!takes_low) high_clients_.erase(high_clients_.find(order.client));
  return order;
}

void GroupDirectory::EndIdleness(int worker, double now) {
  auto& idle = workers_.at(worker).idle;
  idle.emplace_back(ready_since_.extract(worker).mapped(), now);
  while (idle.front().second < now - options_.window_seconds) idle.pop_front();
}

void GroupDirectory::RefuseAll(int name, Group& group,
                               std::vector<Order>& orders) {
  for (const Waiting& request : group.high) {
    high_clients_.erase(high_clients_.find(request.client));
  }
  for (auto* queue : {&group.high, &group.low}) {
    for (; !queue->empty(); queue->pop_front()) {
      orders.push_back(
          {Order::Kind::kRefuse, name, Order::kNobody, queue->front().client});
    }
  }
  group.backlogs.clear();
}

}  // namespace copse::internal
