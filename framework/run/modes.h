#pragma once

#include <memory>

#include "copse/framework/traversal/traversal.h"

// A mode chooses the traversal of a run. The checker has one more, `Audit`.
namespace copse::internal {

// The mode of `Run`.
struct QuickToRun {
  // Whether to compile code of its own for two and three dimensions, and for
  // helpers in a batch.
  static constexpr bool kSpecializes = true;
  static constexpr bool kUsesCountingRule = true;
  static constexpr bool kMultiplies = true;  // See products/product_plan.h.

  template <class Rule, class Kind, class Space>
  static constexpr PairOrder kOrder = VisitOrder<Rule, Kind, Space>::kOfPass;

  template <class Rule, class Kind, class Space>
  static std::unique_ptr<GrainTask> MakeTask(PassState<Rule, Kind, Space>& pass,
                                             const GrainSetting& grain) {
    return std::make_unique<Traversal<Rule, Kind, Space>>(pass, grain);
  }
};

// The same traversal, but quicker to compile.
struct QuickToCompile : QuickToRun {
  static constexpr bool kSpecializes = false;
};

}  // namespace copse::internal
