#pragma once

// The points that the checks share, and brute force on them.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "copse/base/error.h"
#include "copse/comm/collectives.h"
#include "copse/trees/kd_tree.h"

#define EXPECT(...) Expect((__VA_ARGS__), #__VA_ARGS__, __FILE__, __LINE__)
#define EXPECT_REFUSED(...) EXPECT(IsRefused([&] { (void)(__VA_ARGS__); }))

inline void Expect(bool holds, const char* text, const char* file, int line) {
  if (holds) return;
  std::fprintf(stderr, "%s:%d: expected %s\n", file, line, text);
  std::_Exit(1);
}

bool IsRefused(const auto& call) {
  try {
    call();
  } catch (const copse::InputError&) {
    return true;
  }
  return false;
}

using Id = std::int64_t;
using Ids = Eigen::VectorX<Id>;
using Table = copse::Matrix<double>;
using Vector = Eigen::VectorXd;

inline constexpr Id kSize = 90;
inline constexpr copse::Column<"mass"> kMass;
inline constexpr copse::Column<"kind", Id> kKind;
inline constexpr copse::Column<"spin", std::array<double, 3>> kSpin;
inline constexpr copse::Column<"traits", std::vector<double>> kTraits;

inline bool Near(double a, double b, double tolerance = 1e-9) {
  return a == b || std::abs(a - b) <=
                       tolerance * std::min(std::abs(a), std::abs(b)) + 1e-11;
}

inline bool AllNear(const Table& a, const Table& b, double tolerance = 1e-9) {
  if (a.rows() != b.rows() || a.cols() != b.cols()) return false;
  for (Id i = 0; i < a.size(); ++i) {
    if (!Near(a.data()[i], b.data()[i], tolerance)) return false;
  }
  return true;
}

inline Table RandomTable(Id rows, Id columns, int seed) {
  std::mt19937_64 random(seed);
  Table table(rows, columns);
  for (Id i = 0; i < table.size(); ++i)
    table.data()[i] = (random() >> 11) * 0x1p-53;
  return table;
}

inline double Between(const Table& a, Id i, const Table& b, Id j) {
  double squared = 0;
  for (Id axis = 0; axis < a.cols(); ++axis)
    squared += std::pow(a(i, axis) - b(j, axis), 2);
  return std::sqrt(squared);
}

// The rows of `b`, nearest first. If the two are one table, row `i` is left
// out.
inline std::vector<Id> ByDistance(const Table& a, Id i, const Table& b) {
  std::vector<std::pair<double, Id>> pairs;
  for (Id j = 0; j < b.rows(); ++j) {
    if (&a != &b || j != i) pairs.emplace_back(Between(a, i, b, j), j);
  }
  std::sort(pairs.begin(), pairs.end());
  std::vector<Id> rows;
  for (const auto& pair : pairs) rows.push_back(pair.second);
  return rows;
}

// Gives -1 for a value outside the bins.
inline Id BinOf(double value, const std::vector<double>& edges) {
  if (value < edges.front() || value >= edges.back()) return -1;
  return std::upper_bound(edges.begin(), edges.end(), value) - edges.begin() -
         1;
}

// Every rank knows all the points, and gives a share of them. Shares are
// unequal.
struct Scene {
  explicit Scene(const copse::Context& ranks)
      : context(ranks),
        first(Start(ranks.rank())),
        count(Start(ranks.rank() + 1) - first) {}

  Id Start(Id rank) const {
    return kSize * rank * rank / (context.size() * context.size());
  }

  // A point's kind is its id modulo 3. Its spin and traits are its row of
  // `all_others`.
  copse::KdTree WithColumns(copse::KdTree plain) const {
    Ids kinds(count);
    for (Id i = 0; i < count; ++i) kinds[i] = (first + i) % 3;
    plain.SetColumn(kKind, kinds);
    plain.SetColumn(kMass, weights);
    plain.SetColumn(kSpin, others);
    plain.SetColumn(kTraits, others);
    return plain;
  }

  // For each id i that this rank gave, the sum of term(i, j) over all j but i.
  Vector Sums(const auto& term) const {
    Vector sums = Vector::Zero(count);
    for (Id i = first; i < first + count; ++i) {
      for (Id j = 0; j < kSize; ++j) sums[i - first] += j == i ? 0 : term(i, j);
    }
    return sums;
  }

  double Apart(Id i, Id j) const { return Between(all, i, all, j); }

  Ids CountsWithin(double radius) const {
    return Sums([&](Id i, Id j) { return Apart(i, j) <= radius; }).cast<Id>();
  }

  const copse::Context context;
  const Id first;
  const Id count;
  const Table all = RandomTable(kSize, 3, 1);
  const Table all_others = RandomTable(kSize, 3, 2);
  const Vector all_weights = RandomTable(kSize, 1, 3).array() + 0.5;
  const Table points = all.middleRows(first, count);
  const Table others = all_others.middleRows(first, count);
  const Vector weights = all_weights.segment(first, count);
  const copse::KdTree tree =
      WithColumns(copse::BuildTree(context, points, {.leaf_size = 4}));
  const copse::KdTree other_tree = copse::BuildTree(context, others);
};
