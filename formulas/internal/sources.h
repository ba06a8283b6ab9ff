#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <vector>

#include "copse/formulas/internal/expression.h"
#include "copse/trees/kd_tree.h"

// Ties what a formula reads to the two trees.
namespace copse::internal {

// A formula computes in doubles, but integers such as a catalogue's ids must
// compare exactly. So one that is too wide for a double is held in two parts.
// Sums of thousands of the others are still exact.
inline constexpr std::int64_t kMostNarrow = std::int64_t{1} << 40;
inline bool IsNarrow(std::int64_t x) {
  return -kMostNarrow <= x && x <= kMostNarrow;
}
inline double LowPart(std::int64_t x) {
  return static_cast<double>(x & 0xffffffff);
}
inline double HighPart(std::int64_t x) {
  return static_cast<double>(x & ~std::int64_t{0xffffffff});
}
inline Formula WideInteger(const Formula& high, const Formula& low) {
  return Intern({Operation::kWideInteger, {high, low}});
}

// A number for each point that this rank owns.
struct PointValues {
  enum class Kind { kReal, kInteger, kHighPart, kLowPart };

  bool operator==(const PointValues&) const = default;
  double operator[](std::int64_t point) const;

  const void* values;
  Kind kind;
};

struct KeptReferences;

class Sources {
 public:
  // The arguments must outlive it. `kept` may be null.
  Sources(const KdTree& queries, const KdTree& references, KeptReferences* kept)
      : queries_(queries), references_(references), kept_(kept) {}

  // Null unless findings about that side are kept.
  KeptReferences* kept(PairRole role) const {
    return role == PairRole::kReference ? kept_ : nullptr;
  }

  const KdTree& tree(PairRole role) const {
    return role == PairRole::kQuery ? queries_ : references_;
  }

  // Collective. In the result, ids and columns are sources, and the distance is
  // a function of its square. Throws InputError if the formulas read an axis or
  // a column that the trees lack.
  std::vector<Formula> Resolve(const std::vector<Formula>& formulas);

  // The distance, as `Resolve` writes it.
  Formula distance() const;

  // For a source or a coordinate.
  PointValues Find(Operation operation, PairRole role, int index) const;

 private:
  Formula ResolveInput(const Formula& input);
  Formula ResolveColumn(const Formula& input);
  Formula Add(PairRole role, PointValues source);
  std::optional<Formula> CompareSquares(
      Operation operation, const std::vector<Formula>& sides) const;
  Formula ApplyExactly(Operation operation, std::vector<Formula> operands);
  bool IsInteger(const Formula& formula) const;

  const KdTree& queries_;
  const KdTree& references_;
  KeptReferences* kept_;
  std::vector<PointValues> sources_;
  std::set<Formula, ByAddress> integers_;
};

}  // namespace copse::internal
