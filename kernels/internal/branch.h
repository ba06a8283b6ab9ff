#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "copse/kernels/internal/slab_sort.h"

namespace copse::internal {

// An edge between two ids. Equal lengths go by the ids, so no two edges tie.
struct Branch {
  static Branch Between(double length, std::int64_t a, std::int64_t b) {
    return {length, std::min(a, b), std::max(a, b)};
  }

  auto operator<=>(const Branch&) const = default;
  // A length is never negative, so its bits are in its order.
  SortKey key() const {
    return SortKey(std::bit_cast<std::uint64_t>(length)) << 64 | low;
  }

  double length;
  std::int64_t low;
  std::int64_t high;
};

}  // namespace copse::internal
