#include "copse/cli/kernel_command.h"

namespace copse::cli {
namespace {

class PointsCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"points", "the coordinates, as read or generated",
            "--generate plummer:1e6 --seed 7 --output sample"};
  }

  Abilities abilities() const override {
    return {
        .weights = true, .sphere = true, .row_order = false, .index = false};
  }

  std::vector<Option> Options() override { return {}; }

  Words Prepare(const CommonOptions& common) override {
    return common.input.has_weights() ? Words{"points", "weights"}
                                      : Words{"points"};
  }

  void Compute(KernelRun& work) const override {
    Input& input = work.inputs.input;
    work.owned_points = input.set.points.rows();
    work.Add("points", std::move(input.set.points), work.AxisNames());
    if (input.weights) work.Add("weights", std::move(*input.weights));
  }
};

}  // namespace

std::unique_ptr<KernelCommand> MakePointsCommand() {
  return std::make_unique<PointsCommand>();
}

}  // namespace copse::cli
