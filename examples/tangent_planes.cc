// tangent_planes [FILE]: the normal of a surface at each point, from a plane
// through its 16 nearest neighbours. Shows a Finish that reads the neighbours,
// and a result of several parts.

#include <Eigen/Eigenvalues>
#include <array>
#include <cstdio>
#include <tuple>

#include "copse/framework/run.h"
#include "copse/io/generate.h"
#include "copse/io/read_points.h"

namespace {

struct TangentPlanes {
  // The normal, and the id of the nearest neighbour.
  using Values = std::tuple<std::array<double, 3>, std::int64_t>;
  using Result = copse::FromNeighbors<copse::Nearest, Values>;
  using Bound = copse::Nearest::Bound;
  static constexpr int kDimensions = 3;

  int ResultWidth() const { return 16; }
  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }
  auto Score(const auto& query, const auto& reference) const {
    return copse::PruneIf(query.bound().Excludes(
        copse::MinDistance(query, reference), reference.lowest_id()));
  }
  void BaseCase(const auto& pair, auto& nearest) const { nearest.Offer(pair); }

  // This runs for one query at a time, in plain numbers.
  void Finish(const auto& /*query*/, const auto& neighbors,
              Values& values) const {
    Eigen::Vector3d sum = Eigen::Vector3d::Zero();
    Eigen::Matrix3d products = Eigen::Matrix3d::Zero();
    for (const auto& pair : neighbors) {
      const Eigen::Vector3d offset(pair.offset(0), pair.offset(1),
                                   pair.offset(2));
      sum += offset;
      products += offset * offset.transpose();
    }
    Eigen::SelfAdjointEigenSolver<Eigen::Matrix3d> axes;
    axes.computeDirect(products - sum * sum.transpose() / neighbors.size());
    const Eigen::Vector3d normal = axes.eigenvectors().col(0);
    values = {{normal.x(), normal.y(), normal.z()},
              neighbors.size() > 0 ? neighbors[0].reference.id() : -1};
  }
};

}  // namespace

int main(int argc, char** argv) try {
  const copse::Context context;
  const copse::KdTree cloud = copse::BuildTree(
      context, argc == 2 ? copse::ReadPoints(context, {{argv[1]}}).points
                         : copse::Generate(
                               context, copse::Sample::Parse("uniform:3000")));
  const auto [normals, nearest] = copse::Run(TangentPlanes(), cloud, cloud);
  const Eigen::RowVector3d sums =
      copse::AllReduce(context, normals.cwiseAbs().colwise().sum());
  if (context.rank() == 0) {
    std::printf("Mean upward part of a normal: %.12g\n",
                sums.z() / static_cast<double>(cloud.size()));
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
