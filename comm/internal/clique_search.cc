#include "copse/comm/internal/clique_search.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <utility>

#include "copse/base/internal/hash.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/exchange.h"

namespace copse::internal {
namespace {

using Numbers = std::vector<std::int64_t>;

// A set of ranks, as the begin and end of each run of them. Neighbours share
// most keys, so the set of a key that all ranks hold is short.
using RankRuns = Numbers;

template <class Visit>
void ForEachRankOf(const RankRuns& runs, Visit visit) {
  for (std::size_t run = 0; run < runs.size(); run += 2) {
    for (auto rank = runs[run]; rank < runs[run + 1]; ++rank) {
      visit(static_cast<int>(rank));
    }
  }
}

std::map<RankRuns, Numbers> KeysBySharers(const std::map<int, Numbers>& named) {
  std::vector<std::pair<std::int64_t, int>> holdings;
  for (const auto& [rank, keys] : named) {
    for (const std::int64_t key : keys) holdings.emplace_back(key, rank);
  }
  std::ranges::sort(holdings);
  std::map<RankRuns, Numbers> shared;
  RankRuns runs;
  for (std::size_t at = 0; at < holdings.size();) {
    const std::int64_t key = holdings[at].first;
    const std::size_t first = at;
    for (runs.clear(); at < holdings.size() && holdings[at].first == key;
         ++at) {
      const int rank = holdings[at].second;
      if (runs.empty() || runs.back() != rank) runs.insert(runs.end(), 2, rank);
      ++runs.back();
    }
    if (at - first > 1) shared[runs].push_back(key);
  }
  return shared;
}

}  // namespace

std::vector<Clique> FindCliques(const Context& context,
                                std::span<const std::int64_t> keys) {
  std::vector<std::pair<std::int64_t, std::int64_t>> place_of;
  std::map<int, Numbers> named;
  Together(context, [&] {
    for (const std::int64_t key : keys) {
      place_of.emplace_back(key, place_of.size());
      named[static_cast<int>(SplitMix(0, key) % context.size())].push_back(key);
    }
    std::ranges::sort(place_of);
    const auto twice = std::ranges::adjacent_find(
        place_of, {}, [](const auto& entry) { return entry.first; });
    if (twice != place_of.end()) {
      throw InputError(fmt::format("rank {} names the key {} twice",
                                   context.rank(), twice->first));
    }
  });

  std::map<int, Bytes> news;
  for (const auto& entry : KeysBySharers(Exchange(context, named))) {
    ForEachRankOf(entry.first, [&](int rank) {
      AppendSized(news[rank], entry.first);
      AppendSized(news[rank], entry.second);
    });
  }
  std::map<RankRuns, Numbers> mine;
  for (const Message& message : ExchangeBytes(
           context.mailbox(), std::move(news), "the search for cliques")) {
    for (Reader reader(message.bytes); !reader.empty();) {
      Numbers& shared = mine[reader.ReadSized<RankRuns>()];
      std::ranges::copy(reader.ReadSized<Numbers>(),
                        std::back_inserter(shared));
    }
  }

  std::vector<Clique> cliques;
  for (auto& [runs, shared] : mine) {
    Clique& clique = cliques.emplace_back();
    ForEachRankOf(runs, [&](int rank) { clique.ranks.push_back(rank); });
    std::ranges::sort(shared);
    for (const std::int64_t key : shared) {
      clique.places.push_back(
          std::ranges::lower_bound(place_of, std::pair(key, std::int64_t{0}))
              ->second);
    }
  }
  std::ranges::sort(cliques, {}, &Clique::ranks);
  return cliques;
}

}  // namespace copse::internal
