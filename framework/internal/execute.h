#pragma once

#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/rank_state.h"
#include "copse/framework/internal/first_error.h"
#include "copse/framework/internal/node_stats.h"
#include "copse/framework/internal/pass.h"
#include "copse/framework/internal/traversal.h"

// Joins a rule's type to the untyped pass.
namespace copse::internal {

inline constexpr int kMaxResultWidth = 1'000'000;

struct Trees {
  const TreeData& queries;
  const TreeData& references;
  bool are_one() const { return &queries == &references; }
};

template <class Global>
Bytes PackGlobal(const Global& global) {
  if constexpr (Plain<Global>) {
    return Pack(global);
  } else {
    return PackArray(global);
  }
}

template <class Global>
Global UnpackGlobal(const Bytes& bytes) {
  if constexpr (Plain<Global>) {
    return Reader(bytes).Read<Global>();
  } else {
    return ToVector<typename Global::value_type>(bytes);
  }
}

template <class Rule, class Global>
Global CombineOverRanks(const Context& context, const Rule& rule,
                        const Global& mine) {
  FirstError error;
  const auto combine = [&](Bytes& lower, const Bytes& upper) {
    error.Try([&] {
      auto sum = UnpackGlobal<Global>(lower);
      rule.Combine(sum, UnpackGlobal<Global>(upper));
      lower = PackGlobal(sum);
    });
  };
  const Bytes all = AllReduceBytes(context.state(), PackGlobal(mine), combine,
                                   "the combining of a global result");
  error.ThrowOnAllRanks(context);
  return UnpackGlobal<Global>(all);
}

// Fills the destination, and returns the rule's Global.
template <class Kept, int kDimensions, class Rule, class Trust>
GlobalOf<Rule> RunInDimensions(const Rule& rule, const Trees& trees, int width,
                               const Destination& destination,
                               const RunOptions& options, Trust& trust) {
  using Views = RuleViews<Rule, kDimensions>;
  using Queries = typename Views::Queries;
  using References = typename Views::References;
  const Context& context = trees.queries.context;

  TreeReading references(trees.references, NamesOf(ReferenceColumnsOf<Rule>()),
                         kStatBytes<typename References::Stat>);
  ComputeStats<References>(rule, references);
  std::optional<TreeReading> own_reading;
  if (!trees.are_one() || !std::is_same_v<Queries, References>) {
    own_reading.emplace(trees.queries, NamesOf(QueryColumnsOf<Rule>()),
                        kStatBytes<typename Queries::Stat>);
    ComputeStats<Queries>(rule, *own_reading);
  }

  PassState<Rule> state{rule,
                        trees.queries.geometry,
                        {trees.are_one(), CountsSelfPairs(rule),
                         kIsSymmetric<Rule>, trees.queries.shares.total},
                        width,
                        &trees.references.own(),
                        {}};
  Together(context, [&] { state.global = StartingGlobal(rule); });
  RunPass({own_reading ? *own_reading : references, references, destination,
           ResultStore<Kept>::BytesPerQuery(width), kHasBound<Rule>,
           [&](const GrainSetting& setting) {
             return std::make_unique<Traversal<Rule, Kept, kDimensions, Trust>>(
                 state, setting, trust);
           }},
          options);
  if constexpr (kHasGlobal<Rule>) {
    return CombineOverRanks(context, rule, state.global);
  } else {
    return {};
  }
}

template <class Kept, class Rule, class Trust>
GlobalOf<Rule> RunInto(typename ResultStore<Kept>::Output& output,
                       const Rule& rule, const Trees& trees, int width,
                       const RunOptions& options, Trust& trust) {
  Destination destination;
  Together(trees.queries.context, [&] {
    destination =
        ResultStore<Kept>::Allocate(output, trees.queries.given(), width);
  });
  const auto run = [&]<int kDimensions>() {
    return RunInDimensions<Kept, kDimensions>(rule, trees, width, destination,
                                              options, trust);
  };
  constexpr int kFixed = FixedDimensions<Rule>();
  const int dimensions = trees.queries.dimensions();
  if (kFixed != kAnyDimensions && dimensions != kFixed) {
    throw InputError("the rule is for " + std::to_string(kFixed) +
                     " dimensions, but the points have " +
                     std::to_string(dimensions));
  }
  if constexpr (kFixed == kAnyDimensions && !Trust::kSkeptical) {
    if (dimensions == 2) return run.template operator()<2>();
    if (dimensions == 3) return run.template operator()<3>();
  }
  return run.template operator()<kFixed>();
}

template <class Rule, class Trust>
auto Execute(const Rule& rule, const Trees& trees, const RunOptions& options,
             Trust& trust);

// Sets the lists' offsets, and returns the mean length of a list.
template <class Rule, class Trust, class Output>
int CountRecords(Output& lists, const Rule& rule, const Trees& trees,
                 const RunOptions& options, Trust& trust) {
  Eigen::VectorX<std::int64_t> counts;
  if constexpr (kNamesCountingRule<Rule> && !Trust::kSkeptical) {
    counts = Execute(rule.CountingRule(), trees, options, trust);
  } else {
    Trust same = trust;  // Both runs must follow the same verdicts.
    RunInto<Counted<RecordOf<Rule>>>(counts, rule, trees, 0, options, same);
  }
  lists.offsets.setZero(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), lists.offsets.begin() + 1);
  const Context& context = trees.queries.context;
  const std::int64_t here = lists.offsets[counts.size()];
  const std::int64_t all = AllReduce(context, here);
  RequireMemory(
      context,
      static_cast<double>(here) * (kWordBytes + sizeof(RecordOf<Rule>)),
      std::string("the lists, of ") + std::to_string(all) + " entries,");
  return static_cast<int>(
      Min(all / Max(trees.queries.shares.total, 1), kMaxResultWidth));
}

template <class Rule>
int CheckedWidth(const Rule& rule, const TreeData& queries) {
  using Store = ResultStore<KeptOf<Rule>>;
  int width = 0;
  if constexpr (Store::kNeedsWidth) {
    Together(queries.context, [&] {
      const std::int64_t wanted = rule.ResultWidth();
      if (wanted < 1 || wanted > kMaxResultWidth) {
        throw InputError("a result needs a width from 1 to 1000000, not " +
                         std::to_string(wanted));
      }
      width = static_cast<int>(wanted);
    });
  }
  RequireMemory(queries.context,
                static_cast<double>(queries.given()) *
                    static_cast<double>(Store::BytesPerQuery(width)),
                "the results");
  return width;
}

template <class Rule, class Trust>
auto Execute(const Rule& rule, const Trees& trees, const RunOptions& options,
             Trust& trust) {
  using Kept = KeptOf<Rule>;
  using Output = typename ResultStore<Kept>::Output;
  const Runtime::Call call(trees.queries.context.state().runtime);
  CheckPass(trees.queries, trees.references, options);

  Output output;
  int width = 0;
  if constexpr (kHasRecord<Rule>) {
    width = CountRecords(output, rule, trees, options, trust);
  } else {
    width = CheckedWidth(rule, trees.queries);
  }
  [[maybe_unused]] auto global =
      RunInto<Kept>(output, rule, trees, width, options, trust);
  if constexpr (!kHasGlobal<Rule>) {
    return output;
  } else if constexpr (std::is_same_v<Kept, Absent>) {
    return global;
  } else {
    return Outcome<Output, GlobalOf<Rule>>{std::move(output),
                                           std::move(global)};
  }
}

}  // namespace copse::internal
