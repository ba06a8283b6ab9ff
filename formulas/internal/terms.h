#pragma once

#include <array>
#include <optional>
#include <vector>

#include "copse/formulas/internal/intervals.h"
#include "copse/formulas/internal/kept_references.h"

// A term is a largest part of a formula that reads only one point of the pair,
// such as `2 * reference[kRadius]`. It is computed once for each point. The
// terms are the only column that travels, and a node keeps each one's least,
// greatest and sum.
namespace copse::internal {

inline constexpr Column<"terms of a formula", std::vector<double>> kTerms;

// What a node keeps of a term. The least and the greatest leave out any NaN.
enum TermStatistic : int { kLeast, kGreatest, kTotal, kStatisticsPerTerm };

inline Formula StatisticOf(const Formula& term, TermStatistic which) {
  return Input(Operation::kStatistic, term->role,
               term->index * kStatisticsPerTerm + which);
}

// Its methods are collective, apart from `count`.
class Terms {
 public:
  // With `is_shared`, both sides are one set, and get the same terms.
  Terms(const Sources& sources, bool is_shared)
      : sources_(sources), is_shared_(is_shared) {}

  // The resolved formulas, reading terms in place of sources.
  std::vector<Formula> Extract(const std::vector<Formula>& formulas);

  // These take a resolved formula that reads one point.
  Formula TermOf(const Formula& formula);
  ValueRange RangeOf(const Formula& formula) const;

  // Over a pair of nodes. The input is a term, or a part of the geometry.
  Interval IntervalOf(const Formula& input);

  int count(PairRole role) const {
    return static_cast<int>(ListOf(role).size());
  }

  // That side's tree with the column kTerms. It takes the terms' values.
  KdTree TakeTree(PairRole role);
  std::vector<TermKey> KeysOfReferences() const;

 private:
  struct Term {
    Formula of_reference;  // Whichever side has it.
    Eigen::VectorXd values;
    ValueRange range;
    bool has_values = false;  // Not yet, if its range was a kept one.
  };

  std::size_t SideOf(PairRole role) const {
    return is_shared_ || role == PairRole::kReference ? 1 : 0;
  }
  const std::vector<Term>& ListOf(PairRole role) const {
    return terms_[SideOf(role)];
  }
  Term Evaluate(const Formula& formula) const;
  Eigen::VectorXd ValuesOf(const Formula& of_reference, PairRole role) const;
  TermKey KeyOf(const Formula& of_reference) const;
  ValueRange RangeOfAxis(PairRole role, int axis) const;
  double LongestOffset(const Space& space, int axis) const;
  double LongestSquare() const;

  const Sources& sources_;
  bool is_shared_;
  std::array<std::vector<Term>, 2> terms_;
};

}  // namespace copse::internal
