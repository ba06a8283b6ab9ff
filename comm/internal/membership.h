#pragma once

#include <cstdint>

#include "copse/base/internal/hash.h"

namespace copse::internal {

// Which of the runtime's ranks a context has, and which of them this one is.
struct Membership {
  // A helper calls the members' procedures, and takes part in nothing else.
  bool is_helper() const { return rank >= size; }
  bool is_part() const { return job != 0; }  // Of another context.
  int InRuntime(int member) const { return first + member; }

  // The members from `begin` to `end`, as a context that `name` tells from all
  // others made of this one. A rank outside them is its helper.
  Membership Part(std::uint64_t name, int begin, int end) const {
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
