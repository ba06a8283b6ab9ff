#include <gmock/gmock.h>

#include "copse/scheduler/internal/centroid_queue.h"
#include "copse/scheduler/internal/simple_queue.h"
#include "copse/scheduler/internal/work_seeker.h"

namespace copse::internal {
namespace {

using Mark = OverflowMarks::Mark;

// Rank r has the stretch from r to r + 1.
DomainMap RanksInARow(int ranks, bool periodic = false) {
  DomainMap map{ranks, {1000, ranks}, {1, {}}, {}};
  if (periodic) map.geometry.periods = {1.0 * ranks};
  for (int rank = 0; rank < ranks; ++rank) {
    for (const RankRange range : PathTo(rank, ranks)) {
      map.boxes[range] = {{1.0 * range.begin}, {1.0 * range.end}};
    }
  }
  return map;
}

int NodeGiven(WorkQueue& queue, int rank, double position) {
  const WorkReply reply = queue.GetWork({rank, {position}});
  return reply.grain ? reply.grain->node : -1;
}

TEST(CentroidQueue, GivesItsRankTheMiddleFirstAndAThiefTheNearest) {
  std::vector<Grain> grains;
  grains.reserve(7);
  for (int node = 0; node < 7; ++node)
    grains.push_back({0, node, 10, {1.0 * node}});
  CentroidQueue queue(0, grains, {3.1}, {1, {}});
  EXPECT_EQ(NodeGiven(queue, 0, 0), 3);
  EXPECT_EQ(NodeGiven(queue, 0, 0), 4);
  EXPECT_EQ(NodeGiven(queue, 1, 20), 6);
  EXPECT_EQ(NodeGiven(queue, 1, 3.4), 2);
  EXPECT_EQ(NodeGiven(queue, 2, -5), 0);
  EXPECT_EQ(NodeGiven(queue, 0, 0), 5);
  EXPECT_EQ(NodeGiven(queue, 0, 0), 1);
  EXPECT_EQ(queue.GetWork({1, {0}}).exhausted, (RankRange{0, 1}));
}

TEST(SimpleQueue, GivesTheLargestFirstToAnyone) {
  SimpleQueue queue({{0, 0, 5}, {1, 1, 50}, {2, 2, 20}}, 3);
  EXPECT_EQ(NodeGiven(queue, 0, 0), 1);
  EXPECT_EQ(NodeGiven(queue, 1, 0), 2);
  EXPECT_EQ(NodeGiven(queue, 2, 0), 0);
  EXPECT_EQ(queue.GetWork({0, {0}}).exhausted, (RankRange{0, 3}));
}

TEST(OverflowMarks, LeadToTheNearestUnfinishedDomain) {
  const DomainMap map = RanksInARow(7);
  OverflowMarks marks(map, 0);
  std::vector<int> order;
  while (const auto rank = marks.Nearest({4.7})) {
    order.push_back(*rank);
    marks.MarkExhausted({*rank, *rank + 1});
    EXPECT_EQ(marks.MarkOf({0, 7}),
              order.size() < 7 ? Mark::kSome : Mark::kAll);
  }
  EXPECT_THAT(order, testing::ElementsAre(4, 5, 3, 6, 2, 1, 0));
}

TEST(OverflowMarks, ReachAcrossAPeriodicEdge) {
  const DomainMap map = RanksInARow(8, /*periodic=*/true);
  OverflowMarks marks(map, 0);
  marks.MarkExhausted({0, 1});
  EXPECT_EQ(marks.Nearest({0.2}), 7);
}

TEST(WorkSeeker, AsksNearTheMeanOfWhatItTook) {
  const DomainMap map = RanksInARow(8);
  WorkSeeker seeker(Scheduler::kCentroid, 3, map);
  EXPECT_EQ(seeker.NextQueue(), 3);
  seeker.Took({3, 0, 1, {3.1}});
  seeker.Took({3, 1, 1, {3.3}});
  EXPECT_DOUBLE_EQ(seeker.request().place[0], 3.2);
  seeker.Learn({3, 4});
  EXPECT_EQ(seeker.NextQueue(), 2);
  seeker.Learn({0, 4});  // One refusal rules out four ranks.
  EXPECT_EQ(seeker.NextQueue(), 4);
  EXPECT_EQ(seeker.exhausted(), (RankRange{0, 4}));
}

TEST(WorkSeeker, TellsTheFirstRankOfANodeOnceItsHalfIsExhausted) {
  const DomainMap map = RanksInARow(8);
  WorkSeeker seeker(Scheduler::kCentroid, 4, map);
  EXPECT_FALSE(seeker.Learn({4, 6}));
  const auto notice = seeker.Learn({6, 8}).value_or(WorkSeeker::Notice{-1, {}});
  EXPECT_EQ(notice.to, 0);
  EXPECT_EQ(notice.exhausted, (RankRange{4, 8}));
  EXPECT_FALSE(seeker.Learn({0, 1}));
}

TEST(WorkSeeker, NeverOverflowsWhenStatic) {
  const DomainMap map = RanksInARow(4);
  WorkSeeker seeker(Scheduler::kStatic, 1, map);
  seeker.Learn({1, 2});
  EXPECT_EQ(seeker.NextQueue(), std::nullopt);
}

}  // namespace
}  // namespace copse::internal
