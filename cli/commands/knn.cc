#include "copse/kernels/knn.h"

#include "copse/cli/kernel_command.h"

namespace copse::cli {
namespace {

class KnnCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"knn", "the k nearest neighbours of each point",
            "--input points.npy --k 10 --ranks 2 --output out"};
  }

  Abilities abilities() const override {
    return {.query = true, .sphere = true, .metric = true};
  }

  std::vector<Option> Options() override {
    return {
        {"k", "K", "Neighbours a point", &k_, "", "10"},
        {"max-distance", "R", "Beyond it, give -1 and inf", &max_distance_}};
  }

  Words Prepare(const CommonOptions& /*common*/) override {
    RequireWithin("k", k_, 1, 1e6);
    RequireWithin("max-distance", max_distance_, 0, INFINITY);
    return {"indices", "distances"};
  }

  void Compute(KernelRun& work) const override {
    const KdTree references = work.Build(work.inputs.input);
    KnnParameters parameters{k_.value_or(0)};
    if (max_distance_)
      parameters.max_distance = work.unit.AsRadius(*max_distance_);
    Neighbors found =
        Knn(work.BuildQueries(references), references, parameters, work.run);
    work.unit.Report(found.distances);
    work.Add("indices", std::move(found.indices));
    work.Add("distances", std::move(found.distances));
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
