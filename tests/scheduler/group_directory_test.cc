#include "copse/scheduler/internal/group_directory.h"

#include <algorithm>
#include <map>
#include <random>

#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using internal::GroupDirectory;
using Order = GroupDirectory::Order;
using testing::ElementsAre;

int NextClient(GroupDirectory& directory, double now) {
  directory.Ready(0, now);
  return directory.Decide(now).at(0).client;
}

TEST(GroupDirectory, HighRequestsGoFirstUntilALowOneHasAged) {
  GroupDirectory directory({.aging_seconds = 1});
  directory.Register(0, 0);
  directory.Request(10, 0, Priority::kLow, 0);
  directory.Request(11, 0, Priority::kLow, 0.5);
  for (const int client : {20, 21, 22})
    directory.Request(client, 0, Priority::kHigh, 0.6);
  std::vector<int> served;
  for (const double now : {0.7, 1.1, 1.2, 1.3, 1.4})
    served.push_back(NextClient(directory, now));
  EXPECT_THAT(served, ElementsAre(20, 10, 21, 22, 11));
}

TEST(GroupDirectory, TheLoadFollowsItsFormula) {
  GroupDirectory directory({.window_seconds = 1});
  for (const int worker : {0, 1, 2, 3}) directory.Register(worker, 0);
  EXPECT_EQ(directory.Load(0, 10), 1);
  directory.Ready(0, 9.5);
  directory.Request(1, 7, Priority::kHigh, 9);
  directory.Request(2, 7, Priority::kLow, 9);
  directory.Request(9, 0, Priority::kHigh, 9);
  directory.SetBacklog(0, 0, 5, Priority::kLow);
  EXPECT_DOUBLE_EQ(directory.Load(0, 10), 1 - 0.5 / 4 - 1.0 / 4 + 1.5 / 4);
}

// Two workers have a queue of 0.1, and so a load of 1.05 and a margin of 0.26.
bool MovesTo(int workers, int low_requests) {
  GroupDirectory directory({});
  for (int worker = 0; worker < 2 + workers; ++worker)
    directory.Register(worker, worker < 2 ? 0 : 1);
  directory.SetBacklog(0, 0, 1, Priority::kLow);
  directory.SetBacklog(2, 1, low_requests, Priority::kLow);
  directory.Ready(0, 0);
  return directory.Decide(0).at(0).kind == Order::Kind::kMove;
}

TEST(GroupDirectory, AWorkerMovesOnlyPastTheMargin) {
  EXPECT_FALSE(MovesTo(4, 12));
  EXPECT_TRUE(MovesTo(4, 13));
}

TEST(GroupDirectory, MovesWaitForTheLastToBeAcknowledgedAndCanBeStopped) {
  GroupDirectory directory({});
  for (const int worker : {0, 1, 2, 3}) directory.Register(worker, worker / 3);
  directory.Finish(0);
  directory.SetBacklog(3, 1, 50, Priority::kHigh);
  for (const int worker : {0, 1, 2}) directory.Ready(worker, 0);
  EXPECT_EQ(directory.Decide(0).size(), 1);
  EXPECT_TRUE(directory.Decide(1).empty());
  directory.Ready(0, 1);
  directory.Decide(1);
  EXPECT_THAT(directory.Workers(1), ElementsAre(0, 1, 3));
  directory.StopMoves();
  directory.Ready(1, 2);
  directory.Decide(2);
  EXPECT_THAT(directory.Workers(0), ElementsAre(2));
}

// Requests of both priorities come for a while, and workers take a random time
// over each. A group finishes some time after its last request was served.
class History {
 public:
  explicit History(int seed)
      : random_(seed), groups_(Draw(seed, 0, 1, 5)), open_(groups_) {
    for (int worker = 0; worker < groups_ + Draw(seed, 1, 0, 8); ++worker) {
      directory_.Register(worker, worker < groups_ ? worker : Below(groups_));
      back_at_[worker] = 0;
    }
  }

  std::size_t Run() {
    for (; finished_.size() < open_.size(); now_ += 0.01) {
      EXPECT_LT(now_, 100) << "no end";
      if (testing::Test::HasFailure()) return 0;
      Step();
    }
    directory_.ShutDown();
    for (const auto& [worker, time] : back_at_) directory_.Ready(worker, now_);
    EXPECT_EQ(directory_.Decide(now_).size(), back_at_.size());
    EXPECT_TRUE(waiting_.empty());
    return directory_.moves().size();
  }

 private:
  static constexpr double kBusySeconds = 5;
  struct Request {
    int group;
    Priority priority;
    double since;
  };

  int Below(int count) { return static_cast<int>(random_() % count); }

  void Step() {
    if (now_ < kBusySeconds && Below(3) > 0) {
      const Request request{std::min(Below(groups_), Below(groups_)),
                            static_cast<Priority>(Below(2)), now_};
      directory_.Request(next_client_, request.group, request.priority, now_);
      waiting_[next_client_++] = request;
      ++open_[request.group];
    }
    for (auto& [worker, time] : back_at_) {
      if (time > now_) continue;
      directory_.Ready(worker, now_);
      if (moving_ == worker) moving_ = Order::kNobody;
      time = kInfinity;
    }
    for (const Order& order : directory_.Decide(now_)) Obey(order);
    for (int group = 0; group < groups_; ++group) {
      if (finished_.contains(group)) continue;
      EXPECT_FALSE(directory_.Workers(group).empty());
      if (now_ < kBusySeconds || open_[group] > 0) continue;
      directory_.Finish(group);
      finished_.insert(group);
    }
  }

  void Obey(const Order& order) {
    ASSERT_EQ(back_at_.at(order.worker), kInfinity) << "it was not ready";
    back_at_[order.worker] = now_ + 0.01 * Below(10);
    if (order.kind == Order::Kind::kMove) {
      EXPECT_EQ(std::exchange(moving_, order.worker), Order::kNobody);
      const auto [last, is_first] = moved_at_.try_emplace(order.worker, now_);
      EXPECT_TRUE(is_first ||
                  finished_.contains(directory_.moves().back().from) ||
                  now_ - last->second >= PhonebookOptions().window_seconds);
      last->second = now_;
      return;
    }
    const auto served = waiting_.extract(order.client);
    ASSERT_TRUE(served);
    EXPECT_EQ(served.mapped().group, order.group);
    --open_[order.group];
    // Whom it overtakes is low, and has not aged.
    for (const auto& [client, other] : waiting_) {
      if (client > order.client || other.group != order.group) continue;
      EXPECT_TRUE(served.mapped().priority == Priority::kHigh &&
                  other.priority == Priority::kLow &&
                  now_ - other.since < PhonebookOptions().aging_seconds);
    }
  }

  std::mt19937 random_;
  int groups_;
  std::vector<int> open_;
  GroupDirectory directory_{{}};
  double now_ = 0;
  int next_client_ = 100;
  int moving_ = Order::kNobody;
  std::map<int, double> back_at_;
  std::map<int, double> moved_at_;
  std::map<int, Request> waiting_;
  std::set<int> finished_;
};

TEST(GroupDirectory, RandomHistoriesLoseNoRequestAndNoLastWorker) {
  std::size_t moves = 0;
  for (int seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    moves += History(seed).Run();
  }
  EXPECT_GT(moves, 300);
}

}  // namespace
}  // namespace copse::test
