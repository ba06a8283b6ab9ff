#pragma once

#include <cstdint>
#include <vector>

#include "copse/trees/internal/node.h"

namespace copse::internal {

// Follows every verdict of a rule, at no cost.
struct Trusting {
  static constexpr bool kSkeptical = false;
};

// The same, but quick to compile: it takes the path for any dimension.
struct Untuned : Trusting {};

// Follows only a rule's first verdicts to prune or summarize, and descends in
// place of the others. With none, every pair of points meets in a base case.
// With some, it is for one thread.
struct Audit {
  static constexpr bool kSkeptical = true;

  struct Followed {
    bool pruned = false;
    std::vector<std::int64_t> queries;  // Their ids.
    std::int64_t first_reference = 0;   // A position.
    std::int64_t references = 0;
  };

  bool is_spent() const { return followed >= allowance; }

  // Notes a verdict, on the queries from `first` for which `chosen(i)` holds.
  template <class Chosen>
  void Follow(bool pruned, const std::int64_t* first, std::int64_t count,
              Chosen chosen, const Node& reference) {
    if (++followed < allowance) return;
    last = {pruned, {}, reference.first, reference.size};
    for (std::int64_t i = 0; i < count; ++i) {
      if (chosen(i)) last.queries.push_back(first[i]);
    }
  }

  std::int64_t allowance = 0;
  std::int64_t followed = 0;
  Followed last{};  // The one that used up the allowance.
};

}  // namespace copse::internal
