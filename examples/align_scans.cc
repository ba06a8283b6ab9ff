// align_scans [FIXED MOVING]: the rotation and shift that lay one scan on
// another, by the iterative closest point method (Besl and McKay 1992). Shows a
// tree that is built once and searched many times.
//
// The scans must lie roughly on each other already. With no files, it moves a
// sample by a known amount, and finds that again.

#include <Eigen/Geometry>
#include <Eigen/SVD>
#include <cstdio>
#include <iostream>

#include "copse/framework/rows.h"
#include "copse/io/generate.h"
#include "copse/io/read_points.h"
#include "copse/kernels/knn.h"

namespace {

using Scan = copse::Matrix<double>;

Scan Moved(const Scan& scan, const Eigen::Isometry3d& motion) {
  return scan.lazyProduct(motion.linear().transpose()).rowwise() +
         motion.translation().transpose();
}

// Collective. The motion that takes each row of `from` nearest to that of `to`,
// by least squares.
Eigen::Isometry3d BestMotion(const copse::Context& context, const Scan& from,
                             const Scan& to) {
  const auto count =
      copse::AllReduce(context, static_cast<double>(from.rows()));
  const auto mean_of = [&](const Scan& scan) -> Eigen::RowVector3d {
    return copse::AllReduce(context, scan.colwise().sum()) / count;
  };
  const Eigen::RowVector3d from_mean = mean_of(from);
  const Eigen::RowVector3d to_mean = mean_of(to);
  const Eigen::Matrix3d products = (to.rowwise() - to_mean)
                                       .transpose()
                                       .lazyProduct(from.rowwise() - from_mean);
  const Eigen::JacobiSVD<Eigen::Matrix3d> parts(
      copse::AllReduce(context, products),
      Eigen::ComputeFullU | Eigen::ComputeFullV);
  Eigen::Matrix3d left = parts.matrixU();
  // A mirror image might fit better, but it is no motion.
  if ((left * parts.matrixV()).determinant() < 0) left.col(2) *= -1;
  Eigen::Isometry3d motion(left * parts.matrixV().transpose());
  motion.translation() =
      to_mean.transpose() - motion.linear() * from_mean.transpose();
  return motion;
}

}  // namespace

int main(int argc, char** argv) try {
  const copse::Context context;
  Scan fixed;
  Scan moving;
  if (argc == 3) {
    fixed = copse::ReadPoints(context, {{argv[1]}}).points;
    moving = copse::ReadPoints(context, {{argv[2]}}).points;
  } else {
    fixed = copse::Generate(context, copse::Sample::Parse("clustered:3000"));
    moving =
        Moved(fixed, Eigen::Translation3d(0.02, 0, -0.01) *
                         Eigen::AngleAxisd(0.05, Eigen::Vector3d::UnitZ()));
  }
  if (fixed.cols() != 3 || moving.cols() != 3)
    throw copse::InputError("a scan needs three coordinates");

  const copse::KdTree tree = copse::BuildTree(context, fixed);
  Eigen::Isometry3d motion = Eigen::Isometry3d::Identity();
  Eigen::VectorX<std::int64_t> matches =
      Eigen::VectorX<std::int64_t>::Constant(moving.rows(), -1);
  for (int step = 0; step < 200; ++step) {
    const copse::Neighbors nearest = copse::Knn(
        copse::BuildQueries(tree, Moved(moving, motion)), tree, {.k = 1});
    const auto changed =
        (nearest.indices.col(0).array() != matches.array()).count();
    if (copse::AllReduce(context, changed) == 0) break;
    matches = nearest.indices.col(0);
    motion =
        BestMotion(context, moving, copse::LookUpRows(context, fixed, matches));
  }
  if (context.rank() == 0) {
    std::cout << motion.affine() << '\n';
    std::printf("Angle of the rotation, in radians: %.12g\n",
                Eigen::AngleAxisd(motion.linear()).angle());
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
