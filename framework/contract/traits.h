#pragma once

#include <array>
#include <string_view>
#include <type_traits>
#include <vector>

#include "copse/framework/contract/bounds.h"
#include "copse/framework/contract/names.h"
#include "copse/framework/result_kind.h"
#include "copse/framework/verdict.h"

// Which parts a rule declares, and the types that follow from them.
namespace copse::internal {

// Name##Of<Rule> is the rule's type of that name, or else the fallback.
#define COPSE_OPTIONAL_TYPE(Name, Fallback)         \
  template <class Rule>                             \
  struct Name##Part {                               \
    using Type = Fallback;                          \
  };                                                \
  template <class Rule>                             \
  requires requires { typename Rule::Name; }        \
  struct Name##Part<Rule> {                         \
    using Type = typename Rule::Name;               \
  };                                                \
  template <class Rule>                             \
  using Name##Of = typename Name##Part<Rule>::Type; \
  template <class Rule>                             \
  inline constexpr bool kHas##Name = requires {     \
    typename Rule::Name;                            \
  };
COPSE_OPTIONAL_TYPE(Result, Absent)
COPSE_OPTIONAL_TYPE(Record, Absent)
COPSE_OPTIONAL_TYPE(Global, Absent)
COPSE_OPTIONAL_TYPE(Bound, Absent)
COPSE_OPTIONAL_TYPE(Postponed, Absent)
COPSE_OPTIONAL_TYPE(QueryStat, Absent)
COPSE_OPTIONAL_TYPE(ReferenceStat, Absent)
COPSE_OPTIONAL_TYPE(QueryColumns, Columns<>)
COPSE_OPTIONAL_TYPE(ReferenceColumns, Columns<>)
#undef COPSE_OPTIONAL_TYPE

// kDeclares##Name<Class> tells whether a rule has a member of that name.
#define COPSE_OPTIONAL_METHOD(Name) COPSE_DETECT_MEMBER(kDeclares##Name, Name)
COPSE_OPTIONAL_METHOD(BaseCase)
COPSE_OPTIONAL_METHOD(LeafCase)
COPSE_OPTIONAL_METHOD(ScalarCase)
COPSE_OPTIONAL_METHOD(BaseCaseRadius)
COPSE_OPTIONAL_METHOD(Summarize)
COPSE_OPTIONAL_METHOD(SummarizeNodes)
COPSE_OPTIONAL_METHOD(SummarizeNodePairs)
COPSE_OPTIONAL_METHOD(Start)
COPSE_OPTIONAL_METHOD(Finish)
COPSE_OPTIONAL_METHOD(StartGlobal)
COPSE_OPTIONAL_METHOD(CountingRule)
COPSE_OPTIONAL_METHOD(Parameters)
// These are of a kind of result, or of its Store.
COPSE_OPTIONAL_METHOD(Findings)
COPSE_OPTIONAL_METHOD(Read)
COPSE_OPTIONAL_METHOD(Write)
COPSE_OPTIONAL_METHOD(Refresh)
COPSE_OPTIONAL_METHOD(SquaredLimit)
COPSE_OPTIONAL_METHOD(IsSettled)
COPSE_OPTIONAL_METHOD(UpdateTotals)
COPSE_OPTIONAL_METHOD(FinishBlock)
#undef COPSE_OPTIONAL_METHOD

template <class Rule>
inline constexpr bool kIsSymmetric = requires {
  requires Rule::kSymmetric;
};

template <class Rule>
inline constexpr bool kIsSelfContained = requires {
  requires Rule::kSelfContained;
};

template <class Rule>
inline constexpr bool kTakesAnyMetric = requires {
  requires Rule::kAnyMetric;
};

template <class Rule>
consteval int FixedDimensions() {
  if constexpr (requires { Rule::kDimensions; }) {
    return Rule::kDimensions;
  } else {
    return kAnyDimensions;
  }
}

template <class Rule>
bool CountsSelfPairs(const Rule& rule) {
  if constexpr (requires { rule.self_pairs; }) {
    return rule.self_pairs;
  } else {
    return false;
  }
}

// No base case with a greater square changes anything. A formula has that
// square already, and gives it as a Distance.
template <class Rule>
double SquaredBaseCaseRadius(const Rule& rule, bool on_sphere) {
  if constexpr (!kDeclaresBaseCaseRadius<Rule>) {
    return kInfinity;
  } else if constexpr (requires { rule.BaseCaseRadius().squared(); }) {
    return rule.BaseCaseRadius().squared();
  } else {
    return rule.BaseCaseRadius().squared(on_sphere);
  }
}

template <class Rule>
GlobalOf<Rule> StartingGlobal(const Rule& rule) {
  if constexpr (kDeclaresStartGlobal<Rule>) {
    return rule.StartGlobal();
  } else {
    return {};
  }
}

template <auto... kColumns>
std::vector<ColumnName> NamesOf(Columns<kColumns...> /*list*/) {
  static_assert(sizeof...(kColumns) <= kMaxRuleColumns,
                "A rule may read up to 16 columns on each side.");
  return {decltype(kColumns)::kName...};
}

// Whether the second list has every column of the first.
template <auto... kColumns, class List>
consteval bool AreAmong(Columns<kColumns...> /*some*/, List /*all*/) {
  return ((SlotOf<decltype(kColumns)>(List()) >= 0) && ...);
}

// Whether the rule lists the same columns for both points of a pair. `Finish`
// sees no pair, so a rule that has one may list more for the queries.
template <class Rule>
inline constexpr bool kSidesListAlike =
    AreAmong(ReferenceColumnsOf<Rule>(), QueryColumnsOf<Rule>()) &&
    (kDeclaresFinish<Rule> ||
     AreAmong(QueryColumnsOf<Rule>(), ReferenceColumnsOf<Rule>()));

// GCC and Clang both end a function's name with "Rule = TYPE]".
template <class Rule>
auto TypeNameOf() {
  const std::string_view function = __PRETTY_FUNCTION__;
  const std::size_t start = function.find("= ") + 2;
  return function.substr(start, function.size() - 1 - start);
}

// Stands for the Result of a rule that declares a Record.
template <class Record>
struct RecordLists {};

// A base for the `KindFor` of a kind that needs nothing of the rule.
template <class Kind>
struct PlainKind {
  using Type = Kind;
  static consteval bool Fits() { return true; }
};

// Finds the ResultKind for what a rule declares as its Result. A user's kind is
// named there itself. Each of Copse's own specializes this for its tag, and
// checks in `Fits` what it needs of the rule.
template <class Result, class Rule>
struct KindFor : PlainKind<Result> {};

template <class Rule>
using KindFinder =
    KindFor<std::conditional_t<kHasRecord<Rule>, RecordLists<RecordOf<Rule>>,
                               ResultOf<Rule>>,
            Rule>;
template <class Rule>
using KindOf = typename KindFinder<Rule>::Type;

template <class Kind>
inline constexpr bool kAllowsSymmetry = requires {
  requires Kind::kAllowsSymmetry;
};

template <class Kind>
inline constexpr bool kNeedsOneSet = requires {
  requires Kind::kOneSet;
};

template <class Kind>
inline constexpr bool kIgnoresRepeats = requires {
  requires Kind::kIgnoresRepeats;
};

// Whether the store itself takes a node whole where `Score` summarizes.
template <class Kind>
inline constexpr bool kStoreSummarizes =
    kDeclaresSummarize<typename Kind::Store>;

template <class Rule, class Kind>
inline constexpr bool kSummarizesBlocks =
    kDeclaresSummarize<Rule> || kStoreSummarizes<Kind>;
template <class Rule, class Kind>
inline constexpr bool kSummarizesNodes =
    kDeclaresSummarizeNodes<Rule> || kDeclaresSummarizeNodePairs<Rule> ||
    kStoreSummarizes<Kind>;
template <class Rule, class Kind>
inline constexpr bool kSummarizes =
    kSummarizesBlocks<Rule, Kind> || kSummarizesNodes<Rule, Kind>;

// The types that a rule's methods are called with, in one MetricSpace.
template <class Rule, class Space>
struct RuleViews {
  using Bounds = BoundKind<BoundOf<Rule>>;
  using Queries = Side<Space, QueryColumnsOf<Rule>, QueryStatOf<Rule>>;
  using References =
      Side<Space, ReferenceColumnsOf<Rule>, ReferenceStatOf<Rule>>;

  using QueryNode = NodeView<Queries>;
  using Block = BlockView<Queries>;
  using ScoredNode = NodeView<Queries, typename Bounds::OfNode>;
  using ScoredBlock = BlockView<Queries, typename Bounds::OfBlock>;
  using Reference = NodeView<References>;
  using Leaf = LeafView<References>;
  using NodePairs = NodePairsView<Queries, References, PostponedOf<Rule>>;
};

// The views with which a rule is checked at compile time.
template <class Rule>
using PlainViews = RuleViews<Rule, MetricSpace<FixedDimensions<Rule>()>>;

// Whether the rule's `BestKey` decides which references are visited first.
template <class Rule>
concept OrdersByKey = kHasBound<Rule> &&
    requires(const Rule& rule,
             const typename PlainViews<Rule>::ScoredNode& query,
             const typename PlainViews<Rule>::Reference& reference) {
  { rule.BestKey(query, reference) } -> std::convertible_to<double>;
};

}  // namespace copse::internal
