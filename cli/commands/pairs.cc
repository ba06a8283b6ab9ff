#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <utility>

#include "copse/cli/bins.h"
#include "copse/cli/input_notes.h"
#include "copse/cli/kernel_command.h"
#include "copse/cli/pair_table.h"
#include "copse/cli/region_options.h"
#include "copse/cli/stored_counts.h"
#include "copse/framework/rows.h"
#include "copse/kernels/correlation.h"
#include "copse/kernels/internal/bin_edges.h"

namespace copse::cli {
namespace {

class PairsCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"pairs", "count pairs; get the correlation function and its errors",
            "--input galaxies.npy --box 420 --bins log:0.1:25:14 --output out"};
  }
  Abilities abilities() const override {
    return {.query = true,
            .randoms = true,
            .weights = true,
            .sphere = true,
            .row_order = false,
            .metric = true};
  }

  std::vector<Option> Options() override {
    std::vector<Option> options = {
        {"bins", "FILE|SPEC", "Distance bins: log:LO:HI:N or lin:LO:HI:N",
         &edges_, "", "log:0.001:0.05:10"},
        {"pi-bins", "FILE|SPEC", "Also bin along the line of sight, to get wp",
         &pi_edges_},
        {"mu-bins", "N", "Or bin by the angle to that line, to get multipoles",
         &mu_bins_},
        Rare({"line-of-sight", "NAME",
              "x, y, z (default in a box) or midpoint (elsewhere)", &line_}),
        Rare({"mean-separation", "",
              "Also give the weighted mean separation in each bin",
              &mean_separation_}),
        Rare({"save-rr", "", "Save the pair counts of the randoms in --output",
              &saves_rr_}),
        Rare({"rr", "FILE|DIR", "Reuse the pair counts that --save-rr saved",
              &rr_})};
    for (const Option& option : regions_.Options()) options.push_back(option);
    return options;
  }

  Words Prepare(const CommonOptions& common) override {
    PrepareBins(common);
    regions_.Check(common);
    const bool has_randoms = common.randoms.is_given();
    const bool has_xi =
        has_randoms || ShellsFitTheBox(common.ForTree().space, bins_);
    if (regions_.is_given() && !has_xi)
      throw InputError(fmt::format("regions are for xi, and {}", kWhatXiNeeds));
    if ((saves_rr_ || rr_) && !has_randoms)
      throw InputError(
          fmt::format("--{} needs --randoms", rr_ ? "rr" : "save-rr"));
    if (saves_rr_ && common.joins_shares && !common.output)
      throw InputError("--save-rr needs --output DIR");
    if (rr_ && !std::filesystem::is_regular_file(*rr_) &&
        !rr_->ends_with(kStoredCountsName))
      rr_ = std::filesystem::path(*rr_) / kStoredCountsName;
    is_weighted_ = common.has_weights();
    on_the_sky_ = common.sky.has_value();

    const bool is_cross = common.query_randoms.is_given();
    const bool lists_regions = regions_.count.has_value();
    results_.clear();
    for (const auto& [name, is_there] :
         std::vector<std::pair<std::string, bool>>{
             {"bin_edges", true},
             {"pi_edges", pi_edges_.has_value()},
             {"mu_edges", mu_bins_.has_value()},
             {"counts", true},
             {"weighted", is_weighted_},
             {"mean_separation", mean_separation_},
             {"xi", has_xi},
             {"dr", has_randoms},
             {"rd", is_cross},
             {"rr", has_randoms},
             {"wp", has_xi && pi_edges_},
             {"multipoles", has_xi && mu_bins_},
             {"xi_jackknife", regions_.is_given()},
             {"covariance", regions_.is_given()},
             {"regions", lists_regions},
             {"query_regions", lists_regions && common.query.is_given()},
             {"randoms_regions", lists_regions && has_randoms && !rr_},
             {"query_randoms_regions", lists_regions && is_cross && !rr_},
             {std::string(kStoredCountsName), saves_rr_}}) {
      if (is_there) results_.push_back(name);
    }
    return results_;
  }

  std::optional<Tolerance> ToleranceOf(
      const std::string& result) const override {
    if (result == kStoredCountsName) return std::nullopt;
    return kRounding;
  }

  std::int64_t TableWidth(std::int64_t /*dimensions*/) const override {
    const auto by_bin =
        std::ranges::count_if(results_, [](const std::string& name) {
          return internal::IsAmong(
              name, "counts weighted mean_separation xi dr rd rr");
        });
    return 2 + by_bin * std::max({bins_.mu_bins, std::ssize(bins_.pi_edges) - 1,
                                  std::int64_t{1}});
  }

  void Compute(KernelRun& work) const override {
    NoteUnweighted(work.inputs);
    NoteSharedRandoms(work.inputs);
    TwoPointParameters parameters{.pairs = bins_,
                                  .mean_separation = mean_separation_};
    for (double& edge : parameters.pairs.edges) edge = work.unit.AsEdge(edge);
    RandomPairs stored;
    if (rr_) parameters.rr = &(stored = ReadStoredCounts(work.context, *rr_));

    Trees trees;
    for (Input* input : work.inputs.all())
      trees.emplace(input->role, regions_.Build(work, *input));
    parameters.region_count = SetRegions(work, trees);
    const auto catalog = [&](const std::string& data,
                             const std::string& randoms) {
      return Catalog{trees.at(data), trees.contains(randoms)
                                         ? std::optional(trees.at(randoms))
                                         : std::nullopt};
    };
    const Catalog first = catalog("input", "randoms");
    TwoPoint found = MeasureTwoPoint(
        first, work.inputs.query ? catalog("query", "query-randoms") : first,
        parameters, work.run);
    work.unit.Report(found.mean_separation);

    AddResults(found, work);
    work.table = TableOfPairs(bins_, found, is_weighted_);
    work.by_bin = WholeTableOfPairs(bins_, found, is_weighted_, work.unit_name);
    work.listed.clear();
    const auto empty = (found.rr.all.weighted.array() == 0).count();
    if (found.xi.size() == 0) {
      work.remarks.push_back(fmt::format("No xi: {}.", kWhatXiNeeds));
    } else if (empty > 0) {
      work.remarks.push_back(
          fmt::format("No random pair is in {} of the {} bins, so xi is NaN "
                      "there, as is what is made from it.",
                      empty, found.xi.size()));
    } else if (found.xi_jackknife.hasNaN()) {
      work.remarks.emplace_back(
          "Some errors are NaN: without one of the regions, a bin has no "
          "random pairs, or there are no data.");
    }
  }

 private:
  using Trees = std::map<std::string, KdTree>;  // By role.

  static constexpr std::string_view kWhatXiNeeds =
      "it needs --randoms, or a --box on every axis of at least twice the last "
      "edge";

  void PrepareBins(const CommonOptions& common) {
    RequireWithin("mu-bins", mu_bins_, 1, internal::kMaxBins);
    if (pi_edges_ && mu_bins_)
      throw InputError("give --pi-bins or --mu-bins, not both");
    if (line_ && !pi_edges_ && !mu_bins_)
      throw InputError("--line-of-sight needs --pi-bins or --mu-bins");
    if (common.sphere && (pi_edges_ || mu_bins_))
      throw InputError(
          "there is no line of sight on the --sphere: with redshifts or "
          "distances, use --sky");
    if (!common.ForTree().space.is_euclidean() && (pi_edges_ || mu_bins_))
      throw InputError("a line of sight needs the Euclidean --metric");
    if (common.standardize && (pi_edges_ || mu_bins_))
      throw InputError("--standardize would move the line of sight");
    bins_ = {.edges = BinEdges(*common.loader, "bins", edges_.value_or("")),
             .mu_bins = mu_bins_.value_or(0)};
    if (pi_edges_)
      bins_.pi_edges = BinEdges(*common.loader, "pi-bins", *pi_edges_);
    if (!line_) return;
    bins_.line_of_sight = static_cast<LineOfSight>(
        1 + ChoiceOf("line-of-sight", *line_, {"x", "y", "z", "midpoint"}));
  }

  void NoteSharedRandoms(Inputs& inputs) const {
    std::optional<Input>& second = inputs.query_randoms;
    if (!second || !inputs.randoms ||
        second->set.files != inputs.randoms->set.files || bins_.edges[0] > 0)
      return;
    second->set.notes.push_back(
        second->name +
        ": both sets have these randoms, so the first bin of rr pairs each "
        "with itself: start the bins above 0");
  }

  // Returns their number. Those that it makes become results.
  std::int64_t SetRegions(KernelRun& work, Trees& trees) const {
    if (!regions_.is_given()) return 0;
    if (!regions_.count) {
      std::vector<KdTree> all;
      for (const auto& [role, tree] : trees) all.push_back(tree);
      return RegionOptions::CountInFiles(all, work.inputs.input);
    }
    const Regions regions =
        trees.contains("randoms")
            ? Regions::OfEqualWeight(trees.at("randoms"), *regions_.count,
                                     on_the_sky_)
            : Regions::OfBox(trees.at("input"), *regions_.count);
    for (auto& [role, tree] : trees) {
      tree = regions.Assign(tree);
      std::string name = role == "input" ? "regions" : role + "_regions";
      std::ranges::replace(name, '-', '_');
      if (Gives(name))
        work.AddFor(SetOf(work, role), name,
                    AsResultRows(tree, Eigen::VectorX<std::int64_t>(
                                           tree.owned_values(kRegion))));
    }
    return *regions_.count;
  }

  static const Input& SetOf(KernelRun& work, const std::string& role) {
    const std::vector<Input*> sets = work.inputs.all();
    return **std::ranges::find(sets, role, &Input::role);
  }

  bool Gives(const std::string& result) const {
    return std::ranges::count(results_, result) > 0;
  }

  void AddResults(const TwoPoint& found, KernelRun& work) const {
    const std::int64_t rows = std::ssize(bins_.edges) - 1;
    const std::int64_t columns =
        pi_edges_ || mu_bins_ ? found.dd.counts.size() / rows : 0;
    const auto add = [&](const std::string& name, const auto& values) {
      if (Gives(name)) work.AddShared(name, values);
    };
    const auto add_by_bin = [&]<class T>(const std::string& name,
                                         const Eigen::VectorX<T>& values) {
      if (columns == 0 || !Gives(name)) return add(name, values);
      add(name, Matrix<T>(Matrix<T>::Map(values.data(), rows, columns)));
    };
    const auto add_raw = [&](const std::string& name, const PairCounts& pairs) {
      is_weighted_ ? add_by_bin(name, pairs.weighted)
                   : add_by_bin(name, pairs.counts);
    };
    add("bin_edges", AsVector(bins_.edges));
    add("pi_edges", AsVector(bins_.pi_edges));
    const auto last_mu = static_cast<double>(columns);
    add("mu_edges",
        Eigen::VectorXd(Eigen::VectorXd::LinSpaced(columns + 1, 0, last_mu) /
                        last_mu));
    add_by_bin("counts", found.dd.counts);
    add_by_bin("weighted", found.dd.weighted);
    add_by_bin("mean_separation", found.mean_separation);
    add_by_bin("xi", found.xi);
    add_raw("dr", found.dr);
    add_raw("rd", found.rd);
    add_raw("rr", found.rr.all);
    add("wp", found.wp);
    add("multipoles", found.multipoles);
    if (regions_.is_given())
      work.AddShared("xi_jackknife", found.xi_jackknife, columns);
    add("covariance", found.covariance);
    if (saves_rr_) add(std::string(kStoredCountsName), WordsOfCounts(found.rr));
  }

  std::optional<std::string> edges_;
  std::optional<std::string> pi_edges_;
  std::optional<std::int64_t> mu_bins_;
  std::optional<std::string> line_;
  bool mean_separation_ = false;
  bool saves_rr_ = false;
  std::optional<std::string> rr_;
  RegionOptions regions_;

  PairParameters bins_;  // In the user's unit.
  bool is_weighted_ = false;
  bool on_the_sky_ = false;
  Words results_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakePairsCommand() {
  return std::make_unique<PairsCommand>();
}

}  // namespace copse::cli
