#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/cli/bins.h"
#include "copse/cli/kernel_command.h"
#include "copse/kernels/correlation.h"

namespace copse::cli {
namespace {

class PairsCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"pairs", "pair counts by distance, and the correlation function",
            "--input galaxies.npy --box 420 --bins log:0.1:25:14 --output out"};
  }
  Abilities abilities() const override {
    return {.query = true,
            .randoms = true,
            .weights = true,
            .sphere = true,
            .row_order = false};
  }

  std::vector<Option> Options() override {
    return {{"bins", "FILE|SPEC", "log:LO:HI:N or lin:LO:HI:N", &bins_, "",
             "log:0.001:0.05:10"}};
  }

  Words Prepare(const CommonOptions& common) override {
    parameters_.edges = BinEdges(bins_.value_or(""));
    weighted_ = common.input.has_weights() || common.query.has_weights() ||
                common.randoms.has_weights();
    Words results = {"bin_edges", "counts"};
    if (weighted_) results.emplace_back("weighted");
    if (common.randoms.is_given()) {
      results.insert(results.end(), {"xi", "dr", "rr"});
    } else if (ShellsFitTheBox(common.ForTree().space, parameters_)) {
      results.emplace_back("xi");
    }
    return results;
  }

  std::optional<Tolerance> ToleranceOf(
      const std::string& /*result*/) const override {
    return kRounding;
  }

  void Compute(KernelRun& work) const override {
    NoteUnweighted(work.inputs);
    const KdTree data = work.Build(work.inputs.input);
    const std::vector<double>& edges = parameters_.edges;
    work.AddShared("bin_edges", Eigen::VectorXd(Eigen::VectorXd::Map(
                                    edges.data(), std::ssize(edges))));
    const auto add_counts = [&](const PairCounts& pairs) {
      work.AddShared("counts", pairs.counts);
      if (weighted_) work.AddShared("weighted", pairs.weighted);
    };
    if (work.inputs.randoms) {
      const Correlation found = Correlate(
          data, work.Build(*work.inputs.randoms), parameters_, work.run);
      add_counts(found.dd);
      work.AddShared("xi", found.xi);
      AddRaw("dr", found.dr, work);
      AddRaw("rr", found.rr, work);
      return;
    }
    const KdTree queries = work.BuildQueries(data);
    const PairCounts pairs = CountPairs(queries, data, parameters_, work.run);
    add_counts(pairs);
    if (ShellsFitTheBox(work.tree.space, parameters_)) {
      work.AddShared("xi", CorrelateInBox(queries, data, parameters_, pairs));
    } else {
      work.remarks.emplace_back(
          "No xi: it needs --randoms, or a --box on every axis of at least "
          "twice the last edge.");
    }
  }

 private:
  // --columns carries over to the second set, so one may expect --weights to.
  static void NoteUnweighted(Inputs& inputs) {
    std::optional<Input>& second =
        inputs.randoms ? inputs.randoms : inputs.query;
    if (!inputs.input.weights || !second || second->weights) return;
    second->set.notes.push_back(fmt::format(
        "{}: these points have no weights, as --weights is for --input alone: "
        "to weight them, give {}",
        second->name, second->OptionFor("weights")));
  }

  void AddRaw(const std::string& name, const PairCounts& pairs,
              KernelRun& work) const {
    if (weighted_) {
      work.AddShared(name, pairs.weighted);
    } else {
      work.AddShared(name, pairs.counts);
    }
  }

  std::optional<std::string> bins_;
  PairParameters parameters_;
  bool weighted_ = false;
};

}  // namespace

std::unique_ptr<KernelCommand> MakePairsCommand() {
  return std::make_unique<PairsCommand>();
}

}  // namespace copse::cli
