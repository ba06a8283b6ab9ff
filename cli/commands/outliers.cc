#include "copse/kernels/outliers.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/cli/remarks.h"

namespace copse::cli {
namespace {

class OutliersCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"outliers", "mark the points that lie far from their neighbours",
            "--input scan.las --k 12 --table checked.las"};
  }
  Abilities abilities() const override {
    return {.sphere = true, .metric = true};
  }

  std::vector<Option> Options() override {
    return {
        {"k", "K", "Number of neighbours to judge a point by", &k_, "", "20"},
        {"method", "NAME", "Or lof: local outlier factor", &method_,
         "statistical"},
        {"threshold", "T",
         "Cut-off (default: 2 sigma above the mean; lof: 1.5)",
         &parameters_.threshold}};
  }

  Words Prepare(const CommonOptions& /*common*/) override {
    RequireWithin("k", k_, 1, 1e6);
    RequireWithin("threshold", parameters_.threshold, 0, INFINITY);
    parameters_.k = k_.value_or(0);
    parameters_.method = static_cast<OutlierMethod>(
        ChoiceOf("method", method_.value_or(""), {"statistical", "lof"}));
    return {"scores", "outlier"};
  }

  void Compute(KernelRun& work) const override {
    OutlierResults found =
        Outliers(work.Build(work.inputs.input), parameters_, work.run);
    const bool are_lengths = parameters_.method == OutlierMethod::kStatistical;
    if (are_lengths) {
      work.unit.Report(found.scores);
      work.unit.Report(found.cutoff);
    }
    work.remarks.push_back(
        fmt::format("An outlier's score is above {:.6g}.", found.cutoff));
    work.AddRows("scores", std::move(found.scores)).unit =
        are_lengths ? work.unit_name : "";
    work.AddRows("outlier", std::move(found.outlier));
  }

  void Describe(KernelRun& work) const override {
    work.remarks.push_back(CountOfRows(work, "outlier", 1) +
                           " points are outliers.");
    RemarkOnMean(work, "scores", "score");
  }

 private:
  std::optional<std::int64_t> k_;
  std::optional<std::string> method_;
  OutlierParameters parameters_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeOutliersCommand() {
  return std::make_unique<OutliersCommand>();
}

}  // namespace copse::cli
