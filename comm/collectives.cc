#include "copse/comm/collectives.h"

#include <fmt/format.h>

#include <exception>
#include <new>
#include <numeric>
#include <string>

#include "copse/comm/internal/failure.h"
#include "copse/comm/internal/rank_state.h"

namespace copse {

// A last byte says whether all lengths so far were equal, so that a mismatch
// reaches every rank that waits for the result.
internal::Bytes internal::FoldOverRanks(const Context& context, Bytes mine,
                                        const Combine& combine, bool for_all,
                                        const WhileWaiting& meanwhile) {
  const auto checked = [&](Bytes& lower, const Bytes& upper) {
    const bool fits =
        lower.size() == upper.size() && lower.back() == upper.back();
    const bool fitted = PopTrailer<bool>(lower);
    if (fits) combine(lower, upper);
    Append(lower, fits && fitted);
  };
  Append(mine, true);
  context.state().mailbox.Meanwhile(meanwhile, [&] {
    mine = for_all ? AllReduceBytes(context.state(), std::move(mine), checked,
                                    "all-reduce")
                   : ReduceBytes(context.state(), std::move(mine), checked,
                                 "reduce");
  });
  if (mine.empty() || PopTrailer<bool>(mine)) return mine;
  throw InputError(
      "a reduction was given different lengths on different ranks");
}

void Barrier(const Context& context, const WhileWaiting& meanwhile) {
  context.state().mailbox.Meanwhile(meanwhile, [&] {
    internal::AllReduceBytes(context.state(), {}, internal::Concatenate,
                             "barrier");
  });
}

void Together(const Context& context, const std::function<void()>& step) {
  const internal::Runtime::Call call(context.state().runtime);
  const internal::Bytes failure = internal::AllReduceBytes(
      context.state(), internal::FailureOf(step),
      [](internal::Bytes& lower, const internal::Bytes& upper) {
        if (lower.empty()) lower = upper;
      },
      "the check for errors");
  internal::ThrowIfFailure(failure);
}

void RequireMemory(const Context& context, double bytes,
                   std::string_view what) {
  constexpr double kGib = 1 << 30;
  constexpr double kTrifle = 1 << 24;
  Together(context, [&] {
    if (bytes < kTrifle) return;
    const double available = static_cast<double>(
        internal::AvailableMemory(context.state().host.ranks));
    if (bytes <= available) return;
    throw InputError(fmt::format(
        "{} would take {:.1f} GiB on rank {}, which has {:.1f} GiB available",
        what, bytes / kGib, context.rank(), available / kGib));
  });
}

std::vector<std::int64_t> ShareOffsets(const Context& context,
                                       std::int64_t count) {
  std::vector<std::int64_t> offsets = AllGather(context, std::vector{count});
  offsets.insert(offsets.begin(), 0);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

}  // namespace copse
