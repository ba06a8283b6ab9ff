#pragma once

#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include "copse/base/internal/bytes.h"
#include "copse/framework/contract/calls.h"
#include "copse/framework/contract/misspellings.h"
#include "copse/framework/contract/traits.h"
#include "copse/framework/with_metric.h"

// Checks a rule's methods against the parts that it declares. A rule that
// breaks the contract gets one compile error, which says how the part should
// read.
namespace copse::internal {

template <class T>
inline constexpr bool kIsPlainVector = false;
template <Plain T>
inline constexpr bool kIsPlainVector<std::vector<T>> = true;

template <class T>
inline constexpr bool kIsVerdict = false;
template <class Prune, class Summarize>
inline constexpr bool kIsVerdict<Verdict<Prune, Summarize>> = true;

template <class Rule>
inline constexpr bool kIsRemade = requires(const Rule& rule) {
  Rule(Rule::FromParameters(rule.Parameters()));
  requires Plain<std::decay_t<decltype(rule.Parameters())>> ||
      kIsPlainVector<std::decay_t<decltype(rule.Parameters())>>;
};

template <class Rule>
consteval bool PartsAreValid() {
  using Global = GlobalOf<Rule>;
  // clang-format off
  COPSE_REQUIRE(std::is_class_v<Rule> && !std::is_final_v<Rule>,
      "must be a class that is not final.")
  COPSE_REQUIRE(kHasResult<Rule> || kHasRecord<Rule> || kHasGlobal<Rule>,
      "declares no output: it needs a Result, a Record or a Global.")
  COPSE_REQUIRE(!(kHasResult<Rule> && kHasRecord<Rule>),
      "may declare a Result or a Record, but not both.")
  COPSE_REQUIRE(Plain<Global> || kIsPlainVector<Global>,
      "needs a Global that is trivially copyable, or a std::vector of such values.")
  COPSE_REQUIRE(!kIsSelfContained<Rule> || Plain<Rule>,
      "sets kSelfContained, so it must be trivially copyable. One that owns memory has Parameters instead.")
  COPSE_REQUIRE(!kDeclaresParameters<Rule> || kIsRemade<Rule>,
      "has Parameters, so it needs `static Rule FromParameters(P)` for the plain value, or std::vector of such, that it returns.")
  COPSE_REQUIRE(!requires { Rule::kSelfPairs; },
      "has kSelfPairs, which Copse does not read: write `bool self_pairs = true;`.")
  COPSE_REQUIRE(BoundKind<BoundOf<Rule>>::kValid,
      "needs a Bound that is double, a std::array of doubles, or the Bound of copse::Nearest, Smallest or Largest.")
  COPSE_REQUIRE(!kHasBound<Rule> || kHasResult<Rule>,
      "declares a Bound, which needs a Result.")
  COPSE_REQUIRE(std::is_trivially_destructible_v<QueryStatOf<Rule>> &&
                std::is_trivially_destructible_v<ReferenceStatOf<Rule>>,
      "needs a QueryStat and ReferenceStat that own no memory: they travel as bytes.")
  COPSE_REQUIRE((!StatLayout<QueryStatOf<Rule>>::kIsRow || CanQueryStatWidth<Rule>(Types<>())) &&
                (!StatLayout<ReferenceStatOf<Rule>>::kIsRow || CanReferenceStatWidth<Rule>(Types<>())),
      "has a statistic that is a copse::Row, so it needs `int QueryStatWidth() const` or `int ReferenceStatWidth() const`, whichever side that is.")
  COPSE_REQUIRE(!kDeclaresBaseCaseRadius<Rule> || requires(const Rule& rule) { rule.BaseCaseRadius().value(); },
      "needs `copse::Radius BaseCaseRadius() const`.")
  COPSE_REQUIRE(kDeclaresBaseCase<Rule> + kDeclaresLeafCase<Rule> + kDeclaresScalarCase<Rule> == 1,
      "needs exactly one of BaseCase, LeafCase and ScalarCase.")
  return true;
  // clang-format on
}

// The type in which a Store shows one lane of its result to a ScalarCase.
template <class Store>
struct ScalarPart {
  using Type = void;
};
template <class Store>
requires requires { typename Store::Scalar; }
struct ScalarPart<Store> {
  using Type = typename Store::Scalar;
};

template <class Rule>
consteval bool KindIsValid() {
  using Kind = KindOf<Rule>;
  // clang-format off
  COPSE_REQUIRE(ResultKind<Kind> || !kHasRecord<Rule>,
      "needs a Record that is double, std::int64_t, a std::array of one of those, or a std::tuple of any of these.")
  COPSE_REQUIRE(ResultKind<Kind>,
      "needs a Result that is double, std::int64_t, a std::array or copse::Row of one of those, a std::tuple of numbers and arrays, one of the kinds in copse/framework/results.h, or a copse::ResultKind.")
  if constexpr (!KindFinder<Rule>::Fits()) return false; else
  COPSE_REQUIRE((std::constructible_from<Kind, const Rule&, ResultSetting&>),
      "has a Result that needs the constructor `(const auto& rule, copse::ResultSetting& setting)`.")
  COPSE_REQUIRE(!kIsSymmetric<Rule> || kAllowsSymmetry<Kind>,
      "sets kSymmetric, so it can have no result for each query: references are read-only. It may have a Global, Links or a Histogram.")
  COPSE_REQUIRE(!kDeclaresScalarCase<Rule> || !std::is_void_v<typename ScalarPart<typename Kind::Store>::Type>,
      "has a ScalarCase, which takes only a Global or a Result of fixed width.")
  COPSE_REQUIRE(!kStoreSummarizes<Kind> || !(kHasBound<Rule> || kHasGlobal<Rule> || kHasPostponed<Rule> || kDeclaresSummarize<Rule> || kDeclaresSummarizeNodes<Rule>),
      "has Links, or another Result that skips and summarizes pairs itself, so it can have no Bound, Global, Postponed or Summarize.")
  COPSE_REQUIRE(!kHasBound<Rule> || kDeclaresRead<typename Kind::Store>,
      "declares a Bound, but its Result has nothing for BoundOf to read.")
  return true;
  // clang-format on
}

template <class Rule, class Side>
consteval bool StatIsValid() {
  using Stat = typename Side::Stat;
  using Node = const NodeView<Side>&;
  // It makes a span const, as one may be taken by value.
  using Handle = typename StatLayout<Stat>::Handle const&;
  constexpr bool kNone = std::is_same_v<Stat, Absent>;
  // clang-format off
  COPSE_REQUIRE(kNone || CanLeafStat<Rule>(Types<const LeafView<Side>&, Handle>()),
      "declares a statistic, so it needs `void LeafStat(const auto& leaf, Stat& stat) const`.")
  COPSE_REQUIRE(kNone || CanMergeStats<Rule>(Types<Node, Node, Node, Handle>()),
      "declares a statistic, so it needs `void MergeStats(const auto& node, const auto& left, const auto& right, Stat& stat) const`.")
  return true;
  // clang-format on
}

template <class Rule, class Views>
consteval bool ScoreIsValid() {
  using Reference = const typename Views::Reference&;
  using Node = const typename Views::ScoredNode&;
  using Block = const typename Views::ScoredBlock&;
  // clang-format off
  COPSE_REQUIRE(CanScore<Rule>(Types<Node, Reference>()) && CanScore<Rule>(Types<Block, Reference>()),
      "needs `auto Score(const auto& query, const auto& reference) const`.") {
    using Said = decltype(std::declval<const Rule&>().Score(std::declval<Node>(), std::declval<Reference>()));
    COPSE_REQUIRE(kIsVerdict<Said>,
        "needs a Score that returns copse::PruneIf(...) or copse::SummarizeIf(...).") {
      constexpr bool kSaysSo = !std::is_same_v<decltype(Said::summarize), Never>;
      constexpr bool kCan = kDeclaresSummarize<Rule> || kDeclaresSummarizeNodes<Rule> || kDeclaresSummarizeNodePairs<Rule>;
      COPSE_REQUIRE(!kSaysSo || kCan || kStoreSummarizes<KindOf<Rule>>,
          "has a Score that summarizes, so it needs Summarize or SummarizeNodes.")
      COPSE_REQUIRE(kSaysSo || !kCan,
          "has Summarize or SummarizeNodes, but its Score never summarizes: use OrSummarizeIf.")
      return true;
    }
  }
  // clang-format on
}

template <class Rule>
struct Calls {
  using Views = PlainViews<Rule>;
  using Store = typename KindOf<Rule>::Store;
  using Handle = typename Store::Handle;
  using Totals =
      std::conditional_t<kDeclaresUpdateTotals<Store>, Handle, Absent>;
  using Scalar = std::conditional_t<kDeclaresScalarCase<Rule>,
                                    typename ScalarPart<Store>::Type, Absent>;
  using Global = GlobalOf<Rule>;
  using Postponed = PostponedOf<Rule>;
  using Node = const typename Views::QueryNode&;
  using Block = const typename Views::Block&;
  using Reference = const typename Views::Reference&;
  template <class Query>
  using Pair = const PairView<Query, PointView<typename Views::References>>&;

  template <class Own, class... Input>
  static consteval auto Then() {
    return decltype(With<Global>(With<Own>(Types<Input...>())))();
  }
  template <class... Input>
  static consteval auto WithOutputs() {
    return Then<Handle, Input...>();
  }

  static consteval auto ForNodes() {
    return decltype(With<Global>(
        With<Postponed>(With<Totals>(Types<Node, Reference>()))))();
  }

  // clang-format off
  static consteval bool AreValid() {
    COPSE_REQUIRE(!kDeclaresBaseCase<Rule> || CanBaseCase<Rule>(WithOutputs<Pair<typename Views::Block>>()),
        "needs `void BaseCase(const auto& pair, OUTPUTS) const`, with an `auto&` for its Result or Record and then one for its Global.")
    COPSE_REQUIRE(!kDeclaresLeafCase<Rule> || CanLeafCase<Rule>(WithOutputs<Block, const typename Views::Leaf&>()),
        "needs `void LeafCase(const auto& query, const auto& leaf, OUTPUTS) const`, with an `auto&` for its Result or Record and then one for its Global.")
    COPSE_REQUIRE(!kDeclaresScalarCase<Rule> || CanScalarCase<Rule>(Then<Scalar, Pair<PointView<typename Views::Queries>>>()),
        "needs `void ScalarCase(const auto& pair, OUTPUTS) const`, with a reference to its Result and then one to its Global.")
    COPSE_REQUIRE(!kDeclaresSummarize<Rule> || CanSummarize<Rule>(WithOutputs<Block, Reference>()),
        "needs `void Summarize(const auto& query, const auto& reference, OUTPUTS) const`, with references to the outputs of its base case.")
    COPSE_REQUIRE(!kDeclaresSummarizeNodePairs<Rule> || (kHasPostponed<Rule> && !kDeclaresSummarizeNodes<Rule> && CanSummarizeNodePairs<Rule>(Types<const typename Views::NodePairs&>())),
        "needs a Postponed and `void SummarizeNodePairs(const auto& pairs) const`, which takes the place of SummarizeNodes.")
    COPSE_REQUIRE(!(kDeclaresSummarizeNodes<Rule> || kHasPostponed<Rule>) || kDeclaresSummarizeNodePairs<Rule> || CanSummarizeNodes<Rule>(ForNodes()),
        "needs `void SummarizeNodes(const auto& query, const auto& reference, OUTPUTS) const`, with references to its histogram, its Postponed and its Global, if it has them.")
    COPSE_REQUIRE(!kHasPostponed<Rule> || CanPushDown<Rule>(Types<Node, const Postponed&, Node, Postponed&>()),
        "declares Postponed, so it needs `void PushDown(const auto& parent, const Postponed& from, const auto& child, Postponed& to) const`.")
    COPSE_REQUIRE(!kHasPostponed<Rule> || CanApply<Rule>(WithOutputs<Node, const Postponed&, Block>()),
        "declares Postponed, so it needs `void Apply(const auto& leaf, const Postponed& postponed, const auto& query, OUTPUTS) const`.")
    COPSE_REQUIRE(!kHasBound<Rule> || CanBoundOf<Rule>(Types<Block, const Handle&>()),
        "declares a Bound, so it needs `auto BoundOf(const auto& query, const auto& result) const`.")
    COPSE_REQUIRE(!kDeclaresStart<Rule> || (kHasResult<Rule> && CanStart<Rule>(Types<Block, Handle&>())),
        "needs a Result and `void Start(const auto& query, auto& result) const`.")
    COPSE_REQUIRE(!kDeclaresFinish<Rule> || kDeclaresFinishBlock<Store> || CanFinish<Rule>(WithOutputs<Block>()),
        "needs `void Finish(const auto& query, OUTPUTS) const`, with references to the outputs of its base case.")
    COPSE_REQUIRE(!Views::Bounds::kNeedsBestKey || OrdersByKey<Rule>,
        "has the Bound of Smallest or Largest, so it needs `auto BestKey(const auto& query, const auto& reference) const`, which orders the visits.")
    COPSE_REQUIRE(!kHasGlobal<Rule> || CanCombine<Rule>(Types<Global&, const Global&>()),
        "declares a Global, so it needs `void Combine(Global& sum, const Global& part) const`.")
    COPSE_REQUIRE(!kDeclaresStartGlobal<Rule> || CanStartGlobal<Rule>(Types<>()),
        "needs `Global StartGlobal() const`.")
    COPSE_REQUIRE(!kDeclaresCountingRule<Rule> || CanCountingRule<Rule>(Types<>()),
        "needs `auto CountingRule() const`.")
    if constexpr (StatIsValid<Rule, typename Views::References>()) {
      return StatIsValid<Rule, typename Views::Queries>() && ScoreIsValid<Rule, Views>();
    } else {
      return false;
    }
  }
  // clang-format on
};

// `RuleArg` is a rule, or a WithMetric of one.
template <class RuleArg>
consteval bool IsValidRule() {
  using Rule = RuleTypeIn<RuleArg>;
  // clang-format off
  if constexpr (!PartsAreValid<Rule>()) return false; else
  if constexpr (!WarnOfMisspellings<Rule>() || !KindIsValid<Rule>()) return false; else
  COPSE_REQUIRE(Metric<MetricTypeIn<RuleArg>>,
      "was given a metric that is no copse::Metric: a trivially copyable type with `Add(total, separation, axis)` and `Squared(total)`, for doubles and for Reals.")
  COPSE_REQUIRE((std::is_same_v<MetricTypeIn<RuleArg>, Euclidean> || kTakesAnyMetric<Rule>),
      "was given a metric, so it must say that it assumes none: `static constexpr bool kAnyMetric = true;`.")
  return Calls<Rule>::AreValid();
  // clang-format on
}

}  // namespace copse::internal
