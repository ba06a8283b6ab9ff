#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/cli/remarks.h"
#include "copse/kernels/dbscan.h"

namespace copse::cli {
namespace {

class DbscanCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"dbscan", "find clusters of dense points, and label the noise",
            "--input points.npy --eps 2 --min-samples 5 --output out"};
  }
  Abilities abilities() const override {
    return {.query = true, .sphere = true, .metric = true, .groups = true};
  }

  std::vector<Option> Options() override {
    return {
        {"eps", "R", "Radius of a point's neighbourhood", &eps_, "", "0.012"},
        {"min-samples", "N", "Points a core point needs, counting itself",
         &min_samples_, "", "10"}};
  }

  Words Prepare(const CommonOptions& common) override {
    RequireWithin("eps", eps_, 0, INFINITY);
    RequireWithin("min-samples", min_samples_, 1, INFINITY);
    RequireOneOrder(common);
    if (common.query.is_given()) return {"labels", "core", "query_labels"};
    return {"labels", "core"};
  }

  void Compute(KernelRun& work) const override {
    Input& input = work.inputs.input;
    const KdTree points = work.Build(input);
    const DbscanParameters parameters{work.unit.AsRadius(eps_.value_or(0)),
                                      min_samples_.value_or(0)};
    DbscanClusters clusters = Dbscan(points, parameters, work.run);
    Eigen::VectorX<std::int64_t> predicted;
    if (work.inputs.query)
      predicted = DbscanPredict(work.BuildQueries(points), points, clusters,
                                parameters, work.run);
    work.AddFor(input, "labels", std::move(clusters.labels));
    work.AddFor(input, "core", std::move(clusters.core));
    if (work.inputs.query) work.AddRows("query_labels", std::move(predicted));
  }

  void Describe(KernelRun& work) const override {
    RemarkOnClusters(work,
                     "Try a larger --eps or a smaller --min-samples. To choose "
                     "--eps, draw the result of knn with copse-plot.");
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
