#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/comm/collectives.h"
#include "copse/kernels/fof.h"

namespace copse::cli {
namespace {

class FofCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"fof", "friends-of-friends groups, with masses and centres",
            "--input particles.npy --box 100 --link-length 0.2 --output out"};
  }
  Abilities abilities() const override {
    return {.weights = true, .sphere = true};
  }

  std::vector<Option> Options() override {
    return {
        {"link-length", "B", "In coordinate units", &link_length_, "", "0.004"},
        {"min-size", "N", "Smaller groups are labelled -1", &min_size_, "1"}};
  }

  Words Prepare(const CommonOptions& /*common*/) override {
    RequireWithin("link-length", link_length_, 0, INFINITY);
    RequireWithin("min-size", min_size_, 1, INFINITY);
    return {"labels", "sizes", "masses", "centers"};
  }

  std::optional<Tolerance> ToleranceOf(
      const std::string& /*result*/) const override {
    return kRounding;
  }

  void Compute(Workbench& bench) const override {
    const bool has_west = HasNegativeLongitudes(bench);
    FofGroups groups =
        Fof(bench.Build(bench.inputs.input),
            {link_length_.value_or(0), min_size_.value_or(0)}, bench.run);
    if (has_west) {
      for (double& longitude : groups.centers.col(0))
        longitude -= longitude > 180 ? 360 : 0;
    }
    bench.RemarkOnClusters(groups.labels);
    bench.Add("labels", std::move(groups.labels));
    bench.Add("sizes", std::move(groups.sizes));
    bench.Add("masses", std::move(groups.masses));
    bench.Add("centers", std::move(groups.centers), bench.AxisNames());
  }

 private:
  static bool HasNegativeLongitudes(const Workbench& bench) {
    if (!bench.tree.space.on_sphere()) return false;
    const auto longitudes = bench.inputs.input.set.points.col(0).array();
    return AllReduce(bench.context, (longitudes < 0).count()) > 0;
  }

  std::optional<double> link_length_;
  std::optional<std::int64_t> min_size_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeFofCommand() {
  return std::make_unique<FofCommand>();
}

}  // namespace copse::cli
