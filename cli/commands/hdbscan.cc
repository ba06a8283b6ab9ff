#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/kernels/hdbscan.h"

namespace copse::cli {
namespace {

class HdbscanCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"hdbscan", "clusters of any density, and noise",
            "--input points.npy --min-cluster-size 10 --output out"};
  }
  Abilities abilities() const override {
    return {.sphere = true, .metric = true};
  }

  std::vector<Option> Options() override {
    return {
        {"min-cluster-size", "N", "2 or more", &min_cluster_size_, "", "50"},
        {"min-samples", "N", "For core distances (the cluster size)",
         &min_samples_}};
  }

  Words Prepare(const CommonOptions& /*common*/) override {
    RequireWithin("min-cluster-size", min_cluster_size_, 2, INFINITY);
    if (!min_samples_) min_samples_ = min_cluster_size_;
    RequireWithin("min-samples", min_samples_, 1, 1e6);
    return {"labels", "probabilities"};
  }

  void Compute(KernelRun& work) const override {
    HdbscanClusters clusters =
        Hdbscan(work.Build(work.inputs.input),
                {min_cluster_size_.value_or(0), min_samples_}, work.run);
    work.RemarkOnClusters(clusters.labels);
    work.Add("labels", std::move(clusters.labels));
    work.Add("probabilities", std::move(clusters.probabilities));
  }

 private:
  std::optional<std::int64_t> min_cluster_size_;
  std::optional<std::int64_t> min_samples_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeHdbscanCommand() {
  return std::make_unique<HdbscanCommand>();
}

}  // namespace copse::cli
