#pragma once

#include <memory>
#include <typeindex>
#include <vector>

#include "copse/formulas/internal/intervals.h"
#include "copse/formulas/internal/recent_values.h"
#include "copse/formulas/internal/sources.h"

namespace copse::internal {

// Names the values of a term: its formula, and what that reads.
struct TermKey {
  bool operator==(const TermKey& other) const {
    return AreSame(formula, other.formula) && sources == other.sources;
  }

  Formula formula;
  std::vector<PointValues> sources;
};

// Names a rule's statistics of the references.
struct SearchKey {
  bool operator==(const SearchKey&) const = default;

  std::type_index rule;
  std::vector<TermKey> terms;
  std::vector<std::byte> stat_parameters;
};

// All that a reduction works out from every reference. `PairSet::For` keeps it
// from call to call. All ranks make the same calls, and so keep the same.
struct KeptReferences {
  RecentValues<const void*, bool, 256> are_narrow;  // By a column's values.
  RecentValues<TermKey, ValueRange, 256> ranges;
  // Each is a PreparedSearch, with its own copy of its terms.
  RecentValues<SearchKey, std::shared_ptr<const void>, 4> searches;
};

}  // namespace copse::internal
