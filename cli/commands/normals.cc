#include "copse/kernels/normals.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/kernels/internal/on_threads.h"

namespace copse::cli {
namespace {

class NormalsCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"normals", "estimate the normals and curvature of a surface",
            "--input scan.ply --k 20 --table oriented.ply"};
  }
  Abilities abilities() const override { return {}; }

  std::vector<Option> Options() override {
    return {
        {"k", "K", "Number of neighbours to fit a plane to", &parameters_.k, "",
         "20", false, "radius"},
        {"radius", "R", "Or fit it to all the neighbours within this radius",
         &parameters_.radius},
        {"viewpoint", "X,Y,Z",
         "Turn the normals towards this point (default: up)", &viewpoint_}};
  }

  Words Prepare(const CommonOptions& common) override {
    if (parameters_.k && parameters_.radius)
      throw InputError("give --k or --radius, not both");
    RequireWithin("k", parameters_.k, 2, 1e6);
    RequireWithin("radius", parameters_.radius, 0, INFINITY);
    if (viewpoint_ && common.box)
      throw InputError("give --viewpoint or --box, not both");
    if (viewpoint_) parameters_.viewpoint = PlaceIn(*viewpoint_);
    return {"normals", "eigenvalues", "curvature"};
  }

  std::int64_t TableWidth(std::int64_t /*dimensions*/) const override {
    return 7;
  }

  void Compute(KernelRun& work) const override {
    const KdTree points = work.Build(work.inputs.input);
    SurfaceNormals found = NamingTheFile(work.inputs.input, [&] {
      return Normals(points, parameters_, work.run);
    });
    work.AddRows("normals", std::move(found.normals));
    work.AddRows("eigenvalues", std::move(found.eigenvalues));
    work.AddRows("curvature", std::move(found.curvature));
  }

  void Describe(KernelRun& work) const override {
    const auto curvature = work.result("curvature").As<double>();
    const std::int64_t points = work.inputs.input.size;
    const std::int64_t fitted = AllReduce(
        work.context, internal::CountOf(work.context, curvature.array() >= 0));
    work.remarks.push_back(fmt::format(
        "{} of {} points have a normal.{}", fitted, points,
        fitted == points
            ? ""
            : fmt::format(
                  " The others' neighbours span no plane: try a larger --{}.",
                  parameters_.k ? "k" : "radius")));
  }

 private:
  static std::array<double, 3> PlaceIn(const std::string& text) {
    const Words parts = internal::SplitAt(',', text);
    std::array<double, 3> place{};
    for (std::size_t axis = 0; axis < place.size(); ++axis) {
      place[axis] = parts.size() == 3
                        ? internal::ParseReal(parts[axis]).value_or(NAN)
                        : NAN;
      if (std::isfinite(place[axis])) continue;
      throw InputError(
          "--viewpoint takes three numbers, such as 0,0,1.5, not " +
          internal::Quoted(text));
    }
    return place;
  }

  std::optional<std::string> viewpoint_;
  NormalParameters parameters_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeNormalsCommand() {
  return std::make_unique<NormalsCommand>();
}

}  // namespace copse::cli
