#pragma once

#include <cstdint>

#include "copse/comm/internal/hash.h"

namespace copse::internal {

// Which of the runtime's ranks a context has, and which of them this one is.
struct Roster {
  // A guest calls the members' procedures, and takes part in nothing else.
  bool is_guest() const { return rank >= size; }
  int InRuntime(int member) const { return first + member; }

  // The members from `begin` to `end`, as a context that `name` tells from all
  // others made of this one. A rank outside them is its guest.
  Roster Part(std::uint64_t name, int begin, int end) const {
    const bool inside = begin <= rank && rank < end;
    return {SplitMix(job, name) | 1, inside ? rank - begin : end - begin + rank,
            end - begin, first + begin};
  }

  std::uint64_t job = 0;  // In each of its messages.
  int rank = 0;
  int size = 1;
  int first = 0;
};

}  // namespace copse::internal
