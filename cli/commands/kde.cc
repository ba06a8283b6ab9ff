#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/kernels/bandwidth.h"

namespace copse::cli {
namespace {

class KdeCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"kde", "estimate the density at each point",
            "--input points.npy --bandwidth 0.5 --leave-one-out --output out"};
  }
  Abilities abilities() const override {
    return {
        .query = true, .weights = true, .sphere = true, .standardize = true};
  }

  std::vector<Option> Options() override {
    return {{"bandwidth", "H", "Kernel width, or scott, silverman or cv",
             &bandwidth_, "", "0.01"},
            {"kernel-function", "NAME", "gaussian or epanechnikov", &function_,
             "gaussian"},
            {"tolerance", "T", "Largest relative error at any point",
             &tolerance_, "1e-3"},
            {"leave-one-out", "", "Leave each point out of its own density",
             &leave_one_out_}};
  }

  Words Prepare(const CommonOptions& common) override {
    std::optional<double> width;
    if (const auto* name = std::get_if<std::string>(&bandwidth_.value())) {
      if (!internal::IsAmong(internal::Lowered(*name), "scott silverman cv")) {
        throw InputError(
            "--bandwidth takes a number, scott, silverman or cv, not " +
            internal::Quoted(*name));
      }
      method_ = static_cast<BandwidthMethod>(
          ChoiceOf("bandwidth", *name, {"scott", "silverman", "cv"}));
    } else {
      RequireWithin("bandwidth", width = std::get<double>(*bandwidth_), 1e-150,
                    1e150);
    }
    RequireWithin("tolerance", tolerance_, 0, 0.999);
    if (leave_one_out_ && common.query.is_given()) {
      throw InputError("--leave-one-out is for one set: leave out --query");
    }
    parameters_ = {common.ForLengths().InDegrees(width.value_or(0)),
                   static_cast<KernelFunction>(
                       ChoiceOf("kernel-function", function_.value_or(""),
                                {"gaussian", "epanechnikov"})),
                   tolerance_.value_or(0), leave_one_out_};
    return method_ ? Words{"log_density", "bandwidth"} : Words{"log_density"};
  }

  std::optional<Tolerance> ToleranceOf(
      const std::string& /*result*/) const override {
    const double error = parameters_.tolerance;
    return Tolerance{1e-12, 1e-9 + std::log((1 + error) / (1 - error))};
  }

  void Compute(KernelRun& work) const override {
    const KdTree references = work.Build(work.inputs.input);
    const KdTree queries = work.BuildQueries(references);
    KdeParameters parameters = parameters_;
    Eigen::VectorXd log_density = NamingTheFile(work.inputs.input, [&] {
      if (method_)
        parameters.bandwidth = ChooseBandwidth(references, *method_,
                                               parameters.function, work.run);
      return Kde(queries, references, parameters, work.run);
    });
    work.unit.ReportLogDensity(log_density);
    work.AddRows("log_density", std::move(log_density));
    if (!method_) return;
    Eigen::VectorXd chosen = Eigen::VectorXd::Constant(1, parameters.bandwidth);
    work.unit.Report(chosen);
    work.remarks.push_back(
        fmt::format("The bandwidth is {:.6g}{}{}.", chosen[0],
                    work.unit_name.empty() ? "" : " ", work.unit_name));
    work.AddShared("bandwidth", std::move(chosen));
  }

 private:
  std::optional<NumberOrName> bandwidth_;
  std::optional<BandwidthMethod> method_;
  std::optional<std::string> function_;
  std::optional<double> tolerance_;
  bool leave_one_out_ = false;
  KdeParameters parameters_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeKdeCommand() {
  return std::make_unique<KdeCommand>();
}

}  // namespace copse::cli
