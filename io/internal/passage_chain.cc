#include "copse/io/internal/passage_chain.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "copse/comm/collectives.h"

namespace copse::internal {
namespace {

// How far one rank's passages lead from a place where its rows may start.
struct Leap {
  std::int64_t from;
  std::int64_t to;
};

constexpr std::size_t kLeapsPerRank = 2;  // As many as a table guesses starts.

}  // namespace

std::vector<Passage> ChainPassages(
    const Context& context, const EvenShares& bytes,
    std::map<std::int64_t, Passage> guesses,
    const std::function<Passage(std::int64_t first)>& read_from) {
  const auto follow = [&](std::int64_t at) {
    while (guesses.contains(at)) at = guesses[at].next;
    return at;
  };
  std::vector<Leap> leaps;
  for (const auto& [first, passage] : guesses) {
    if (leaps.size() < kLeapsPerRank)
      leaps.push_back({first, follow(passage.next)});
  }
  leaps = AllGather(context, leaps);

  std::optional<std::int64_t> my_first;
  for (std::int64_t at = 0; at < bytes.total;) {
    const bool is_mine = bytes.Start(context.rank()) <= at &&
                         at < bytes.Start(context.rank() + 1);
    if (is_mine && !my_first) my_first = at;
    const auto leap = std::ranges::lower_bound(leaps, at, {}, &Leap::from);
    if (leap != leaps.end() && leap->from == at) {
      at = leap->to;
      continue;
    }
    Together(context, [&] {
      if (is_mine && !guesses.contains(at)) guesses[at] = read_from(at);
    });
    at = AllReduce(context, is_mine ? follow(at) : 0);
  }

  std::vector<Passage> chain;
  for (std::int64_t at = my_first.value_or(bytes.total); guesses.contains(at);
       at = chain.back().next) {
    chain.push_back(std::move(guesses[at]));
  }
  return chain;
}

}  // namespace copse::internal
