#include "copse/kernels/knn.h"

#include "copse/cli/kernel_command.h"
#include "copse/cli/remarks.h"

namespace copse::cli {
namespace {

class KnnCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"knn", "find the k nearest neighbours of each point",
            "--input points.npy --k 10 --ranks 2 --output out"};
  }

  Abilities abilities() const override {
    return {.query = true, .sphere = true, .metric = true, .neighbors = true};
  }

  std::vector<Option> Options() override {
    return {
        {"k", "K", "Number of neighbours to find per point", &k_, "", "10"},
        {"max-distance", "R",
         "Look no farther; missing neighbours are -1 and inf", &max_distance_}};
  }

  Words Prepare(const CommonOptions& /*common*/) override {
    RequireWithin("k", k_, 1, 1e6);
    RequireWithin("max-distance", max_distance_, 0, INFINITY);
    return {"indices", "distances"};
  }

  std::int64_t TableWidth(std::int64_t /*dimensions*/) const override {
    return 2 * k_.value_or(0);
  }

  void Compute(KernelRun& work) const override {
    const KdTree references = work.Build(work.inputs.input);
    KnnParameters parameters{k_.value_or(0)};
    if (max_distance_)
      parameters.max_distance = work.unit.AsRadius(*max_distance_);
    Neighbors found =
        Knn(work.BuildQueries(references), references, parameters, work.run);
    work.unit.Report(found.distances);
    work.AddRows("indices", work.AsInputRows(std::move(found.indices)));
    work.AddRows("distances", std::move(found.distances)).unit = work.unit_name;
  }

  void Describe(KernelRun& work) const override {
    if (max_distance_)
      work.remarks.push_back(CountOfRows(work, "indices", 0) +
                             " rows have a neighbour.");
    RemarkOnMean(work, "distances", "distance to a neighbour");
  }

 private:
  std::optional<std::int64_t> k_;
  std::optional<double> max_distance_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeKnnCommand() {
  return std::make_unique<KnnCommand>();
}

}  // namespace copse::cli
