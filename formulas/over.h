#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "copse/comm/collectives.h"
#include "copse/formulas/internal/reductions.h"
#include "copse/formulas/internal/tracing.h"

// Dual-tree algorithms from a formula of a pair and a reduction. The pruning is
// derived from the formula. See docs/formulas.md.
//
//   copse::Over(galaxies, halos)
//       .Where([](const auto& pair) { return pair.distance <= 2; })
//       .Sum([](const auto& pair) { return pair.reference[kMass]; });
//
// Wherever a lambda is taken, so is a Formula or a Condition that was built
// from `pair()`. A lambda is called once, on the calling thread.
namespace copse {

// An axis of a histogram. Bin i has the values from edges[i] to below
// edges[i + 1].
template <class Value>
struct Axis {
  Axis(Value given, std::vector<double> given_edges)
      : value(std::move(given)), edges(std::move(given_edges)) {}

  Value value;
  std::vector<double> edges;
};

class PairSet;

// All pairs of a query and a reference. One tree twice is one set, in which no
// point is paired with itself. It keeps the trees as they are now, so set their
// columns first.
[[nodiscard]] inline PairSet Over(const KdTree& queries,
                                  const KdTree& references,
                                  const OverOptions& options = {});

// Some of the pairs of a query and a reference. The reductions are collective,
// and throw InputError on all ranks if the ranks' formulas differ. A result for
// each query has this rank's rows of the queries' tree.
class PairSet {
 public:
  // The pair from which formulas are built at run time.
  FormulaPair pair() const { return FormulaPair(pairs_.queries.dimensions()); }

  // Those of these pairs for which the condition holds.
  template <class Test>
  [[nodiscard]] PairSet Where(const Test& test) const {
    PairSet fewer = *this;
    fewer.pairs_.condition = pairs_.condition && internal::AsTest(Trace(test));
    return fewer;
  }

  // The same condition and references, with other queries. What a reduction
  // works out about the references is kept for the next such call, and shared
  // by all sets that come from one `Over`. So a call with a few queries is
  // quick. Points are made a tree as by `BuildQueries`, which is collective.
  [[nodiscard]] PairSet For(const KdTree& queries) const {
    PairSet other = *this;
    other.pairs_.queries = queries;
    other.pairs_.keeps = true;
    return other;
  }
  [[nodiscard]] PairSet For(const Points& queries) const {
    return For(BuildQueries(pairs_.references, queries));
  }

  Eigen::VectorX<std::int64_t> Count() const {
    return internal::CountOver(pairs_);
  }

  // Each query's references in the order of their ids, with their distances or
  // with another value.
  Lists<Eigen::VectorXd> List() const { return List(pair().distance); }
  template <class Value>
  Lists<Eigen::VectorXd> List(const Value& value) const {
    return internal::ListOver(pairs_, internal::AsNumber(Trace(value)));
  }

  // For one set. Two points are linked if they are a pair in either order.
  // Gives the lowest id that a chain of links joins each point to.
  Eigen::VectorX<std::int64_t> Link() const {
    return internal::LinkOver(pairs_);
  }

  // The k references with the least keys, which `distances` holds. Ties go to
  // the lower id, and a pair whose key is NaN is left out. Empty places have
  // the id -1 and an infinite key.
  template <class Key>
  Neighbors Smallest(std::int64_t k, const Key& key) const {
    return internal::SmallestOver(pairs_, k, internal::AsNumber(Trace(key)));
  }
  template <class Key>
  Neighbors Largest(std::int64_t k, const Key& key) const {
    Neighbors best = Smallest(k, -internal::AsNumber(Trace(key)));
    best.distances = -best.distances;
    return best;
  }

  // Gives a vector, or a matrix with a column for each component if the value
  // is a std::array or a std::vector. A term that is NaN makes its sum NaN.
  template <class Value>
  auto Sum(const Value& value, const SumOptions& options = {}) const {
    return SumOf(Trace(value), options);
  }

  // Count and Sum, added up over the queries of all ranks. Every rank gets
  // them.
  std::int64_t TotalCount() const {
    return AllReduce(pairs_.queries.context(), InTreeOrder().Count().sum());
  }
  template <class Value>
  auto TotalSum(const Value& value, const SumOptions& options = {}) const {
    return TotalOf(InTreeOrder().Sum(value, options));
  }

  // Takes one Axis or more, and then perhaps a weight. A pair is dropped if a
  // value is outside its axis or is NaN. With one set, each pair counts once,
  // with the lower id as the query. Every rank gets the totals.
  template <class... Part>
  BinTotals Histogram(const Part&... parts) const {
    std::vector<internal::FormulaAxis> axes;
    std::optional<Formula> weight;
    constexpr int kAxes = (0 + ... + int{kIsAxis<Part>});
    constexpr bool kIsLastAnAxis = std::array{false, kIsAxis<Part>...}.back();
    constexpr bool kAreInOrder =
        kAxes > 0 && kAxes + (kIsLastAnAxis ? 0 : 1) == sizeof...(Part);
    static_assert(kAreInOrder,
                  "Histogram takes one copse::Axis(value, edges) or more, and "
                  "then at most one weight.");
    if constexpr (kAreInOrder) (AddPart(parts, axes, weight), ...);
    return internal::HistogramOver(pairs_, axes, weight);
  }

 private:
  friend PairSet Over(const KdTree& queries, const KdTree& references,
                      const OverOptions& options);

  explicit PairSet(internal::PairSelection pairs) : pairs_(std::move(pairs)) {}

  auto Trace(const auto& given) const {
    return internal::Traced(given, pair());
  }

  template <class Traced>
  auto SumOf(const Traced& value, const SumOptions& options) const {
    using Sums = std::conditional_t<std::ranges::range<Traced>, Matrix<double>,
                                    Eigen::VectorXd>;
    return Sums(
        internal::SumOver(pairs_, internal::AsComponents(value), options));
  }

  double TotalOf(const Eigen::VectorXd& sums) const {
    return AllReduce(pairs_.queries.context(), sums.sum());
  }
  Eigen::VectorXd TotalOf(const Matrix<double>& sums) const {
    return AllReduce(pairs_.queries.context(),
                     sums.colwise().sum().transpose());
  }

  PairSet InTreeOrder() const {
    PairSet same = *this;
    same.pairs_.options.in_tree_order = true;
    return same;
  }

  // A std::vector of them stands for several axes.
  template <class Part>
  static constexpr bool kIsAxis = requires(const Part& part) {
    part.edges;
  }
  || requires(const Part& part) { part.front().edges; };

  template <class Part>
  void AddPart(const Part& part, std::vector<internal::FormulaAxis>& axes,
               std::optional<Formula>& weight) const {
    if constexpr (!kIsAxis<Part>) {
      weight = internal::AsNumber(Trace(part));
    } else if constexpr (std::ranges::range<Part>) {
      for (const auto& axis : part) AddPart(axis, axes, weight);
    } else {
      const Formula value = internal::AsNumber(Trace(part.value));
      axes.push_back({value, part.edges});
    }
  }

  internal::PairSelection pairs_;
};

inline PairSet Over(const KdTree& queries, const KdTree& references,
                    const OverOptions& options) {
  return PairSet({queries, references, options});
}

}  // namespace copse
