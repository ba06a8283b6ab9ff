#include <chrono>
#include <thread>

#include "copse/comm/internal/rank_state.h"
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
  const internal::Runtime::Call call(context.state().runtime);
  internal::RpcSession session(context.state());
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
  const internal::Runtime::Call call(context.state().runtime);
  internal::RpcSession session(context.state());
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
  internal::RankState& state = World().state();
  const internal::Runtime::Call call(state.runtime);
  ExpectProducts(
      World(), [] {}, [] {});
  const internal::PassId ended{.pass = state.passes};
  Barrier(World());
  std::atomic<int> answer = 0;
  state.rpc.Call(
      0, ended, 0, World().rank(), {},
      [&](const std::optional<Bytes>& reply) { answer = reply ? 1 : -1; });
  state.runtime.Wait({"a refusal"}, [&] { return answer != 0; });
  Barrier(World());
  EXPECT_EQ(answer, -1);
}

}  // namespace
}  // namespace copse::test
