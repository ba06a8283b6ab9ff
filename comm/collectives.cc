#include "copse/comm/collectives.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string>

#include "copse/comm/internal/failure.h"
#include "copse/comm/internal/mailbox.h"
#include "copse/comm/internal/runtime.h"

namespace copse {
namespace {

constexpr std::size_t kMostQuoted = 120;

// The text, or if it is long the part of it about a place.
std::string Excerpt(std::string_view text, std::size_t place) {
  const std::size_t begin =
      text.size() <= kMostQuoted ? 0 : place - std::min(place, kMostQuoted / 2);
  return fmt::format("{}{}{}", begin > 0 ? "..." : "",
                     text.substr(begin, kMostQuoted),
                     begin + kMostQuoted < text.size() ? "..." : "");
}

}  // namespace

bool internal::SkipsAllReduce(const Context& context) {
  return context.mailbox().SkipsAllReduce();
}

// A last byte says whether all lengths so far were equal, so that a mismatch
// reaches every rank that waits for the result.
internal::Bytes internal::FoldOverRanks(const Context& context, Bytes mine,
                                        const Combine& combine, bool for_all,
                                        const WhileWaiting& meanwhile,
                                        const Collective& collective) {
  const auto checked = [&](Bytes& lower, const Bytes& upper) {
    const bool fits =
        lower.size() == upper.size() && lower.back() == upper.back();
    const bool fitted = PopTrailer<bool>(lower);
    if (fits) combine(lower, upper);
    Append(lower, fits && fitted);
  };
  Append(mine, true);
  context.mailbox().Meanwhile(meanwhile, [&] {
    mine = for_all ? AllReduceBytes(context.mailbox(), std::move(mine), checked,
                                    collective)
                   : ReduceBytes(context.mailbox(), std::move(mine), checked,
                                 collective);
  });
  if (mine.empty() || PopTrailer<bool>(mine)) return mine;
  throw InputError(
      "a reduction was given different lengths on different ranks");
}

void internal::RequireSameShape(const Context& context, std::string_view call,
                                std::int64_t rows, std::int64_t columns) {
  RequireSame(context, call, fmt::format("{} x {} values", rows, columns));
}

std::array<std::int64_t, 2> internal::StackedShape(const Context& context,
                                                   std::int64_t rows,
                                                   std::int64_t columns,
                                                   CallSite site) {
  using Shape = std::array<std::int64_t, 2>;
  constexpr std::int64_t kUnlike = -1;
  const auto stack = [](const Shape& upper, const Shape& lower) -> Shape {
    if (upper[0] == 0 || lower[0] == 0) return lower[0] == 0 ? upper : lower;
    return {upper[0] + lower[0], upper[1] == lower[1] ? upper[1] : kUnlike};
  };
  const Shape all = AllReduce(context, Shape{rows, columns}, stack, {}, site);
  if (all[1] != kUnlike) return all;
  throw InputError(
      "the rows to gather have different numbers of columns on different "
      "ranks");
}

void Barrier(const Context& context, const WhileWaiting& meanwhile,
             internal::CallSite site) {
  context.mailbox().Meanwhile(meanwhile, [&] {
    internal::AllReduceBytes(context.mailbox(), {}, internal::Concatenate,
                             {"barrier", "Barrier", site});
  });
}

void Together(const Context& context, const std::function<void()>& step,
              internal::CallSite site) {
  const internal::Runtime::Call call(context.runtime());
  internal::Bytes failure = internal::FailureOf(step);
  if (internal::SkipsAllReduce(context))
    return internal::ThrowIfFailure(failure);
  internal::Collective collective("the check for errors", "Together", site);
  // Should the others be elsewhere, this is the only word of the failure.
  if (!failure.empty()) {
    collective.place += fmt::format(" with the error '{}'",
                                    Excerpt(internal::MessageOf(failure), 0));
  }
  internal::ThrowIfFailure(internal::AllReduceBytes(
      context.mailbox(), std::move(failure), internal::KeepFirst, collective));
}

void RequireSame(const Context& context, std::string_view call,
                 std::string_view parameters) {
  if (internal::SkipsAllReduce(context)) return;
  struct Agreement {
    std::size_t hash;  // Of the lowest rank's text.
    std::int64_t rank;
    std::int64_t differing;  // A rank with another text, or 0.
  };
  const auto compare = [](internal::Bytes& lower,
                          const internal::Bytes& upper) {
    Agreement& low = internal::View<Agreement>(lower)[0];
    const Agreement& high = internal::View<Agreement>(upper)[0];
    if (low.differing > 0) return;
    low.differing = low.hash != high.hash ? high.rank : high.differing;
  };
  const internal::Runtime::Call in_call(context.runtime());
  const internal::Bytes found = internal::AllReduceBytes(
      context.mailbox(),
      internal::Pack(Agreement{std::hash<std::string_view>()(parameters),
                               context.rank(), 0}),
      compare, call);
  const auto other =
      static_cast<int>(internal::View<Agreement>(found)[0].differing);
  if (other == 0) return;

  const auto text_of = [&](int rank) {
    const auto text = Broadcast(
        context, std::vector(parameters.begin(), parameters.end()), rank);
    return std::string(text.begin(), text.end());
  };
  const std::string first = text_of(0);
  const std::string second = text_of(other);
  const std::size_t place =
      std::ranges::mismatch(first, second).in1 - first.begin();
  throw InputError(fmt::format(
      "{} was given different parameters on different ranks: rank 0 has {}, "
      "but rank {} has {}",
      call, Excerpt(first, place), other, Excerpt(second, place)));
}

std::vector<std::int64_t> ShareOffsets(const Context& context,
                                       std::int64_t count) {
  std::vector<std::int64_t> offsets = AllGather(context, std::vector{count});
  offsets.insert(offsets.begin(), 0);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

}  // namespace copse
