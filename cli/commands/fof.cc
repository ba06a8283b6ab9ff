#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/cli/remarks.h"
#include "copse/kernels/fof.h"

namespace copse::cli {
namespace {

class FofCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"fof", "find friends-of-friends groups, with masses and centres",
            "--input particles.npy --box 100 --link-length 0.2 --output out"};
  }
  Abilities abilities() const override {
    return {.weights = true, .sphere = true, .metric = true, .groups = true};
  }

  std::vector<Option> Options() override {
    return {
        {"link-length", "B", "Link the points within this distance",
         &link_length_, "", "0.004", false, "link-fraction"},
        {"link-fraction", "B",
         "Or, in a box, this fraction of the mean separation", &link_fraction_},
        {"min-size", "N", "Label groups with fewer points as -1", &min_size_,
         "1"}};
  }

  Words Prepare(const CommonOptions& common) override {
    RequireWithin("link-fraction", link_fraction_, 0, 1e150);
    if (link_fraction_ && link_length_)
      throw InputError("give --link-length or --link-fraction, not both");
    if (link_fraction_ && !common.box)
      throw InputError("--link-fraction needs --box");
    RequireWithin("link-length", link_length_, 0, INFINITY);
    RequireWithin("min-size", min_size_, 1, INFINITY);
    return {"labels", "sizes", "masses", "centers"};
  }

  std::optional<Tolerance> ToleranceOf(
      const std::string& /*result*/) const override {
    return kRounding;
  }

  std::int64_t ClusterTableWidth(std::int64_t dimensions) const override {
    return 3 + dimensions;
  }

  void Compute(KernelRun& work) const override {
    const KdTree points = work.Build(work.inputs.input);
    double length = work.unit.AsRadius(link_length_.value_or(0));
    if (link_fraction_) {
      length = *link_fraction_ * MeanSpacing(points);
      work.remarks.push_back(fmt::format("The link length is {}.", length));
    }
    FofGroups groups = Fof(points, {length, min_size_.value_or(0)}, work.run);
    if (work.inputs.input.has_negative_longitudes) {
      for (double& longitude : groups.centers.col(0))
        longitude -= longitude > 180 ? 360 : 0;
    }
    work.AddRows("labels", std::move(groups.labels));
    work.Add("sizes", std::move(groups.sizes));
    work.Add("masses", std::move(groups.masses));
    work.Add("centers", std::move(groups.centers), work.AxisNames());
  }

  void Describe(KernelRun& work) const override {
    RemarkOnClusters(work, "Try a longer link or a smaller --min-size.");
    work.by_cluster.push_back(work.result("masses"));
    work.by_cluster.push_back(work.result("centers"));
  }

 private:
  std::optional<double> link_length_;
  std::optional<double> link_fraction_;
  std::optional<std::int64_t> min_size_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeFofCommand() {
  return std::make_unique<FofCommand>();
}

}  // namespace copse::cli
