#pragma once

#include <mutex>

#include "copse/comm/collectives.h"
#include "copse/framework/internal/traversal.h"
#include "copse/framework/internal/visit.h"

// How a rule gets to a guest, and what the guest finds gets back.
namespace copse::internal {

// A plain value, or a std::vector of such.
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

template <class Rule>
inline constexpr bool kTravels =
    kIsSelfContained<Rule> || kNamesParameters<Rule>;

template <class Rule, class Kept, int kDimensions>
class TravellingRule {
  using State = PassState<Rule, Kept>;

 public:
  static Pass::Guests Welcome(State& state) {
    Bytes rule = Pack(state.filter, state.width);
    if constexpr (kNamesParameters<Rule>) {
      AppendSized(rule, PackValue(state.rule.Parameters()));
    } else {
      Append(rule, state.rule);
    }
    return {kRunner, std::move(rule),
            [&state](Reader& findings) { Absorb(state, findings); }};
  }

 private:
  static Rule ReadRule(Reader& reader) {
    if constexpr (kNamesParameters<Rule>) {
      using Parameters =
          std::decay_t<decltype(std::declval<const Rule&>().Parameters())>;
      return Rule::FromParameters(
          UnpackValue<Parameters>(reader.ReadSized<Bytes>()));
    } else {
      return reader.Read<Rule>();
    }
  }

  static auto PoolFor(const KdTree& queries) {
    if constexpr (Pooled<Kept>) {
      return typename PoolPart<Kept>::Type(queries);
    } else {
      return Absent();
    }
  }

  static Bytes RunAsGuest(Visit& visit, Reader& reader) {
    const auto filter = reader.Read<PairFilter<kIsSymmetric<Rule>>>();
    const int width = reader.Read<int>();
    const Rule rule = ReadRule(reader);
    auto pool = PoolFor(visit.queries());
    State state{rule,
                visit.queries().data().geometry,
                filter,
                width,
                &visit.references().data().own(),
                visit.in_tree_order(),
                pool,
                StartingGlobal(rule)};
    Trusting trust;
    visit.Run(
        {kHasBound<Rule>, kSummarizes<Rule>}, [&](const GrainSetting& setting) {
          return std::make_unique<Traversal<Rule, Kept, kDimensions, Trusting>>(
              state, setting, trust);
        });
    Bytes findings;
    if constexpr (kHasGlobal<Rule>)
      AppendSized(findings, PackValue(state.global));
    if constexpr (Pooled<Kept>) pool.HandOver(findings);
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
    if constexpr (Pooled<Kept>) state.pool.Absorb(findings);
  }

  static inline const int kRunner = Visit::Enrol(RunAsGuest);
};

}  // namespace copse::internal
