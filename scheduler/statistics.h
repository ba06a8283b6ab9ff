#pragma once

#include <cstdint>

#include "copse/base/internal/language.h"

namespace copse {

// What one rank did, summed over the runs that were given this object.
struct Statistics {
  std::int64_t grains = 0;
  std::int64_t queries = 0;  // In those grains.
  // Of those, the overflow: what another rank owned.
  std::int64_t stolen_grains = 0;
  std::int64_t stolen_queries = 0;
  std::int64_t bytes_fetched = 0;  // Pages, and the points of stolen grains.
  // The mean over the rank's threads.
  double busy_seconds = 0;
  double idle_seconds = 0;
  // The pairs of points in those grains. Of them, the ones that met in a base
  // case, and the ones that a summary stood for.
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
