#pragma once

#include <algorithm>
#include <array>
#include <utility>

#include "copse/formulas/internal/evaluation.h"
#include "copse/formulas/internal/reach.h"

namespace copse::internal {

// A condition on the bounds of two nodes.
class NodeTest {
 public:
  NodeTest() = default;
  explicit NodeTest(const Condition& condition)
      : program_({condition.indicator()}),
        is_never_(condition.indicator()->equals(0)),
        is_always_(condition.indicator()->equals(1)) {}

  bool is_never() const { return is_never_; }
  bool is_always() const { return is_always_; }

  template <class Query>
  auto Holds(const Query& query, const auto& reference) const {
    return AsSeenBy<Query>(program_.Run(query, reference)[0]) > 0;
  }

  auto Fields() { return std::tie(program_, is_never_, is_always_); }

 private:
  BoundProgram program_;
  bool is_never_ = true;
  bool is_always_ = false;
};

// Some references of a leaf, each with the queries that it is a pair with.
struct PairBatch {
  Mask LanesOf(int i) const { return has_all_lanes ? Mask(true) : lanes[i]; }
  int PlaceOf(int i) const { return has_all_lanes ? first + i : places[i]; }

  int first = 0;
  int size = 0;
  // If so, the references are those from `first` on, and the arrays are unused.
  bool has_all_lanes = false;
  std::array<int, kBatch> places;  // In the leaf.
  std::array<Mask, kBatch> lanes;
};

// Takes the pairs that are within a reach and meet a further condition. The
// reach is tested first, and spares the programs most pairs and nodes.
struct Filter {
  bool has_condition() const { return condition.outputs() > 0; }

  template <class Known = bool>
  auto Prunes(const auto& query, const auto& reference, const auto& least,
              const Known& known = false) const {
    const auto is_pruned = reach.Prunes(query, reference, least, known);
    if (prunes.is_never() || !Any(!is_pruned)) return is_pruned;
    return is_pruned || prunes.Holds(query, reference);
  }

  // A block is summarized only if all its lanes are done with, so one that is
  // not spares the work for the others.
  template <class Query>
  auto Summarizes(const Query& query, const auto& reference, const auto& most,
                  const auto& is_pruned) const {
    const auto is_whole = reach.Summarizes(query, reference, most, is_pruned);
    if (summarizes.is_always()) return is_whole;
    auto is_open = !is_pruned;
    if constexpr (OnLanes<Query>) is_open = is_open && query.active();
    if (summarizes.is_never() || reference.size() < fewest_to_summarize ||
        (summarizes_only_duplicates && reference.low(0) < reference.high(0)) ||
        !Any(is_open) || Any(is_open && !is_whole))
      return decltype(is_whole)(false);
    return is_whole && summarizes.Holds(query, reference);
  }

  template <class Query>
  auto Score(const Query& query, const auto& reference) const {
    // With no reach, any distance will do.
    const bool has_reach = reach.squared < kInfinity;
    const decltype(MinDistance(query, reference)) any(0, false);
    const auto is_pruned = Prunes(
        query, reference, has_reach ? MinDistance(query, reference) : any);
    return PruneIf(is_pruned).OrSummarizeIf(
        Summarizes(query, reference,
                   has_reach ? MaxDistance(query, reference) : any, is_pruned));
  }

  Mask Takes(const auto& pair) const {
    if (!has_condition()) return reach.Takes(pair);
    Reals* const workspace = WorkspaceOf(condition.workspace_size());
    workspace[Program::kSquaresOffset] = pair.distance.squared();
    const Outputs holds = condition.Run(workspace, pair.query, 1,
                                        [&](int) { return pair.reference; });
    return reach.Takes(pair) && holds[0][0] > 0;
  }

  void ForEachPair(const auto& query, const auto& leaf, auto visit) const {
    if (!has_condition()) return reach.ForEachPair(query, leaf, visit);
    Reals* const workspace = WorkspaceOf(condition.workspace_size());
    PairBatch batch;
    for (; batch.first < leaf.size(); batch.first += kBatch) {
      FindNear(query, leaf, condition.reads_distance(), workspace, batch);
      if (batch.size == 0) continue;
      const Entries holds = Run(condition, query, leaf, workspace, batch)[0];
      for (int i = 0; i < batch.size; ++i)
        visit(batch.LanesOf(i) && holds[i] > 0,
              PairOf(query, leaf[batch.PlaceOf(i)]));
    }
  }

  // Calls visit(batch, outputs) until the leaf's pairs are all done. The
  // outputs are those of `values`, with an entry for each reference of the
  // batch.
  void ForEachBatch(const auto& query, const auto& leaf,
                    const PairProgram& values, auto visit) const {
    Reals* const workspace = WorkspaceOf(
        std::max(condition.workspace_size(), values.workspace_size()));
    PairBatch batch;
    for (; batch.first < leaf.size(); batch.first += kBatch) {
      FindNear(query, leaf,
               condition.reads_distance() || values.reads_distance(), workspace,
               batch);
      if (has_condition() && batch.size > 0)
        KeepWhere(Run(condition, query, leaf, workspace, batch)[0],
                  query.active(), workspace, batch);
      if (batch.size > 0)
        visit(batch, Run(values, query, leaf, workspace, batch));
    }
  }

  auto Fields() {
    return std::tie(reach, condition, prunes, summarizes, fewest_to_summarize,
                    summarizes_only_duplicates);
  }

  Reach reach{};
  PairProgram condition{};  // It has no output if the reach is all.
  NodeTest prunes{};        // It is asked of nodes that come within the reach.
  NodeTest summarizes{};    // It is asked of nodes that are wholly within it.
  // These spare that question where it is not worth its cost.
  std::int64_t fewest_to_summarize = 0;
  bool summarizes_only_duplicates = false;

 private:
  // Up to kBatch points of a leaf.
  template <class Leaf>
  struct LeafPart {
    int size() const { return count; }
    auto operator[](int i) const { return leaf[first + i]; }

    const Leaf leaf;
    int first;
    int count = std::min(leaf.size() - first, kBatch);
  };

  // Here and in KeepWhere, an entry that is dropped is overwritten by the next,
  // which takes no branch. The query is copied, so that the compiler knows that
  // those stores do not change it.
  template <class Query, class Leaf>
  void FindNear(const Query query, const Leaf& leaf, bool needs_squares,
                Reals* workspace, PairBatch& batch) const {
    Reals* const squares = workspace + Program::kSquaresOffset;
    const LeafPart<Leaf> part{leaf, batch.first};
    int size = 0;
    batch.has_all_lanes = reach.squared == kInfinity;
    if (!batch.has_all_lanes) {
      const Reals limit = Select(query.active(), reach.squared, -1);
      int place = batch.first;
      copse::ForEachPair(query, part, [&](const auto& pair) {
        const Mask is_near = pair.distance.squared() <= limit;
        squares[size] = pair.distance.squared();
        batch.lanes[size] = is_near;
        batch.places[size] = place++;
        size += Any(is_near) ? 1 : 0;
      });
    } else if (needs_squares) {
      copse::ForEachPair(query, part, [&](const auto& pair) {
        squares[size++] = pair.distance.squared();
      });
    }
    batch.size = batch.has_all_lanes ? part.size() : size;
  }

  static void KeepWhere(Entries holds, Mask active, Reals* workspace,
                        PairBatch& batch) {
    Reals* const squares = workspace + Program::kSquaresOffset;
    int size = 0;
    for (int i = 0, candidates = batch.size; i < candidates; ++i) {
      const Mask lanes = active && batch.LanesOf(i) && holds[i] > 0;
      squares[size] = squares[i];
      batch.lanes[size] = lanes;
      batch.places[size] = batch.PlaceOf(i);
      size += Any(lanes) ? 1 : 0;
    }
    batch.size = size;
    batch.has_all_lanes = false;
  }

  static Outputs Run(const PairProgram& program, const auto& query,
                     const auto& leaf, Reals* workspace,
                     const PairBatch& batch) {
    if (batch.has_all_lanes)
      return program.Run(
          workspace, query, batch.size,
          [leaf, first = batch.first](int i) { return leaf[first + i]; });
    return program.Run(workspace, query, batch.size,
                       [leaf, &batch](int i) { return leaf[batch.places[i]]; });
  }
};

}  // namespace copse::internal
