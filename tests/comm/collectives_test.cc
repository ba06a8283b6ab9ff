#include <numeric>

#include "copse/comm/internal/mpi_transport.h"
#include "copse/comm/internal/runtime.h"
#include "copse/comm/internal/tags.h"
#include "copse/comm/internal/thread_ranks.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Collectives, AllReduceFoldsPlaceByPlace) {
  const int size = World().size();
  EXPECT_THAT(AllReduce(World(), std::vector{1, World().rank()}),
              ElementsAre(size, size * (size - 1) / 2));
  EXPECT_EQ(AllReduce(World(), World().rank(),
                      [](int /*lower*/, int upper) { return upper; }),
            size - 1);
}

TEST(Collectives, GatherKeepsTheOrderOfRanks) {
  std::vector<int> all;
  for (int rank = 0; rank < World().size(); ++rank)
    all.insert(all.end(), rank, rank);
  const std::vector<int> mine(World().rank(), World().rank());
  EXPECT_EQ(AllGather(World(), mine), all);
  EXPECT_EQ(Gather(World(), mine),
            World().rank() == 0 ? all : std::vector<int>());
}

TEST(Collectives, BroadcastFromEveryRoot) {
  for (int root = 0; root < World().size(); ++root) {
    EXPECT_THAT(Broadcast(World(), std::vector{World().rank(), 7}, root),
                ElementsAre(root, 7));
  }
}

TEST(Collectives, TakeOneValue) {
  const int rank = World().rank();
  const int size = World().size();
  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  EXPECT_EQ(Broadcast(World(), rank + 0.5, size - 1), size - 0.5);
  EXPECT_EQ(AllGather(World(), rank), ranks);
  EXPECT_THAT(AllGather<int>(World(), {}), ElementsAre());
  EXPECT_THAT(Broadcast<int>(World(), {rank}), ElementsAre(0));
  EXPECT_EQ(Gather(World(), rank), rank == 0 ? ranks : std::vector<int>());
  EXPECT_EQ(Reduce(World(), 2),
            rank == 0 ? std::optional(2 * size) : std::nullopt);
}

TEST(Collectives, FoldEigenObjectsAndExpressions) {
  const int size = World().size();
  const Eigen::MatrixXd table{{1, 2, 3}, {4, 5, 6}};
  EXPECT_EQ(AllReduce(World(), table), size * table);
  EXPECT_EQ(AllReduce(World(), table.colwise().sum()),
            size * Eigen::RowVector3d(5, 7, 9));
  const auto larger = [](int a, int b) { return std::max(a, b); };
  EXPECT_EQ(AllReduce(World(), Eigen::Array2i(World().rank(), -World().rank()),
                      larger)
                .matrix(),
            Eigen::Vector2i(size - 1, 0));
  EXPECT_EQ(Reduce(World(), table.col(1)),
            World().rank() == 0
                ? std::optional<Eigen::VectorXd>(size * table.col(1))
                : std::nullopt);
  if (size == 1) return;
  const Eigen::MatrixXd turned =
      World().rank() == 0 ? table : Eigen::MatrixXd(table.transpose());
  EXPECT_THAT([&] { AllReduce(World(), turned); }, Refuses("2 x 3 values"));
  EXPECT_THAT([&] { Reduce(World(), turned); }, Refuses("2 x 3 values"));
}

TEST(Collectives, StackAndBroadcastEigenRows) {
  Eigen::MatrixXd all(9, 2);
  std::iota(all.data(), all.data() + all.size(), 0);
  // A rank with no rows need not know the number of columns.
  const Eigen::MatrixXd share = ShareOf(World(), all);
  const Eigen::MatrixXd mine = share.rows() > 0 ? share : Eigen::MatrixXd();
  EXPECT_EQ(AllGather(World(), mine), all);
  EXPECT_EQ(AllGather(World(), share.col(1)), all.col(1));
  EXPECT_EQ(AllGather(World(), all.row(3)),
            all.row(3).replicate(World().size(), 1));
  EXPECT_EQ(Gather(World(), mine), all.topRows(World().rank() == 0 ? 9 : 0));
  EXPECT_EQ(Broadcast(World(), World().rank() == 0 ? all : Eigen::MatrixXd()),
            all);
  if (World().size() == 1) return;
  EXPECT_THAT(
      [&] { AllGather(World(), Eigen::MatrixXd::Zero(1, World().rank() + 1)); },
      Refuses("different numbers of columns"));
}

TEST(Collectives, ExchangeCarriesMessagesPastTheChunkCap) {
  const Context context(
      internal::MakeMpiTransport(MPI_COMM_WORLD, /*chunk_bytes=*/1000),
      {.threads = 1});
  const auto message = [](int from, int to) {
    std::vector<int> values((from + to) % 3 == 0 ? 250 : 5000 + from);
    std::iota(values.begin(), values.end(), 100 * from + to);
    return values;
  };
  std::map<int, std::vector<int>> outgoing;
  std::map<int, std::vector<int>> expected;
  for (int other = 0; other < context.size(); ++other) {
    outgoing[other] = message(context.rank(), other);
    expected[other] = message(other, context.rank());
  }
  for (int round = 0; round < 3; ++round)
    EXPECT_EQ(Exchange(context, outgoing), expected);
}

TEST(Collectives, ExchangeGoesByRelaysOnlyFromRanksWithManyPeers) {
  if (World().size() > 1) return;
  // Odd ranks send to all, and even ones to the next alone.
  const auto sends = [](int from, int to) {
    return from % 2 == 1 || to == from + 1;
  };
  const auto message = [](int from, int to) {
    return std::vector<char>((from + to) % 5, static_cast<char>(from * 7 + to));
  };
  internal::RunThreadRanks(
      {.ranks = 46, .context = {1}}, [&](const Context& context) {
        std::map<int, internal::Bytes> outgoing;
        std::vector<std::pair<int, std::vector<char>>> expected;
        for (int other = 0; other < context.size(); ++other) {
          if (sends(context.rank(), other))
            outgoing[other] =
                internal::PackArray(message(context.rank(), other));
          if (sends(other, context.rank()))
            expected.emplace_back(other, message(other, context.rank()));
        }
        const std::int64_t before = context.runtime().traffic().messages;
        decltype(expected) received;
        for (const internal::Message& sent : internal::ExchangeBytes(
                 context.mailbox(), std::move(outgoing), "a test", 4)) {
          received.emplace_back(sent.source,
                                internal::ToVector<char>(sent.bytes));
        }
        EXPECT_EQ(received, expected);
        // Twice six levels of notices, 6 other groups, and twice 6 in its own.
        EXPECT_LE(context.runtime().traffic().messages - before, 30);
      });
}

TEST(Collectives, AnErrorOnOneRankIsThrownOnAll) {
  const auto fail_last = [] {
    if (World().rank() == World().size() - 1)
      throw InputError("the last rank's");
  };
  EXPECT_THAT([&] { Together(World(), fail_last); },
              Refuses("the last rank's"));
  const auto fail_all = [] {
    throw std::out_of_range(std::to_string(World().rank()));
  };
  EXPECT_THAT([&] { Together(World(), fail_all); },
              ThrowsMessage<Error>(testing::StrEq("0")));
}

TEST(Collectives, ARankThatDoesNotExistIsRefusedOnAllRanks) {
  const int size = World().size();
  EXPECT_THAT([&] { Broadcast(World(), std::vector{1}, size); },
              Refuses("there is no rank"));
  std::map<int, std::vector<int>> outgoing = {{0, {1}}};
  if (World().rank() == size - 1) outgoing[size] = {2};
  EXPECT_THAT([&] { Exchange(World(), outgoing); }, Refuses("not among"));
  EXPECT_EQ(AllReduce(World(), 1), size);
}

TEST(Collectives, TooMuchMemoryIsRefusedWithItsSize) {
  EXPECT_THAT([] { RequireMemory(World(), 0x1p50, "the table"); },
              Refuses("the table would take 1048576.0 GiB"));
}

TEST(Collectives, RanksMayMakeOneCallFromDifferentLines) {
  if (World().rank() == 0) {
    Broadcast(World(), std::vector{7});
    AllReduce(World(), 1, [](int a, int b) { return std::max(a, b); });
  } else {
    EXPECT_THAT(Broadcast(World(), std::vector<int>()), ElementsAre(7));
    EXPECT_EQ(AllReduce(World(), 0, [](int a, int b) { return a | b; }), 1);
  }
}

TEST(Collectives, ParametersThatDifferAreRefusedOnAllRanks) {
  RequireSame(World(), "Smooth", "width = 1");
  for (int odd = 1; odd < World().size(); ++odd) {
    const std::string text =
        std::string(500, 'x') + (World().rank() == odd ? "k = 2" : "k = 1");
    EXPECT_THAT(
        [&] { RequireSame(World(), "Smooth", text); },
        ThrowsMessage<InputError>(testing::MatchesRegex(
            "Smooth was given .*: rank 0 has \\.\\.\\.x+k = 1, but rank " +
            std::to_string(odd) + " has \\.\\.\\.x+k = 2")));
  }
}

TEST(Tags, AreReusedAfterReleaseAndRunOutWithAMessage) {
  internal::Tags tags(5, 6);
  EXPECT_EQ(tags.Reserve("a"), 5);
  EXPECT_EQ(tags.Reserve("b"), 6);
  EXPECT_THAT([&] { tags.Reserve("b"); },
              ThrowsMessage<Error>(HasSubstr("already reserved")));
  EXPECT_THAT([&] { tags.Reserve("c"); },
              ThrowsMessage<Error>(HasSubstr("no tag is left for 'c'")));
  tags.Release(5);
  EXPECT_EQ(tags.Reserve("c"), 5);
  EXPECT_EQ(tags.Describe(5), "tag 'c'");
}

}  // namespace
}  // namespace copse::test
