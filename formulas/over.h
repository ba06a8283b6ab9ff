#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "copse/comm/collectives.h"
#include "copse/formulas/internal/reductions.h"
#include "copse/formulas/internal/tracing.h"

// Makes a dual-tree algorithm from a formula of a pair of points and a
// reduction, such as a count or a sum. Copse derives the pruning from the
// formula. See docs/formulas.md.
//
//   copse::Over(galaxies, halos)
//       .Where([](const auto& pair) { return pair.distance <= 2; })
//       .Sum([](const auto& pair) { return pair.reference[kMass]; });
//
// Every method that takes a lambda also takes a Formula or a Condition that was
// built from `pair()`. A lambda is called only once, on the calling thread.
namespace copse {

// An axis of a histogram. Bin i includes edges[i] and excludes edges[i + 1].
template <class Value>
struct Axis {
  Axis(Value given, std::vector<double> given_edges)
      : value(std::move(given)), edges(std::move(given_edges)) {}

  Value value;
  std::vector<double> edges;
};

class PairSet;

// Returns the set of all pairs of a query and a reference. If you pass the same
// tree twice, it is one set of points, and no point is paired with itself. The
// PairSet remembers the trees as they are now, so set their columns first.
[[nodiscard]] inline PairSet Over(const KdTree& queries,
                                  const KdTree& references,
                                  const OverOptions& options = {});

// A set of pairs, each of a query and a reference. Its reductions are
// collective, and throw InputError on all ranks if the ranks' formulas differ.
// A result for each query has the same rows as this rank has in the tree of
// queries.
class PairSet {
 public:
  // Returns the placeholder pair from which you can build formulas at run time.
  FormulaPair pair() const { return FormulaPair(pairs_.queries.dimensions()); }

  // Returns the subset of these pairs for which the condition holds.
  template <class Test>
  [[nodiscard]] PairSet Where(const Test& test) const {
    PairSet fewer = *this;
    fewer.pairs_.condition = pairs_.condition && internal::AsTest(Trace(test));
    return fewer;
  }

  // Returns a PairSet with the same condition and references, but other
  // queries. Whatever a reduction works out about the references is kept for
  // the next such call, so a call with a few queries is quick. All sets that
  // come from the same `Over` share what is kept. The overload that takes
  // points calls `BuildQueries`, and so is collective.
  [[nodiscard]] PairSet For(const KdTree& queries) const {
    PairSet other = *this;
    other.pairs_.queries = queries;
    other.pairs_.keeps = true;
    return other;
  }
  [[nodiscard]] PairSet For(const Points& queries) const {
    return For(BuildQueries(pairs_.references, queries));
  }

  // Returns the number of pairs that each query has.
  Eigen::VectorX<std::int64_t> Count() const {
    return internal::CountOver(pairs_);
  }

  // Lists each query's references in the order of their ids, together with
  // their distances or with the given value.
  Lists<Eigen::VectorXd> List() const { return List(pair().distance); }
  template <class Value>
  Lists<Eigen::VectorXd> List(const Value& value) const {
    return internal::ListOver(pairs_, internal::AsNumber(Trace(value)));
  }

  // Links two points if they are a pair in either order. Returns, for each
  // point, the lowest id among those connected to it by a chain of links. The
  // queries and the references must be one set.
  Eigen::VectorX<std::int64_t> Link() const {
    return internal::LinkOver(pairs_);
  }

  // Returns each query's k references with the smallest or the largest keys.
  // `distances` holds the keys. The lower id wins a tie, and a pair whose key
  // is NaN is left out. If there are fewer than k, the remaining places have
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

  // Returns the sum of the value over each query's pairs, as a vector. If the
  // value is a std::array or a std::vector, it returns a matrix with a column
  // for each component. If a term is NaN, so is its sum.
  template <class Value>
  auto Sum(const Value& value, const SumOptions& options = {}) const {
    return SumOf(Trace(value), options);
  }

  // These add up Count and Sum over the queries of all ranks, and return the
  // total on every rank.
  std::int64_t TotalCount() const {
    return AllReduce(pairs_.queries.context(), InTreeOrder().Count().sum());
  }
  template <class Value>
  auto TotalSum(const Value& value, const SumOptions& options = {}) const {
    return TotalOf(InTreeOrder().Sum(value, options));
  }

  // Makes a histogram of the pairs, and returns it on every rank. Pass one or
  // more Axis objects, optionally followed by a weight. A pair is dropped if
  // one of its values is outside its axis or is NaN. With one set, each pair
  // counts once, and the point with the lower id is the query.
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

  // A std::vector of Axis objects stands for several axes.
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
