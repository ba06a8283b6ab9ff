#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "copse/scheduler/phonebook.h"

namespace copse::internal {

// The phonebook's policy: who serves which request, and who moves where. It has
// no clock and sends nothing. The caller gives it the time, in seconds, and
// after any change carries out what `Decide` returns.
class GroupDirectory {
 public:
  struct Order {
    enum class Kind { kServe, kMove, kRefuse };
    static constexpr int kNobody = -1;

    Kind kind;
    int group = 0;
    int worker = kNobody;  // Refused, it is released.
    int client = kNobody;  // Nobody, where the worker is to serve the backlog.
  };

  explicit GroupDirectory(const PhonebookOptions& options)
      : options_(options) {}

  // Leaves any other group.
  void Register(int worker, int group);
  void Unregister(int worker);
  // Until it gets an order. It also acknowledges a move.
  void Ready(int worker, double now);
  void Request(int client, int group, Priority priority, double now);
  // Requests that the group's workers take by themselves, as one rank has them.
  void SetBacklog(int reporter, int group, std::int64_t count,
                  Priority priority);
  void Finish(int group);
  void StopMoves() { may_move_ = false; }
  void ShutDown() { shut_down_ = true; }

  std::vector<Order> Decide(double now);

  double Load(int group, double now) const;
  std::vector<int> Workers(int group) const;
  std::optional<int> HighestGroup() const;
  const std::vector<WorkerMove>& moves() const { return moves_; }

 private:
  struct Waiting {
    int client;
    double since;
    std::uint64_t arrival;
  };
  struct Group {
    double WeightedQueue() const;

    std::set<int> workers;
    std::deque<Waiting> high;
    std::deque<Waiting> low;
    std::map<int, double> backlogs;  // Weighted, and none of them 0.
    bool finished = false;
  };
  struct Worker {
    int group;
    std::optional<double> moved_at{};
    std::deque<std::pair<double, double>> idle{};  // Stretches that have ended.
  };

  double IdleShare(int worker, double now) const;
  double LoadWith(const Group& group, int workers, double now) const;
  std::optional<int> MostLoaded(double now) const;
  bool ShouldMove(int worker, int to, double now) const;
  Order Serve(int worker, double now);
  void EndIdleness(int worker, double now);
  void RefuseAll(int name, Group& group, std::vector<Order>& orders);

  PhonebookOptions options_;
  std::map<int, Group> groups_;
  std::set<int> with_queues_;  // At least those groups.
  std::map<int, Worker> workers_;
  std::map<int, double> ready_since_;
  std::multiset<int> high_clients_;
  std::optional<int> moving_;
  std::vector<WorkerMove> moves_;
  std::uint64_t arrivals_ = 0;
  bool may_move_ = true;
  bool shut_down_ = false;
};

}  // namespace copse::internal
