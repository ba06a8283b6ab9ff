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
#include "copse/framework/run/policies.h"
#include "copse/framework/run/prepared_trees.h"
#include "copse/framework/run/travelling_rule.h"

// Takes a call of `Run` from the rule to its results. Read it from the bottom
// up: `Execute`, `RunOnPrepared`, `RunWithKind` and `RunInSpace`. All are
// collective.
namespace copse::internal {

// How a rule is to be run.
struct Request {
  std::string_view call;  // The public function, for messages.
  const RunOptions& options;
  bool in_tree_order = false;
};

// Checks that the ranks' kinds of result agree and fit in memory, and allocates
// their arrays.
void AllocateResults(std::string_view call, std::size_t bytes_per_query,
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

// Hands the traversal to `RunPass`, which knows no types. Adds to `global` what
// this rank's grains found.
template <class Rule, class Kind, class Space, class Policy>
void RunInSpace(const Rule& rule, Kind& kind, const Space& space,
                const auto& trees, const ResultSetting& setting,
                const RunOptions& options, Policy& policy,
                GlobalOf<Rule>& global) {
  PassState<Rule, Kind, Space> state{rule,
                                     kind,
                                     space,
                                     trees.FilterFor(rule),
                                     &trees.references().data().own(),
                                     setting.in_tree_order(),
                                     global};
  Pass pass{
      trees.paged_queries(),
      trees.paged_references(),
      setting.destination(),
      kind.bytes_per_query(),
      VisitOrder<Rule, Kind, Space>::kOfPass,
      [&](const GrainSetting& grain) { return policy.MakeTask(state, grain); }};
  if constexpr (Policy::kSpecializes && kTravels<Rule, Kind>) {
    pass.helpers = TravellingRule<Rule, Kind, Space>::ForHelpers(state);
  }
  RunPass(pass, options);
}

// Makes the kind of result, runs one pass, and collects what it gave. `adjust`
// may change the kind before its arrays are allocated.
template <class Kind, class Given, class Policy>
auto RunWithKind(const Given& given, const auto& trees, const Request& request,
                 Policy& policy, auto adjust) {
  using Rule = RuleTypeIn<Given>;
  const Rule& rule = RuleIn(given);
  const Context& context = trees.queries().context();

  ResultSetting setting(trees.queries(), trees.references(),
                        request.in_tree_order);
  std::optional<Kind> kind;
  GlobalOf<Rule> global{};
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
  AllocateResults(request.call, kind->bytes_per_query(),
                  kNamesWrite<typename Kind::Store>, setting);

  InSpaceOf<Policy::kSpecializes>(
      trees.queries(), given, [&](const auto& space) {
        RunInSpace(rule, *kind, space, trees, setting, request.options, policy,
                   global);
      });
  if constexpr (kHasGlobal<Rule>)
    global = CombineOverRanks(context, rule, global);
  return Outcome<decltype(kind->Collect()), GlobalOf<Rule>>{kind->Collect(),
                                                            std::move(global)};
}

template <class Given, class Policy>
auto Execute(const Given& given, const KdTree& queries,
             const KdTree& references, const Request& request, Policy& policy);

// The first of the two runs of a rule that emits records.
template <class Given, class Policy>
Eigen::VectorX<std::int64_t> CountRecords(const Given& given, const auto& trees,
                                          const Request& request,
                                          Policy& policy) {
  using Rule = RuleTypeIn<Given>;
  if constexpr (kNamesCountingRule<Rule> && Policy::kUsesCountingRule) {
    return Execute(WithMetric(RuleIn(given).CountingRule(), MetricIn(given)),
                   trees.queries(), trees.references(), request, policy);
  } else {
    Policy same =
        policy;  // An audit must follow the same verdicts in both runs.
    return RunWithKind<RecordCountsKind<RecordOf<Rule>>>(given, trees, request,
                                                         same, [](auto&...) {})
        .results;
  }
}

// Returns the outputs that the rule declares.
template <class Given, class Policy>
auto RunOnPrepared(const Given& given, const auto& trees,
                   const Request& request, Policy& policy) {
  using Rule = RuleTypeIn<Given>;
  auto outcome = RunWithKind<KindOf<Rule>>(
      given, trees, request, policy,
      [&]([[maybe_unused]] auto& kind,
          [[maybe_unused]] ResultSetting& setting) {
        if constexpr (kHasRecord<Rule>)
          kind.SetLengths(CountRecords(given, trees, request, policy), setting);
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
template <class Given>
void CheckCallOf(const Given& given, const KdTree& queries,
                 const KdTree& references, const Request& request) {
  CheckCall({request.call, TypeNameOf<Given>(), CountsSelfPairs(RuleIn(given))},
            queries, references, request.options.scheduler);
}

template <class Given, class Policy>
auto Execute(const Given& given, const KdTree& queries,
             const KdTree& references, const Request& request, Policy& policy) {
  const Runtime::Call call(queries.context().runtime());
  CheckCallOf(given, queries, references, request);
  const PreparedTrees<Given, Policy::kSpecializes> trees(given, queries,
                                                         references);
  return RunOnPrepared(given, trees, request, policy);
}

// An invalid rule gets its one compile error, and nothing more is instantiated.
template <class Policy, class Given>
auto ExecuteIfValid(const Given& given, const KdTree& queries,
                    const KdTree& references, const Request& request) {
  if constexpr (IsValidRule<Given>()) {
    Policy policy;
    return Execute(given, queries, references, request, policy);
  } else {
    return Absent();
  }
}

}  // namespace copse::internal
