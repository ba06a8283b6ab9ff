#include <chrono>
#include <thread>

#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/rpc.h"
#include "copse/comm/internal/runtime.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using internal::Bytes;
using internal::Pack;
using internal::Reader;

// Each rank asks every rank for the product of their numbers.
void ExpectProducts(const Context& context,
                    const std::function<void()>& before_open,
                    const std::function<void()>& while_open) {
  const internal::Runtime::Call call(context.runtime());
  internal::RpcSession session(context.rpc(), context.mailbox());
  const int times = session.Define([&](int caller, const Bytes& request) {
    EXPECT_EQ(Reader(request).Read<int>(), caller + 2);
    return Pack((caller + 2) * context.rank());
  });
  before_open();
  session.Open();
  while_open();
  for (int rank = 0; rank < context.size(); ++rank) {
    const auto reply =
        session.CallAndWait(rank, times, Pack(context.rank() + 2), "a product");
    EXPECT_EQ(reply ? Reader(*reply).Read<int>() : -1,
              (context.rank() + 2) * rank);
  }
  session.Close();
}

TEST(Rpc, AnEarlyRequestWaitsForItsPass) {
  const auto dawdle = [] {
    if (World().rank() == 0)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  };
  ExpectProducts(World(), dawdle, [] {});
}

TEST(Rpc, ARankAnswersWhileItsOwnThreadIsBusy) {
  const Context& context = World();
  const internal::Runtime::Call call(context.runtime());
  internal::RpcSession session(context.rpc(), context.mailbox());
  std::atomic<int> served = 0;
  const int count = session.Define(
      [&](int /*caller*/, const Bytes& /*request*/) { return Pack(++served); });
  session.Open();
  EXPECT_TRUE(session.CallAndWait(0, count, {}, "a count"));
  // Makes no call into Copse, so only the service thread can end this.
  while (context.rank() == 0 && served < context.size())
    std::this_thread::yield();
  session.Close();
  EXPECT_EQ(served, context.rank() == 0 ? context.size() : 0);
}

TEST(Rpc, ARequestForAnEndedPassIsToldSo) {
  const internal::Runtime::Call call(World().runtime());
  ExpectProducts(
      World(), [] {}, [] {});
  const internal::PassId ended{.pass = World().mailbox().passes()};
  Barrier(World());
  std::atomic<int> answer = 0;
  World().rpc().Call(
      0, ended, 0, World().rank(), {},
      [&](const std::optional<Bytes>& reply) { answer = reply ? 1 : -1; });
  World().runtime().Wait({"a refusal"}, [&] { return answer != 0; });
  Barrier(World());
  EXPECT_EQ(answer, -1);
}

}  // namespace
}  // namespace copse::test
