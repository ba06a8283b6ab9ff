#include "copse/comm/clique_reducer.h"

#include <algorithm>
#include <map>
#include <thread>

#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

constexpr int kKeys = 60;

// Which ranks hold a key is known to all, from the seed.
struct Overlap {
  Overlap(int seed, const Context& context) : seed(seed) {
    for (int i = 0; i < kKeys; ++i) {
      const int key = (i * 7 + context.rank()) % kKeys;
      if (Holds(context.rank(), key)) keys.push_back(key);
    }
  }

  bool Holds(int rank, std::int64_t key) const {
    return Draw(seed, rank * kKeys + static_cast<int>(key), 0, 9) < seed % 11;
  }

  int seed;
  std::vector<std::int64_t> keys;
};

template <class Operation>
void ExpectAsAllReduce(int seed, Operation operation, int identity) {
  const Overlap overlap(seed, World());
  const int width = 1 + seed % 3;
  CliqueReducer reducer(World(), overlap.keys);
  for (const bool blocking : {true, false}) {
    std::vector<int> field;
    std::vector<int> dense(std::size_t{kKeys} * width, identity);
    for (const std::int64_t key : overlap.keys) {
      for (int i = 0; i < width; ++i) {
        field.push_back(Draw(seed + World().rank(),
                             static_cast<int>(key) * 5 + i, -99, 99));
        dense[key * width + i] = field.back();
      }
    }
    if (blocking) {
      reducer.Reduce(field, width, operation);
      dense = AllReduce(World(), dense, operation);
    } else {
      reducer.Start(field, width, operation);
      dense = AllReduce(World(), dense, operation);
      while (seed % 2 == 0 && !reducer.Test()) std::this_thread::yield();
      reducer.Finish();
    }
    for (std::size_t at = 0; at < field.size(); ++at) {
      EXPECT_EQ(field[at], dense[overlap.keys[at / width] * width + at % width])
          << seed;
    }
  }
}

TEST(CliqueReducer, EqualsAnAllReduceInBothForms) {
  for (int seed = 0; seed < 33; ++seed) {
    ExpectAsAllReduce(seed, std::plus<>(), 0);
    ExpectAsAllReduce(
        seed, [](int a, int b) { return std::min(a, b); }, 1000);
  }
}

TEST(CliqueReducer, HasOneCliqueAndCommunicatorForEachSetOfSharers) {
  const Overlap overlap(5, World());
  std::map<std::vector<int>, std::vector<std::int64_t>> expected;
  for (int key = 0; key < kKeys; ++key) {
    std::vector<int> ranks;
    for (int rank = 0; rank < World().size(); ++rank) {
      if (overlap.Holds(rank, key)) ranks.push_back(rank);
    }
    if (ranks.size() > 1 && overlap.Holds(World().rank(), key)) {
      expected[ranks].push_back(std::ranges::find(overlap.keys, key) -
                                overlap.keys.begin());
    }
  }
  CliqueReducer reducer(World(), overlap.keys);
  const std::vector<MPI_Comm> communicators = reducer.Communicators();
  ASSERT_EQ(reducer.cliques().size(), expected.size());
  int clique = 0;
  for (const auto& [ranks, places] : expected) {
    EXPECT_EQ(reducer.cliques()[clique].ranks, ranks);
    EXPECT_EQ(reducer.cliques()[clique].places, places);
    const int rank = World().rank();
    std::vector<int> gathered(ranks.size());
    MPI_Allgather(&rank, 1, MPI_INT, gathered.data(), 1, MPI_INT,
                  communicators[clique++]);
    EXPECT_EQ(gathered, ranks);
  }
}

TEST(CliqueReducer, NamesWorldRanksOnASubCommunicator) {
  const int size = World().size();
  MPI_Comm reversed = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -World().rank(), &reversed);
  {
    const Context context(reversed);
    const CliqueReducer reducer(context,
                                std::vector<std::int64_t>{context.rank() / 2});
    if (const int low = context.rank() / 2 * 2; low + 1 < size) {
      EXPECT_THAT(reducer.WorldRanks(0),
                  testing::ElementsAre(size - 1 - low, size - 2 - low));
    } else {
      EXPECT_TRUE(reducer.cliques().empty());
    }
  }
  MPI_Comm_free(&reversed);
}

TEST(CliqueReducer, StartReturnsBeforeTheOthersHaveStarted) {
  CliqueReducer reducer(World(), std::vector<std::int64_t>{1});
  std::vector<double> field(1 << 18, 1);
  // Each rank starts only when the one above has come back from its own start.
  for (int turn = World().size() - 1; turn >= 0; --turn) {
    if (turn == World().rank()) reducer.Start(field, 1 << 18);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  reducer.Finish();
  EXPECT_EQ(field.back(), World().size());
}

TEST(CliqueReducer, MisuseIsAnErrorAndLeavesItUsable) {
  CliqueReducer reducer(World(), std::vector<std::int64_t>{-4, 9});
  const auto says = [](const char* text) {
    return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
  };
  EXPECT_THAT([&] { reducer.Finish(); }, says("no Start"));
  EXPECT_THAT([&] { reducer.Test(); }, says("no Start"));
  std::vector<int> wrong(World().rank() == World().size() - 1 ? 3 : 2);
  EXPECT_THAT([&] { reducer.Reduce(wrong); }, Refuses("wrong size"));
  std::vector<int> field = {1, 2};
  reducer.Start(field);
  EXPECT_THAT([&] { reducer.Start(field); }, says("twice"));
  reducer.Finish();
  EXPECT_THAT(field, testing::ElementsAre(World().size(), 2 * World().size()));
  EXPECT_THAT(
      [] {
        CliqueReducer(World(), std::vector<std::int64_t>{3, 3});
      },
      Refuses("key 3 twice"));
}

}  // namespace
}  // namespace copse::test
