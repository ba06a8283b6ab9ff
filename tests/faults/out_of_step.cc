// out_of_step NAME: a user's program in which rank 1 falls out of step with the
// others. The timeout is the usual, far longer than a test waits.

#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <functional>
#include <map>
#include <string>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/rpc.h"
#include "copse/comm/internal/runtime.h"
#include "copse/framework/batch.h"

namespace out_of_step {

using copse::Context;

void FailOnRankOne(const Context& context) {
  if (context.rank() == 1) throw std::runtime_error("the mesh is inside out");
}

void SkipASum(const Context& context) {
  try {
    FailOnRankOne(context);
    AllReduce(context, 1.0);
  } catch (const std::runtime_error&) {
    fmt::print("caught\n");
  }
}

void SkipASumThenCount(const Context& context) {
  SkipASum(context);
  fmt::print("count {}\n", AllReduce(context, std::int64_t{1}));
}

void SkipASumThenSum(const Context& context) {
  SkipASum(context);
  AllReduce(context, 2.0);
}

// Neither sends the other anything.
void WaitForEachOther(const Context& context) {
  if (context.rank() == 0) {
    Gather(context, std::vector{1});
  } else {
    Broadcast(context, std::vector{1});
  }
}

void NameTwoRoots(const Context& context) {
  Broadcast(context, std::vector{1}, context.rank() == 1 ? 1 : 0);
}

void ThrowBeforeABarrier(const Context& context) {
  FailOnRankOne(context);
  Barrier(context);
}

void ThrowWhileOthersAreBusy(const Context& context) {
  FailOnRankOne(context);
  sleep(100);
}

void ThrowWithAPhonebook(const Context& context) {
  const copse::Phonebook phonebook(context);
  ThrowBeforeABarrier(context);
}

void ThrowInAPass(const Context& context) {
  const copse::internal::Runtime::Call call(context.runtime());
  copse::internal::RpcSession session(context.rpc(), context.mailbox());
  session.Open();
  FailOnRankOne(context);
  session.Close();
}

void ThrowInAJob(const Context& context) {
  RunBatch(context, {{ThrowBeforeABarrier}});
}

// The program catches it, and goes on as if nothing had happened.
void ThrowAndLinger(const Context& /*outer*/) {
  try {
    ThrowBeforeABarrier(Context());
  } catch (const std::runtime_error& error) {
    fmt::print(stderr, "{}\n", error.what());
    sleep(100);
  }
}

// No call is missed, so no rank needs the one that threw.
void ThrowAfterTheLastCall(const Context& outer) {
  for (const int late_seconds : {0, 2}) {
    try {
      const Context context;
      FailOnRankOne(context);
      sleep(late_seconds);
    } catch (const std::runtime_error&) {
      fmt::print("caught\n");
    }
    MPI_Barrier(MPI_COMM_WORLD);
  }
  fmt::print("count {}\n", AllReduce(outer, 1));
}

// Rank 0 waits for the late rank 2 when rank 1 has long gone.
void ThrowOnAllWithOneLate(const Context& outer) {
  try {
    const Context context;
    if (context.rank() == 2) sleep(3);
    Gather(context, std::vector{1});
    throw std::runtime_error("all have it");
  } catch (const std::runtime_error&) {
    fmt::print("caught\n");
  }
  fmt::print("count {}\n", AllReduce(outer, 1));
}

}  // namespace out_of_step

int main(int argc, char** argv) try {
  namespace cases = out_of_step;
  const std::map<std::string, void (*)(const copse::Context&)> by_name = {
      {"skip-then-count", cases::SkipASumThenCount},
      {"skip-then-sum", cases::SkipASumThenSum},
      {"wait-for-each-other", cases::WaitForEachOther},
      {"two-roots", cases::NameTwoRoots},
      {"before-a-barrier", cases::ThrowBeforeABarrier},
      {"while-others-are-busy", cases::ThrowWhileOthersAreBusy},
      {"with-a-phonebook", cases::ThrowWithAPhonebook},
      {"in-a-pass", cases::ThrowInAPass},
      {"in-a-job", cases::ThrowInAJob},
      {"and-linger", cases::ThrowAndLinger},
      {"on-all-with-one-late", cases::ThrowOnAllWithOneLate},
      {"after-the-last-call", cases::ThrowAfterTheLastCall}};
  const copse::Context context({.threads = 1});
  by_name.at(argc == 2 ? argv[1] : "")(context);
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 3;
}
