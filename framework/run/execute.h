#pragma once

#include <optional>
#include <string_view>
#include <utility>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/framework/contract/validation.h"
#include "copse/framework/pass/first_error.h"
#include "copse/framework/pass/pass.h"
#include "copse/framework/results/all.h"
#include "copse/framework/run/modes.h"
#include "copse/framework/run/prepared_trees.h"
#include "copse/framework/run/travelling_rule.h"

// Takes a call of `Run` from the rule to its results. Read it from the bottom
// up: `ExecuteIfValid`, `Execute`, `RunOnPrepared`, `RunWithKind` and
// `BuildAndRunPass`. All are collective.
//
// `RuleArg` is what the user passed: a rule, or a WithMetric that wraps one.
// `Mode` chooses the traversal: see modes.h.
namespace copse::internal {

// How a rule is to be run.
struct Request {
  std::string_view call;  // The public function, for messages.
  const RunOptions& options;
  bool in_tree_order = false;
};

// Checks that the ranks' kinds of result agree, and that their arrays and
// `other_bytes` fit in memory. Then it allocates the arrays.
void AllocateResults(std::string_view call, std::size_t other_bytes,
                     bool writes_rows, ResultSetting& setting);

template <class Rule, class Global>
Global CombineOverRanks(const Context& context, const Rule& rule,
                        const Global& mine) {
  FirstError error;
  const auto combine = [&](Bytes& lower, const Bytes& upper) {
    error.Try([&] {
      auto sum = UnpackValue<Global>(lower);
      rule.Combine(sum, UnpackValue<Global>(upper));
      lower = PackValue(sum);
    });
  };
  const Bytes all = AllReduceBytes(context.mailbox(), PackValue(mine), combine,
                                   "the combining of a global result");
  error.ThrowOnAllRanks(context);
  return UnpackValue<Global>(all);
}

template <class Rule, class Kind, class Space>
ScreenedSearch ScreenedSearchOf(const Rule& rule) {
  ScreenedSearch search{.squared_radius =
                            SquaredBaseCaseRadius(rule, /*on_sphere=*/false)};
  if constexpr (GrainState<Rule, Kind, Space>::kMayBeSieved) {
    search.neighbors = ScreenedSearch::kUsualNeighbors;
    if constexpr (requires { rule.ResultWidth(); })
      search.neighbors = rule.ResultWidth();
  }
  return search;
}

// Hides the rule's type behind `Pass::make_task`, and runs the pass. Adds to
// `global` what this rank's grains found.
template <class Rule, class Kind, class Space, class Mode>
void BuildAndRunPass(const Rule& rule, Kind& kind, const Space& space,
                     const auto& trees, const ResultSetting& setting,
                     const RunOptions& options, Mode& mode,
                     GlobalOf<Rule>& global) {
  PassState<Rule, Kind, Space> state{rule,
                                     kind,
                                     space,
                                     trees.FilterFor(rule),
                                     &trees.references().outline().own(),
                                     trees.queries().size(),
                                     trees.references().size(),
                                     setting.in_tree_order(),
                                     global};
  std::optional<ProductPlan> products;
  using State = GrainState<Rule, Kind, Space>;
  if constexpr (Mode::kMultiplies && State::kMayMultiply) {
    products = PlanProducts(trees.queries(), trees.references(),
                            trees.paged_references().local(),
                            ScreenedSearchOf<Rule, Kind, Space>(rule));
    if (products) state.products = &*products;
  }
  Pass pass{
      trees.paged_queries(),
      trees.paged_references(),
      setting.destination(),
      kind.bytes_per_query(),
      Mode::template kOrder<Rule, Kind, Space>,
      [&](const GrainSetting& grain) { return mode.MakeTask(state, grain); }};
  if constexpr (Mode::kSpecializes && kTravels<Rule, Kind>) {
    pass.helpers = TravellingRule<Rule, Kind, Space>::ForHelpers(state);
  }
  RunPass(pass, options);
}

// Makes the kind of result, runs one pass, and collects what it gave. Only a
// rule with a Record uses `adjust`, to set the lengths of its lists before they
// are allocated.
template <class Kind, class RuleArg, class Mode>
auto RunWithKind(const RuleArg& rule_arg, const auto& trees,
                 const Request& request, Mode& mode, auto adjust) {
  using Rule = RuleTypeIn<RuleArg>;
  const Rule& rule = RuleIn(rule_arg);
  const Context& context = trees.queries().context();

  ResultSetting setting(trees.queries(), trees.references(),
                        request.in_tree_order);
  std::optional<Kind> kind;
  GlobalOf<Rule> global{};
  // If this throws on any rank, it throws on all.
  Together(context, [&] {
    CheckOptionsOfRun(request.options);
    if (kNeedsOneSet<Kind> && trees.queries() != trees.references()) {
      throw InputError(
          "a rule with Links, or with a kind of result that sets kOneSet, runs "
          "on one set of points");
    }
    kind.emplace(rule, setting);
    global = StartingGlobal(rule);
  });
  adjust(*kind, setting);
  std::size_t other_bytes = 0;
  if constexpr (requires { kind->bytes_per_rank(); })
    other_bytes = kind->bytes_per_rank();
  AllocateResults(request.call, other_bytes,
                  kDeclaresWrite<typename Kind::Store>, setting);

  DispatchOnSpace<Mode::kSpecializes>(
      trees.queries().data().geometry, rule_arg, [&](const auto& space) {
        BuildAndRunPass(rule, *kind, space, trees, setting, request.options,
                        mode, global);
      });
  if constexpr (kHasGlobal<Rule>)
    global = CombineOverRanks(context, rule, global);
  return Outcome<decltype(kind->Collect()), GlobalOf<Rule>>{kind->Collect(),
                                                            std::move(global)};
}

template <class RuleArg, class Mode>
auto Execute(const RuleArg& rule_arg, const KdTree& queries,
             const KdTree& references, const Request& request, Mode& mode,
             const PreparedReferences& prepared = {});

template <class RuleArg>
auto CountingRuleOf(const RuleArg& rule_arg) {
  return WithMetric(RuleIn(rule_arg).CountingRule(), MetricIn(rule_arg));
}

// The first of the two runs of a rule that emits records.
template <class RuleArg, class Mode>
Eigen::VectorX<std::int64_t> CountRecords(const RuleArg& rule_arg,
                                          const auto& trees,
                                          const Request& request, Mode& mode) {
  using Rule = RuleTypeIn<RuleArg>;
  if constexpr (kDeclaresCountingRule<Rule> && Mode::kUsesCountingRule) {
    return Execute(CountingRuleOf(rule_arg), trees.queries(),
                   trees.references(), request, mode, trees.for_counting());
  } else {
    Mode same = mode;  // An audit must follow the same verdicts in both runs.
    return RunWithKind<RecordCountsKind<RecordOf<Rule>>>(
               rule_arg, trees, request, same, [](auto&...) {})
        .results;
  }
}

// Returns the outputs that the rule declares.
template <class RuleArg, class Mode>
auto RunOnPrepared(const RuleArg& rule_arg, const auto& trees,
                   const Request& request, Mode& mode) {
  using Rule = RuleTypeIn<RuleArg>;
  auto outcome = RunWithKind<KindOf<Rule>>(
      rule_arg, trees, request, mode,
      [&]([[maybe_unused]] auto& kind,
          [[maybe_unused]] ResultSetting& setting) {
        if constexpr (kHasRecord<Rule>)
          kind.SetLengths(CountRecords(rule_arg, trees, request, mode),
                          setting);
      });
  if constexpr (!kHasGlobal<Rule>) {
    return std::move(outcome.results);
  } else if constexpr (std::is_same_v<decltype(outcome.results), Absent>) {
    return std::move(outcome.global);
  } else {
    return outcome;
  }
}

// Throws InputError unless all ranks make the same call, on trees that fit.
template <class RuleArg>
void CheckCallOf(const RuleArg& rule_arg, const KdTree& queries,
                 const KdTree& references, const Request& request) {
  CheckCall(
      {request.call, TypeNameOf<RuleArg>(), CountsSelfPairs(RuleIn(rule_arg))},
      queries, references, request.options.scheduler);
}

template <class RuleArg, class Mode>
auto Execute(const RuleArg& rule_arg, const KdTree& queries,
             const KdTree& references, const Request& request, Mode& mode,
             const PreparedReferences& prepared) {
  const Runtime::Call call(queries.context().runtime());
  CheckCallOf(rule_arg, queries, references, request);
  const PreparedTrees<RuleArg, Mode::kSpecializes> trees(rule_arg, queries,
                                                         references, prepared);
  return RunOnPrepared(rule_arg, trees, request, mode);
}

// An invalid rule gets its one compile error, and nothing more is instantiated.
template <class Mode, class RuleArg>
auto ExecuteIfValid(const RuleArg& rule_arg, const KdTree& queries,
                    const KdTree& references, const Request& request) {
  if constexpr (IsValidRule<RuleArg>()) {
    Mode mode;
    return Execute(rule_arg, queries, references, request, mode);
  } else {
    return Absent();
  }
}

}  // namespace copse::internal
