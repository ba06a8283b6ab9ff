#pragma once

#include <cstdint>
#include <vector>

#include "copse/comm/context.h"

namespace copse::internal {

struct Branch {
  auto operator<=>(const Branch&) const = default;

  double length;
  std::int64_t low;
  std::int64_t high;
};

// Collective. This rank's share, about an even one, of all ranks' branches in
// order, with each only once.
std::vector<Branch> SortOverRanks(const Context& context,
                                  std::vector<Branch> branches);

}  // namespace copse::internal
