#pragma once

#include <utility>

#include "copse/trees/internal/tree_metric.h"
#include "copse/trees/metric.h"

namespace copse {

// Wraps a rule so that it measures distances by the given metric, which may be
// one of your own. The metric is compiled into the rule. You can pass the
// wrapper wherever you can pass a rule:
//
//   copse::Run(copse::WithMetric(rule, copse::Manhattan()), tree, tree);
//
// The rule must declare that it is correct for any metric, with
// `static constexpr bool kAnyMetric = true;`.
template <class Rule, class M>
struct WithMetric {
  WithMetric(Rule rule, M metric) : rule(std::move(rule)), metric(metric) {}

  Rule rule;
  M metric;
};

namespace internal {

// `RuleIn` and `MetricIn` take apart the argument of `Run`, which is either a
// plain rule or a WithMetric.
template <class Rule>
const Rule& RuleIn(const Rule& rule) {
  return rule;
}
template <class Rule, class M>
const Rule& RuleIn(const WithMetric<Rule, M>& rule_arg) {
  return rule_arg.rule;
}

// A TreeMetric here stands for whichever metric the trees have.
template <class Rule>
auto MetricIn(const Rule& /*rule*/) {
  if constexpr (requires { requires Rule::kAnyMetric; }) {
    return TreeMetric();
  } else {
    return Euclidean();
  }
}
template <class Rule, class M>
M MetricIn(const WithMetric<Rule, M>& rule_arg) {
  return rule_arg.metric;
}

template <class RuleArg>
using RuleTypeIn =
    std::remove_cvref_t<decltype(RuleIn(std::declval<const RuleArg&>()))>;
template <class RuleArg>
using MetricTypeIn = decltype(MetricIn(std::declval<const RuleArg&>()));

}  // namespace internal
}  // namespace copse
