#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "copse/framework/run.h"

namespace copse::internal {

// Throws InputError for a query that has more than `harmless` references too
// close for their distances to be computed, unless all are exact duplicates.
struct TooCloseRule {
  // How many references are too close, and how many of those are no duplicates.
  using Result = std::array<std::int64_t, 2>;
  // This lets a node of duplicates be taken whole, even by its own points.
  static constexpr bool self_pairs = true;  // NOLINT
  static constexpr bool kAnyMetric = true;

  std::int64_t harmless;
  Radius too_close{0x1p-508};

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > too_close)
        .OrSummarizeIf(Coincide(query, reference));
  }

  void Summarize(const auto& query, const auto& reference, auto& counts) const {
    counts[0] += reference.size();
    Judge(query, counts);
  }

  void BaseCase(const auto& pair, auto& counts) const {
    const Mask close = pair.distance <= too_close;
    counts[0] += CountIf(close);
    counts[1] += CountIf(close && !Coincide(pair.query, pair.reference));
    Judge(pair.query, counts);
  }

 private:
  static auto Coincide(const auto& a, const auto& b) {
    const auto along = [&](int axis) {
      return a.low(axis) >= b.high(axis) && a.high(axis) <= b.low(axis);
    };
    auto all = along(0);
    for (int axis = 1; axis < a.dimensions(); ++axis) all = all && along(axis);
    return all;
  }

  void Judge(const auto& query, const auto& counts) const {
    const Mask is_unsure = counts[0] > harmless && counts[1] > 0;
    if (query.Count(is_unsure) > 0)
      Refuse(query.Max(Select(is_unsure, query.id(), 0)));
  }

  [[noreturn, gnu::noinline]] static void Refuse(std::int64_t row) {
    throw InputError(
        "row " + std::to_string(row) +
        " is too close to another point for their distance to be computed: "
        "the limit is 1e-302 of the largest coordinate, or 1e-150 degrees on "
        "the sphere. Round such tiny coordinates to 0");
  }
};

}  // namespace copse::internal
