#pragma once

#include <concepts>
#include <type_traits>
#include <utility>
#include <vector>

#include "copse/framework/internal/rule_traits.h"

// Checks a rule's methods against the parts that it declares, so that a mistake
// is one short error here and not a long one from inside the traversal.
namespace copse::internal {

template <class T>
inline constexpr bool kIsPlainVector = false;
template <Plain T>
inline constexpr bool kIsPlainVector<std::vector<T>> = true;

template <class T>
inline constexpr bool kIsVerdict = false;
template <class Prune, class Summarize>
inline constexpr bool kIsVerdict<Verdict<Prune, Summarize>> = true;

template <class... T>
struct Types {};

// The list with T at its end, unless T is Absent.
template <class T, class... Listed>
auto With(Types<Listed...> /*list*/)
    -> std::conditional_t<std::is_same_v<T, Absent>, Types<Listed...>,
                          Types<Listed..., T&>>;

template <class Rule>
struct HandlePart {
  using Type = typename ResultStore<KeptOf<Rule>>::Handle;
};
template <class Rule>
requires std::is_same_v<KeptOf<Rule>, Absent>
struct HandlePart<Rule> {
  using Type = Absent;
};

// Only a deduced reference takes it.
struct Uncopyable {
  Uncopyable(const Uncopyable&) = delete;
};

// Whether the method takes one of its outputs, the arguments that are not
// const, by value. What it wrote there would be lost in silence.
template <class Call, class... Before>
consteval bool CopiesAnOutput(Types<Before...> /*seen*/, Types<> /*rest*/) {
  return false;
}
template <class Call, class... Before, class Next, class... After>
consteval bool CopiesAnOutput(Types<Before...> /*seen*/,
                              Types<Next&, After...> /*rest*/) {
  if constexpr (!std::is_const_v<Next>) {
    if constexpr (Call::template kCompiles<Before..., Next&&, After...>) {
      if (!Call::template kCompiles<Before..., Uncopyable&, After...>)
        return true;
    }
  }
  return CopiesAnOutput<Call>(Types<Before..., Next&>(), Types<After...>());
}

// Can##Name<Rule>(Types<...>()) tells whether the call compiles, and copies no
// output.
#define COPSE_CALLABLE(Name)                                        \
  template <class Rule>                                             \
  struct Name##Call {                                               \
    template <class... Argument>                                    \
    static constexpr bool kCompiles = requires(const Rule& rule) {  \
      rule.Name(std::declval<Argument>()...);                       \
    };                                                              \
  };                                                                \
  template <class Rule, class... Argument>                          \
  consteval bool Can##Name(Types<Argument...> arguments) {          \
    return Name##Call<Rule>::template kCompiles<Argument...> &&     \
           !CopiesAnOutput<Name##Call<Rule>>(Types<>(), arguments); \
  }
COPSE_CALLABLE(Score)
COPSE_CALLABLE(BaseCase)
COPSE_CALLABLE(LeafCase)
COPSE_CALLABLE(ScalarCase)
COPSE_CALLABLE(Summarize)
COPSE_CALLABLE(SummarizeNodes)
COPSE_CALLABLE(PushDown)
COPSE_CALLABLE(Apply)
COPSE_CALLABLE(BoundOf)
COPSE_CALLABLE(Start)
COPSE_CALLABLE(Finish)
COPSE_CALLABLE(ResultWidth)
COPSE_CALLABLE(StartGlobal)
COPSE_CALLABLE(Combine)
COPSE_CALLABLE(LeafStat)
COPSE_CALLABLE(MergeStats)
COPSE_CALLABLE(CountingRule)
#undef COPSE_CALLABLE

// Reports a broken clause once, and skips the clauses after it.
#define COPSE_REQUIRE(condition, message)                   \
  if constexpr (constexpr bool kMet = (condition); !kMet) { \
    static_assert(kMet, "The rule " message);               \
    return false;                                           \
  } else

template <class ColumnList, class Result>
consteval bool ListsItsKey(const Result& /*result*/) {
  return true;
}
template <class ColumnList, auto kKey>
consteval bool ListsItsKey(const LightestEdges<kKey>& /*result*/) {
  return SlotOf<decltype(kKey)>(ColumnList()) >= 0 && kKey.kName.is_integer;
}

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
  COPSE_REQUIRE(kHasRecord<Rule> || ResultStore<KeptOf<Rule>>::kValid,
      "needs a Result that is double, std::int64_t, a std::array or copse::Row of one of those, or one of the kinds in copse/framework/results.h.")
  COPSE_REQUIRE(!kHasRecord<Rule> || Shape<RecordOf<Rule>>::kValid,
      "needs a Record that is double, std::int64_t or a std::array of one of those.")
  COPSE_REQUIRE(Plain<Global> || kIsPlainVector<Global>,
      "needs a Global that is trivially copyable, or a std::vector of such values.")
  COPSE_REQUIRE(!kIsSelfContained<Rule> || Plain<Rule>,
      "sets kSelfContained, so it must be trivially copyable. One that owns memory has Parameters instead.")
  COPSE_REQUIRE(!kNamesParameters<Rule> || kIsRemade<Rule>,
      "has Parameters, so it needs `static Rule FromParameters(P)` for the plain value, or std::vector of such, that it returns.")
  COPSE_REQUIRE(!requires { Rule::kSelfPairs; },
      "has kSelfPairs, which Copse does not read: write `bool self_pairs = true;`.")
  COPSE_REQUIRE(BoundKind<BoundOf<Rule>>::kValid,
      "needs a Bound that is double or copse::Nearest::Bound.")
  COPSE_REQUIRE(!kHasBound<Rule> || kHasResult<Rule>,
      "declares a Bound, which needs a Result.")
  COPSE_REQUIRE(!kIsSymmetric<Rule> || kLinks<Rule> || !(kHasResult<Rule> || kHasRecord<Rule>),
      "sets kSymmetric, so it can have no Record, and no Result but Links: references are read-only.")
  COPSE_REQUIRE(!kLinks<Rule> || !(kHasBound<Rule> || kHasGlobal<Rule> || kHasPostponed<Rule> || kNamesSummarize<Rule> || kNamesSummarizeNodes<Rule>),
      "has Links, so it can have no Bound, Global, Postponed or Summarize: the engine skips and summarizes pairs itself.")
  COPSE_REQUIRE(std::is_trivially_destructible_v<QueryStatOf<Rule>> &&
                std::is_trivially_destructible_v<ReferenceStatOf<Rule>>,
      "needs a QueryStat and ReferenceStat that own no memory: they travel as bytes.")
  COPSE_REQUIRE(ListsItsKey<QueryColumnsOf<Rule>>(ResultOf<Rule>()),
      "has LightestEdges, whose key must be a column of std::int64_t in its QueryColumns.")
  COPSE_REQUIRE(kNamesBaseCase<Rule> + kNamesLeafCase<Rule> + kNamesScalarCase<Rule> == 1,
      "needs exactly one of BaseCase, LeafCase and ScalarCase.")
  COPSE_REQUIRE(!kNamesScalarCase<Rule> || !(kHasResult<Rule> || kHasRecord<Rule>) ||
                Shape<ResultOf<Rule>>::kValid,
      "has a ScalarCase, which takes only a Global or a Result of fixed width.")
  return true;
  // clang-format on
}

template <class Rule, class Side>
consteval bool StatIsValid() {
  using Stat = typename Side::Stat;
  using Node = const NodeView<Side>&;
  constexpr bool kNone = std::is_same_v<Stat, Absent>;
  // clang-format off
  COPSE_REQUIRE(kNone || CanLeafStat<Rule>(Types<const LeafView<Side>&, Stat&>()),
      "declares a statistic, so it needs `void LeafStat(const auto& leaf, Stat& stat) const`.")
  COPSE_REQUIRE(kNone || CanMergeStats<Rule>(Types<Node, Node, Node, Stat&>()),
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
      constexpr bool kCan = kNamesSummarize<Rule> || kNamesSummarizeNodes<Rule>;
      COPSE_REQUIRE(!kSaysSo || kCan || kLinks<Rule>,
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
  using Views = RuleViews<Rule, FixedDimensions<Rule>()>;
  using Handle = typename HandlePart<Rule>::Type;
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

  // clang-format off
  static consteval bool AreValid() {
    COPSE_REQUIRE(!kNamesBaseCase<Rule> || CanBaseCase<Rule>(WithOutputs<Pair<typename Views::Block>>()),
        "needs `void BaseCase(const auto& pair, OUTPUTS) const`, with an `auto&` for its Result or Record and then one for its Global.")
    COPSE_REQUIRE(!kNamesLeafCase<Rule> || CanLeafCase<Rule>(WithOutputs<Block, const typename Views::Leaf&>()),
        "needs `void LeafCase(const auto& query, const auto& leaf, OUTPUTS) const`, with an `auto&` for its Result or Record and then one for its Global.")
    COPSE_REQUIRE(!kNamesScalarCase<Rule> || CanScalarCase<Rule>(Then<ResultOf<Rule>, Pair<PointView<typename Views::Queries>>>()),
        "needs `void ScalarCase(const auto& pair, OUTPUTS) const`, with a reference to its Result and then one to its Global.")
    COPSE_REQUIRE(!kNamesSummarize<Rule> || CanSummarize<Rule>(WithOutputs<Block, Reference>()),
        "needs `void Summarize(const auto& query, const auto& reference, OUTPUTS) const`, with references to the outputs of its base case.")
    COPSE_REQUIRE(!(kNamesSummarizeNodes<Rule> || kHasPostponed<Rule>) || CanSummarizeNodes<Rule>(Then<Postponed, Node, Reference>()),
        "needs `void SummarizeNodes(const auto& query, const auto& reference, OUTPUTS) const`, with a reference to its Postponed and then one to its Global.")
    COPSE_REQUIRE(!kHasPostponed<Rule> || CanPushDown<Rule>(Types<Node, const Postponed&, Node, Postponed&>()),
        "declares Postponed, so it needs `void PushDown(const auto& parent, const Postponed& from, const auto& child, Postponed& to) const`.")
    COPSE_REQUIRE(!kHasPostponed<Rule> || CanApply<Rule>(WithOutputs<Node, const Postponed&, Block>()),
        "declares Postponed, so it needs `void Apply(const auto& leaf, const Postponed& postponed, const auto& query, OUTPUTS) const`.")
    COPSE_REQUIRE(!kHasBound<Rule> || CanBoundOf<Rule>(Types<Block, const Handle&>()),
        "declares a Bound, so it needs `auto BoundOf(const auto& query, const auto& result) const`.")
    COPSE_REQUIRE(!kNamesStart<Rule> || (kHasResult<Rule> && CanStart<Rule>(Types<Block, Handle&>())),
        "needs a Result and `void Start(const auto& query, auto& result) const`.")
    COPSE_REQUIRE(!kNamesFinish<Rule> || CanFinish<Rule>(WithOutputs<Block>()),
        "needs `void Finish(const auto& query, OUTPUTS) const`, with references to the outputs of its base case.")
    COPSE_REQUIRE(!ResultStore<KeptOf<Rule>>::kNeedsWidth || CanResultWidth<Rule>(Types<>()),
        "has a Result of run-time width, so it needs `int ResultWidth() const`.")
    COPSE_REQUIRE(!kHasGlobal<Rule> || CanCombine<Rule>(Types<Global&, const Global&>()),
        "declares a Global, so it needs `void Combine(Global& sum, const Global& part) const`.")
    COPSE_REQUIRE(!kNamesStartGlobal<Rule> || CanStartGlobal<Rule>(Types<>()),
        "needs `Global StartGlobal() const`.")
    COPSE_REQUIRE(!kNamesCountingRule<Rule> || CanCountingRule<Rule>(Types<>()),
        "needs `auto CountingRule() const`.")
    if constexpr (StatIsValid<Rule, typename Views::References>()) {
      return StatIsValid<Rule, typename Views::Queries>() && ScoreIsValid<Rule, Views>();
    } else {
      return false;
    }
  }
  // clang-format on
};

#undef COPSE_REQUIRE

template <class Rule>
consteval bool IsValidRule() {
  if constexpr (PartsAreValid<Rule>()) {
    return Calls<Rule>::AreValid();
  } else {
    return false;
  }
}

}  // namespace copse::internal
