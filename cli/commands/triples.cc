#include "copse/kernels/triples.h"

#include <fmt/format.h>

#include <utility>

#include "copse/cli/bins.h"
#include "copse/cli/input_notes.h"
#include "copse/cli/kernel_command.h"

namespace copse::cli {
namespace {

class TriplesCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"triples", "measure the three-point correlation's multipoles",
            "--input galaxies.npy --box 420 --bins lin:5:30:10 --max-l 5"};
  }
  Abilities abilities() const override {
    return {.randoms = true, .weights = true, .row_order = false};
  }
  std::string sample() const override { return "clustered:20000"; }

  std::vector<Option> Options() override {
    return {
        {"bins", "FILE|SPEC", "Distance bins: log:LO:HI:N or lin:LO:HI:N",
         &edges_, "", "lin:0:0.05:5"},
        {"max-l", "L", "Highest multipole order to compute", &max_l_, "", "4"}};
  }

  Words Prepare(const CommonOptions& common) override {
    RequireWithin("max-l", max_l_, 0, kMaxTripleOrder);
    parameters_ = {BinEdges(*common.loader, "bins", edges_.value_or("")),
                   max_l_.value_or(0)};
    if (!common.randoms.is_given()) return {"bin_edges", "multipoles"};
    return {"bin_edges", "multipoles", "nnn", "rrr", "zeta"};
  }

  std::optional<Tolerance> ToleranceOf(
      const std::string& /*result*/) const override {
    return kRounding;
  }

  void Compute(KernelRun& work) const override {
    NoteUnweighted(work.inputs);
    const std::int64_t bins = std::ssize(parameters_.edges) - 1;
    const KdTree data = work.Build(work.inputs.input);
    const Matrix<double> multipoles =
        TripleMultipoles(data, parameters_, work.run);
    work.AddShared("bin_edges", AsVector(parameters_.edges));
    work.AddShared("multipoles", multipoles, bins);
    if (!work.inputs.randoms) return FillTable("multipole", multipoles, work);
    const ThreePoint found = MeasureThreePoint(
        data, work.Build(*work.inputs.randoms), parameters_, work.run);
    work.AddShared("nnn", found.nnn, bins);
    work.AddShared("rrr", found.rrr, bins);
    work.AddShared("zeta", found.zeta, bins);
    FillTable("zeta", found.zeta, work);
  }

 private:
  // It has a row for each two bins, in one order.
  void FillTable(const std::string& name, const Matrix<double>& orders,
                 KernelRun& work) const {
    const std::vector<double>& edges = parameters_.edges;
    const std::int64_t bins = std::ssize(edges) - 1;
    Eigen::MatrixXd table(bins * (bins + 1) / 2, 4 + orders.rows());
    for (std::int64_t a = 0, row = 0; a < bins; ++a) {
      for (std::int64_t b = a; b < bins; ++b, ++row) {
        table.row(row) << edges[a], edges[a + 1], edges[b], edges[b + 1],
            orders.col(a * bins + b).transpose();
      }
    }
    Words names = {"r1_low", "r1_high", "r2_low", "r2_high"};
    for (std::int64_t l = 0; l < orders.rows(); ++l)
      names.push_back(fmt::format("{}_{}", name, l));
    for (std::int64_t i = 0; i < table.cols(); ++i)
      work.table.emplace_back(names[i], Eigen::VectorXd(table.col(i)));
    work.by_bin = work.table;
  }

  std::optional<std::string> edges_;
  std::optional<std::int64_t> max_l_;
  TripleParameters parameters_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeTriplesCommand() {
  return std::make_unique<TriplesCommand>();
}

}  // namespace copse::cli
