#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/cli/remarks.h"
#include "copse/comm/collectives.h"
#include "copse/kernels/emst.h"
#include "copse/kernels/internal/on_threads.h"

namespace copse::cli {
namespace {

class EmstCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"emst", "build the minimum spanning tree",
            "--input points.npy --output out"};
  }
  Abilities abilities() const override {
    return {.sphere = true, .row_order = false, .metric = true};
  }

  std::vector<Option> Options() override {
    return {{"min-samples", "N", "If above 1, use mutual reachability",
             &min_samples_, "1"}};
  }

  Words Prepare(const CommonOptions& /*common*/) override {
    RequireWithin("min-samples", min_samples_, 1, 1e6);
    return {"edges", "lengths"};
  }

  void Compute(KernelRun& work) const override {
    SpanningTree tree = Emst(work.Build(work.inputs.input),
                             {min_samples_.value_or(0)}, work.run);
    work.unit.Report(tree.lengths);
    work.remarks.push_back(fmt::format(
        "Total length {:.12g}.",
        AllReduce(work.context, internal::SumOf(work.context, tree.lengths))));
    work.Add("edges", work.AsInputRows(std::move(tree.edges)));
    work.Add("lengths", std::move(tree.lengths)).unit = work.unit_name;
    work.listed = {"edges", "lengths"};
  }

  void Describe(KernelRun& work) const override {
    RemarkOnMean(work, "lengths", "length");
  }

 private:
  std::optional<std::int64_t> min_samples_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeEmstCommand() {
  return std::make_unique<EmstCommand>();
}

}  // namespace copse::cli
