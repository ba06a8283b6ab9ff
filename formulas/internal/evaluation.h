#pragma once

#include <algorithm>
#include <vector>

#include "copse/formulas/internal/program.h"
#include "copse/formulas/internal/terms.h"
#include "copse/framework/views.h"

// Runs programs on what a rule's methods are given.
namespace copse::internal {

// A program's outputs, until this thread runs another.
struct Outputs {
  Entries operator[](int i) const { return program.Output(workspace, i); }

  const Program& program;
  const Reals* workspace;
};

// Formulas of a pair, compiled for a block and up to kBatch references.
class PairProgram {
 public:
  PairProgram() = default;
  explicit PairProgram(const std::vector<Formula>& formulas);

  int outputs() const { return direct_.outputs(); }
  int steps() const { return direct_.steps(); }
  bool reads_distance() const { return direct_.reads_distance(); }
  int workspace_size() const {
    return std::max(direct_.workspace_size(), wrapped_.workspace_size());
  }

  // point_at(i) gives the reference of an entry. The squared distances are in
  // the workspace already.
  Outputs Run(Reals* workspace, const auto& query, int entries,
              auto point_at) const {
    const Program& program = query.may_wrap() ? wrapped_ : direct_;
    for (const Load& load : program.loads()) {
      Reals* const lanes = workspace + load.offset;
      auto* const numbers = reinterpret_cast<double*>(lanes);
      const int index = load.index;
      const bool is_term = load.operation == Operation::kTerm;
      if (load.operation == Operation::kOffset) {
        for (int i = 0; i < entries; ++i)
          lanes[i] = PairOf(query, point_at(i)).offset(index);
      } else if (load.role == PairRole::kQuery) {
        *lanes = is_term ? query[kTerms][index] : query[index];
      } else if (is_term) {
        for (int i = 0; i < entries; ++i)
          numbers[i] = point_at(i)[kTerms][index];
      } else {
        for (int i = 0; i < entries; ++i) numbers[i] = point_at(i)[index];
      }
    }
    program.Run(workspace, entries);
    return {program, workspace};
  }

  auto Fields() { return std::tie(direct_, wrapped_); }

 private:
  Program direct_;  // It subtracts coordinates, where the other loads offsets.
  Program wrapped_;
};

// Whether a view has a bound that is an array, which kBound reads.
template <class Query>
inline constexpr bool kHasMassBounds = requires(const Query& query) {
  query.bound()[0];
};

// Formulas of bounds, compiled for a node of queries and for a block. A block's
// queries are points, which spares some steps.
class BoundProgram {
 public:
  BoundProgram() = default;
  explicit BoundProgram(const std::vector<Formula>& bounds);

  int steps() const { return of_block_.steps(); }

  template <class Query, class Reference>
  [[gnu::noinline, gnu::flatten]] Outputs Run(
      const Query& query, const Reference& reference) const {
    const Program& program = OnLanes<Query> ? of_block_ : of_node_;
    Reals* const workspace = WorkspaceOf(program.workspace_size());
    for (const Load& load : program.loads())
      workspace[load.offset] = Read(load, query, reference);
    program.Run(workspace, 1);
    return {program, workspace};
  }

  auto Fields() { return std::tie(of_node_, of_block_); }

 private:
  static double StatisticAt(const auto& node, int index) {
    return reinterpret_cast<const double*>(node.stat())[index];
  }

  template <class Query>
  static Reals Read(const Load& load, const Query& query,
                    const auto& reference) {
    using enum Operation;
    const int i = load.index;
    const bool of_query = load.role == PairRole::kQuery;
    switch (load.operation) {
      case kMinSquared:
        return MinDistance(query, reference).squared();
      case kMaxSquared:
        return MaxDistance(query, reference).squared();
      case kMinOffset:
        return MinOffset(query, reference, i);
      case kMaxOffset:
        return MaxOffset(query, reference, i);
      case kMinSeparation:
        return MinSeparation(query, reference, i);
      case kMaxSeparation:
        return MaxSeparation(query, reference, i);
      case kLow:
        return of_query ? Reals(query.low(i)) : Reals(reference.low(i));
      case kHigh:
        return of_query ? Reals(query.high(i)) : Reals(reference.high(i));
      case kSize:
        return of_query ? query.size() : reference.size();
      case kStatistic:
        return of_query ? StatisticAt(query, i) : StatisticAt(reference, i);
      case kTerm:
        if constexpr (OnLanes<Query>) return query[kTerms][i];
        return 0;
      default:
        if constexpr (kHasMassBounds<Query>) return query.bound()[i];
        return 0;
    }
  }

  Program of_node_;
  Program of_block_;
};

// One output of bounds, as `Score` needs it: lanes for a block, and a plain
// number for a node.
template <class Query>
auto AsSeenBy(const Entries& output) {
  if constexpr (OnLanes<Query>) {
    return output[0];
  } else {
    return output[0].ToArray()[0];
  }
}

}  // namespace copse::internal
