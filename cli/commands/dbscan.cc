#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/kernels/dbscan.h"

namespace copse::cli {
namespace {

class DbscanCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"dbscan", "clusters of dense points, and noise",
            "--input points.npy --eps 2 --min-samples 5 --output out"};
  }
  Abilities abilities() const override {
    return {.sphere = true, .metric = true};
  }

  std::vector<Option> Options() override {
    return {{"eps", "R", "A neighbourhood's radius", &eps_, "", "0.012"},
            {"min-samples", "N", "Of a core point, with itself", &min_samples_,
             "", "10"}};
  }

  Words Prepare(const CommonOptions& /*common*/) override {
    RequireWithin("eps", eps_, 0, INFINITY);
    RequireWithin("min-samples", min_samples_, 1, INFINITY);
    return {"labels", "core"};
  }

  void Compute(KernelRun& work) const override {
    DbscanClusters clusters =
        Dbscan(work.Build(work.inputs.input),
               {work.unit.AsRadius(eps_.value_or(0)), min_samples_.value_or(0)},
               work.run);
    work.RemarkOnClusters(clusters.labels);
    work.Add("labels", std::move(clusters.labels));
    work.Add("core", std::move(clusters.core));
  }

 private:
  std::optional<double> eps_;
  std::optional<std::int64_t> min_samples_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeDbscanCommand() {
  return std::make_unique<DbscanCommand>();
}

}  // namespace copse::cli
