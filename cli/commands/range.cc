#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/comm/collectives.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/range.h"

namespace copse::cli {
namespace {

class RangeCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"range", "the neighbours within a radius of each point",
            "--input points.npy --radius 5 --count-only --output out"};
  }
  Abilities abilities() const override {
    return {.query = true, .sphere = true, .metric = true};
  }

  std::vector<Option> Options() override {
    return {{"radius", "R", "Its boundary counts", &radius_, "", "0.003"},
            {"count-only", "", "Give the counts, and no lists", &count_only_}};
  }

  Words Prepare(const CommonOptions& /*common*/) override {
    RequireWithin("radius", radius_, 0, INFINITY);
    if (count_only_) return {"counts"};
    return {"counts", "offsets", "indices", "distances"};
  }

  void Compute(KernelRun& work) const override {
    const KdTree references = work.Build(work.inputs.input);
    const KdTree queries = work.BuildQueries(references);
    const double radius = work.unit.AsRadius(radius_.value_or(0));
    if (count_only_) {
      return work.Add("counts",
                      RangeCounts(queries, references, {radius}, work.run));
    }
    auto [offsets, indices, distances] =
        RangeLists(queries, references, {radius}, work.run);
    const std::int64_t rows = offsets.size() - 1;
    using Numbers = Eigen::VectorX<std::int64_t>;
    work.Add("counts",
             internal::Evaluated<Numbers>(
                 work.context, offsets.tail(rows) - offsets.head(rows)));
    // The offsets of all ranks run on, and only the first rank has the first.
    const int rank = work.context.rank();
    const std::int64_t first = ShareOffsets(work.context, indices.size())[rank];
    work.Add("offsets",
             internal::Evaluated<Numbers>(
                 work.context,
                 offsets.tail(rows + (rank == 0 ? 1 : 0)).array() + first));
    work.Add("indices", std::move(indices));
    work.unit.Report(distances);
    work.Add("distances", std::move(distances));
  }

 private:
  std::optional<double> radius_;
  bool count_only_ = false;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeRangeCommand() {
  return std::make_unique<RangeCommand>();
}

}  // namespace copse::cli
