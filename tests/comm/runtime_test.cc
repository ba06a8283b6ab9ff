#include <chrono>
#include <list>
#include <thread>

#include "copse/comm/channel.h"
#include "copse/comm/internal/thread_ranks.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(Channel, KeepsEachTagsMessagesApartAndInOrder) {
  const auto exchange = [](const Context& context) {
    const int next = (context.rank() + 1) % context.size();
    const int before = (context.rank() + context.size() - 1) % context.size();
    for (int round = 0; round < 3; ++round) {
      Channel evens(context, "evens");
      Channel odds(context, "odds");
      EXPECT_NE(evens.tag(), odds.tag());
      for (int i = 0; i < 20; ++i)
        (i % 2 == 0 ? evens : odds).Send(next, std::vector{round, i});
      for (int i = 1; i < 20; i += 2)
        EXPECT_THAT(odds.Receive<int>(before), ElementsAre(round, i));
      for (int i = 0; i < 20; i += 2)
        EXPECT_THAT(evens.Receive<int>(before), ElementsAre(round, i));
    }
    context.CheckAllReceived();
  };
  exchange(World());
  if (World().rank() == 0)
    internal::RunThreadRanks({.ranks = 3, .max_delay = 1e-3}, exchange);
}

TEST(Channel, TagsRunOutWithAMessageAndComeBack) {
  internal::RunThreadRanks({.max_tag = 9}, [](const Context& context) {
    std::list<Channel> channels;
    const auto reserve_all = [&] {
      for (int i = 0; i < 10; ++i)
        channels.emplace_back(context, std::to_string(i));
    };
    EXPECT_THAT(reserve_all,
                ThrowsMessage<Error>(HasSubstr("all up to 9 are reserved")));
    EXPECT_THAT([&] { Channel(context, "0"); },
                ThrowsMessage<Error>(HasSubstr("already")));
    channels.pop_back();
    EXPECT_EQ(Channel(context, "last").tag(), 9);
  });
}

TEST(Channel, AMessageLeftOverIsFoundOnAllRanks) {
  Channel halo(World(), "halo");
  const int last = World().size() - 1;
  if (World().rank() == 0) halo.Send(last, std::vector{1.0});
  EXPECT_THAT([] { World().CheckAllReceived(); },
              ThrowsMessage<Error>(HasSubstr("1 from rank 0 on tag 'halo'")));
  if (World().rank() == last) {
    EXPECT_THAT(World().Status(), HasSubstr("1 from rank 0 on tag 'halo'"));
    halo.Receive<double>(0);
  }
  World().CheckAllReceived();
}

TEST(Collectives, CallTheCallersFunctionWhileTheyWait) {
  const Context& context = World();
  if (context.size() == 1) GTEST_SKIP() << "one rank never waits";
  const std::vector<std::function<void(const WhileWaiting&)>> operations = {
      [&](const auto& task) { Barrier(context, task); },
      [&](const auto& task) {
        EXPECT_EQ(AllReduce(context, 1, std::plus<>(), task), context.size());
      },
      [&](const auto& task) {
        EXPECT_EQ(Reduce(context, std::vector{1}, std::plus<>(), task),
                  std::vector(context.rank() == 0 ? 1 : 0, context.size()));
      }};
  for (const auto& operation : operations) {
    Barrier(context);
    if (context.rank() == 1)
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
    int calls = 0;
    operation([&] { ++calls; });
    EXPECT_TRUE(calls > 1 || context.rank() > 0);
  }
}

TEST(Collectives, FinishBeforeTheCallersErrorIsThrown) {
  Barrier(World());
  if (World().rank() == 1)
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  bool has_thrown = false;
  try {
    Barrier(World(), [] { throw std::runtime_error("mine"); });
  } catch (const std::runtime_error&) {
    has_thrown = true;
  }
  EXPECT_EQ(AllReduce(World(), has_thrown ? 1 : 0) > 0, World().size() > 1);
}

TEST(Collectives, LengthsThatDifferAreAnErrorOnAllRanks) {
  if (World().size() == 1) GTEST_SKIP() << "one rank has one length";
  const std::vector<int> values(World().rank() == World().size() - 1 ? 3 : 2);
  EXPECT_THAT([&] { AllReduce(World(), values); },
              Refuses("different lengths"));
}

}  // namespace
}  // namespace copse::test
