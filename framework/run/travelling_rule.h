#pragma once

#include <mutex>

#include "copse/comm/collectives.h"
#include "copse/framework/pass/helper_pass.h"
#include "copse/framework/run/modes.h"

// In a batch, a rank whose own job has ended helps with another job. It has
// never seen that job's rule, so the rule is sent to it, and its findings are
// sent back.
namespace copse::internal {

// The value is trivially copyable, or is a std::vector of such.
template <class Value>
Bytes PackValue(const Value& value) {
  if constexpr (Plain<Value>) {
    return Pack(value);
  } else {
    return PackArray(value);
  }
}

template <class Value>
Value UnpackValue(const Bytes& bytes) {
  if constexpr (Plain<Value>) {
    return Reader(bytes).Read<Value>();
  } else {
    return ToVector<typename Value::value_type>(bytes);
  }
}

// Whether the rule can be sent, and all that its kind of result finds can come
// back.
template <class Rule, class Kind>
inline constexpr bool kTravels =
    (kIsSelfContained<Rule> ||
     kDeclaresParameters<Rule>)&&(kDeclaresFindings<Kind> ||
                                  requires { requires Kind::kRowsOnly; });

template <class Rule, class Kind, class Space>
class TravellingRule {
  using State = PassState<Rule, Kind, Space>;

 public:
  static Pass::ForHelpers ForHelpers(State& state) {
    Bytes rule =
        Pack(state.filter, state.space.metric(), state.products != nullptr);
    if constexpr (kDeclaresParameters<Rule>) {
      AppendSized(rule, PackValue(state.rule.Parameters()));
    } else {
      Append(rule, state.rule);
    }
    return {kRunner, std::move(rule),
            [&state](Reader& findings) { Absorb(state, findings); }};
  }

 private:
  static Rule ReadRule(Reader& reader) {
    if constexpr (kDeclaresParameters<Rule>) {
      using Parameters =
          std::decay_t<decltype(std::declval<const Rule&>().Parameters())>;
      return Rule::FromParameters(
          UnpackValue<Parameters>(reader.ReadSized<Bytes>()));
    } else {
      return reader.Read<Rule>();
    }
  }

  static Bytes RunAsHelper(HelperPass& pass, Reader& reader) {
    const auto filter = reader.Read<PairFilter<kIsSymmetric<Rule>>>();
    const Space space(pass.queries().data().geometry,
                      reader.Read<typename Space::MetricType>());
    const bool multiplies = reader.Read<bool>();
    ProductPlan products{.dimensions = space.dimensions()};
    if constexpr (Space::kHasTreeMetric) products.metric = space.metric();
    const Rule rule = ReadRule(reader);
    ResultSetting setting(pass.queries(), pass.references(),
                          pass.in_tree_order());
    Kind kind(rule, setting);
    GlobalOf<Rule> global = StartingGlobal(rule);
    State state{rule,
                kind,
                space,
                filter,
                &pass.references().data().own(),
                pass.queries().size(),
                pass.references().size(),
                pass.in_tree_order(),
                global,
                multiplies ? &products : nullptr};
    pass.Run(setting.destination(), VisitOrder<Rule, Kind, Space>::kOfPass,
             [&](const GrainSetting& grain) {
               return QuickToRun::MakeTask(state, grain);
             });
    Bytes findings;
    if constexpr (kHasGlobal<Rule>) AppendSized(findings, PackValue(global));
    if constexpr (kDeclaresFindings<Kind>)
      AppendSized(findings, kind.Findings());
    return findings;
  }

  static void Absorb([[maybe_unused]] State& state,
                     [[maybe_unused]] Reader& findings) {
    if constexpr (kHasGlobal<Rule>) {
      const auto part =
          UnpackValue<GlobalOf<Rule>>(findings.ReadSized<Bytes>());
      const std::lock_guard lock(state.mutex);
      state.rule.Combine(state.global, part);
    }
    if constexpr (kDeclaresFindings<Kind>) {
      state.kind.Absorb(findings.ReadSized<decltype(state.kind.Findings())>());
    }
  }

  static inline const int kRunner = HelperPass::Register(RunAsHelper);
};

}  // namespace copse::internal
