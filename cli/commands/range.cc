#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/cli/remarks.h"
#include "copse/comm/collectives.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/kernels/range.h"

namespace copse::cli {
namespace {

class RangeCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"range", "find the neighbours within a radius of each point",
            "--input points.npy --radius 5 --count-only --output out"};
  }
  Abilities abilities() const override {
    return {.query = true, .sphere = true, .metric = true};
  }

  std::vector<Option> Options() override {
    return {{"radius", "R", "Search radius, including its boundary", &radius_,
             "", "0.003"},
            {"count-only", "",
             "Only count the neighbours, and do not list them", &count_only_}};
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
      work.AddRows("counts",
                   RangeCounts(queries, references, {radius}, work.run));
      return;
    }
    auto [offsets, indices, distances] =
        RangeLists(queries, references, {radius}, work.run);
    std::int64_t rows = offsets.size() - 1;
    using Numbers = Eigen::VectorX<std::int64_t>;
    const auto counts =
        work.AddRows("counts",
                     internal::Evaluated<Numbers>(
                         work.context, offsets.tail(rows) - offsets.head(rows)))
            .As<std::int64_t>();
    if (counts.rows() > rows) {  // A row that was dropped has an empty list.
      rows = counts.rows();
      offsets.setZero(rows + 1);
      for (std::int64_t row = 0; row < rows; ++row)
        offsets[row + 1] =
            offsets[row] + std::max<std::int64_t>(counts(row), 0);
    }
    if (work.joins_shares) {
      // The offsets of all ranks run on, and only the first rank has the first.
      const int rank = work.context.rank();
      const std::int64_t first =
          ShareOffsets(work.context, indices.size())[rank];
      offsets = internal::Evaluated<Numbers>(
          work.context,
          offsets.tail(rows + (rank == 0 ? 1 : 0)).array() + first);
    }
    work.Add("offsets", std::move(offsets));
    work.Add("indices", work.AsInputRows(std::move(indices)));
    work.unit.Report(distances);
    work.Add("distances", std::move(distances)).unit = work.unit_name;
  }

  void Describe(KernelRun& work) const override {
    work.remarks.push_back(CountOfRows(work, "counts", 1) +
                           " rows have a neighbour.");
    RemarkOnMean(work, "counts", "count");
    if (!count_only_)
      RemarkOnMean(work, "distances", "distance to a neighbour");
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
