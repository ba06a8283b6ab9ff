#pragma once

#include <cstdint>

#include "copse/base/internal/language.h"

namespace copse {

// Records what one rank did, added up over all the runs that were given this
// object. A grain is a subtree of queries that one thread runs.
struct Statistics {
  // The grains that this rank ran, and the queries in them.
  std::int64_t grains = 0;
  std::int64_t queries = 0;
  // How many of those belonged to other ranks.
  std::int64_t stolen_grains = 0;
  std::int64_t stolen_queries = 0;
  // The size of the pages of other ranks' trees, and of the points of stolen
  // grains, that this rank fetched.
  std::int64_t bytes_fetched = 0;
  // These two are means over the rank's threads.
  double busy_seconds = 0;
  double idle_seconds = 0;
  // All pairs of points in those grains, the pairs that reached a base case,
  // and the pairs that were accounted for by a summary.
  double pairs = 0;
  double computed_pairs = 0;
  double summarized_pairs = 0;

  double pruned_pairs() const {
    const double rest = pairs - computed_pairs - summarized_pairs;
    return rest > 0 ? rest : 0;
  }
  std::int64_t preferred_grains() const { return grains - stolen_grains; }
  double stolen_share_of_grains() const { return Share(stolen_grains, grains); }
  double stolen_share_of_queries() const {
    return Share(stolen_queries, queries);
  }

 private:
  static double Share(std::int64_t part, std::int64_t whole) {
    return whole == 0 ? 0
                      : static_cast<double>(part) / static_cast<double>(whole);
  }
};

}  // namespace copse
