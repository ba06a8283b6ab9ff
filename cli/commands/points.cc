#include "copse/cli/kernel_command.h"

namespace copse::cli {
namespace {

class PointsCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"points", "show or save the coordinates, as read or generated",
            "--generate plummer:1e6 --seed 7 --output sample"};
  }

  Abilities abilities() const override {
    return {.weights = true,
            .sphere = true,
            .row_order = false,
            .index = false,
            .table_of_points = true};
  }

  std::vector<Option> Options() override { return {}; }

  Words Prepare(const CommonOptions& common) override {
    is_converted_ = common.sky.has_value();
    return common.input.has_weights() ? Words{"points", "weights"}
                                      : Words{"points"};
  }

  std::int64_t TableWidth(std::int64_t /*dimensions*/) const override {
    return is_converted_ ? 3 : 0;
  }

  void Compute(KernelRun& work) const override {
    Input& input = work.inputs.input;
    work.owned_points = input.points().rows();
    const Words& names = input.set.columns;
    const bool has_names = !is_converted_ && !names.empty() &&
                           std::ranges::none_of(names, [](const auto& name) {
                             return internal::ParseInteger(name).has_value();
                           });
    work.AddRows("points", std::move(input.OwnPoints(work.context)),
                 has_names ? names : work.AxisNames());
    // Otherwise a table has them already.
    if (!is_converted_) work.listed.clear();
    if (input.weights) work.AddRows("weights", std::move(*input.weights));
  }

 private:
  bool is_converted_ = false;
};

}  // namespace

std::unique_ptr<KernelCommand> MakePointsCommand() {
  return std::make_unique<PointsCommand>();
}

}  // namespace copse::cli
