#pragma once

#include <numbers>

#include "copse/kernels/bandwidth.h"
#include "copse/kernels/dbscan.h"
#include "copse/kernels/fof.h"
#include "copse/kernels/gravity.h"
#include "copse/kernels/hdbscan.h"
#include "copse/kernels/kde.h"
#include "copse/kernels/leapfrog.h"
#include "copse/kernels/normals.h"
#include "copse/kernels/outliers.h"
#include "copse/kernels/range.h"
#include "scene.h"

inline void UseTwoSets(const Scene& scene) {
  const Ids counts = copse::RangeCounts(scene.context, scene.points,
                                        scene.points, {.radius = 0.3});
  EXPECT(counts == scene.CountsWithin(0.3) + Ids::Ones(scene.count));
  const copse::Lists<Vector> lists = copse::RangeLists(
      scene.context, scene.points, scene.points, {.radius = 0.3});
  EXPECT(lists.indices.size() == counts.sum());
}

inline void UseDensities(const Scene& scene) {
  const copse::KdeParameters parameters = {.bandwidth = 0.2, .tolerance = 0};
  Vector expected(scene.count);
  for (Id i = 0; i < scene.count; ++i) {
    double sum = 0;
    for (Id j = 0; j < kSize; ++j)
      sum +=
          std::exp(-std::pow(Between(scene.others, i, scene.all, j), 2) / 0.08);
    expected[i] =
        std::log(sum / kSize / std::pow(0.08 * std::numbers::pi, 1.5));
  }
  const copse::PreparedKde density(scene.tree, parameters);
  EXPECT(AllNear(density.Run(scene.other_tree), expected));
  EXPECT(
      AllNear(copse::Kde(scene.context, scene.others, scene.points, parameters),
              expected));

  using copse::BandwidthMethod;
  double squares = 0;
  for (Id axis = 0; axis < 3; ++axis) {
    const Vector column = scene.all.col(axis);
    squares += column.squaredNorm() - kSize * std::pow(column.mean(), 2);
  }
  const double spread = std::sqrt(squares / 3 / (kSize - 1));
  const double scott = spread * std::pow(kSize, -1.0 / 7);
  EXPECT(
      Near(copse::ChooseBandwidth(scene.tree, BandwidthMethod::kScott), scott));
  EXPECT(Near(copse::ChooseBandwidth(scene.tree, BandwidthMethod::kSilverman),
              scott * std::pow(1.25, -1.0 / 7)));
  EXPECT(copse::ChooseBandwidth(scene.tree, BandwidthMethod::kScott,
                                copse::KernelFunction::kEpanechnikov) >
         2 * scott);
  const double tried =
      copse::ChooseBandwidth(scene.tree, BandwidthMethod::kCrossValidation);
  EXPECT(tried > scott / 2 && tried < 2 * scott);
}

inline void UseGravity(const Scene& scene) {
  const Table exact =
      copse::Gravity(scene.tree, {.softening = 0.05, .tolerance = 0})
          .accelerations;
  const Vector pulls = scene.Sums([&](Id i, Id j) {
    return (scene.all(j, 0) - scene.all(i, 0)) /
           std::pow(std::pow(scene.Apart(i, j), 2) + 0.0025, 1.5);
  });
  EXPECT(AllNear(exact.col(0), pulls));
  const Table rough =
      copse::Gravity(scene.tree, {.softening = 0.05, .tolerance = 1e-4})
          .accelerations;
  Id misses = 0;
  for (Id i = 0; i < scene.count; ++i)
    misses += !((rough - exact).row(i).norm() <= 1e-4 * exact.row(i).norm());
  EXPECT(copse::AllReduce(scene.context, misses) <= kSize / 20);

  copse::LeapfrogParameters steps = {
      .steps = 2, .dt = 1e-3, .gravity = {.softening = 0.05, .theta = 0}};
  const copse::Orbits two =
      copse::Leapfrog(scene.context, scene.points, scene.others, steps);
  copse::KdTree bodies = scene.tree;
  const copse::Orbits moved = copse::Leapfrog(bodies, scene.others, steps);
  EXPECT(bodies.in_tree_order() && moved.positions.rows() == bodies.rows());
  EXPECT(AllNear(copse::InGivenOrder(bodies, moved).positions, two.positions));
  int snapshots = 0;
  steps.steps = 4;
  steps.snapshot_every = 2;
  steps.on_snapshot = [&](const copse::Orbits& so_far) {
    EXPECT(AllNear(so_far.velocities, two.velocities));
    ++snapshots;
  };
  copse::Leapfrog(scene.context, scene.points, scene.others, steps);
  EXPECT(snapshots == 1);
}

inline void UseClusters(const Scene& scene) {
  const copse::KdTree box = copse::BuildTree(
      scene.context, scene.points, {.space = copse::Space::Periodic({2})});
  EXPECT(Near(copse::MeanSpacing(box), std::cbrt(8.0 / kSize)));
  EXPECT_REFUSED(copse::MeanSpacing(scene.tree));

  // Three clumps, far apart. Each rank has a query in the last, and a stray.
  Table clumps = scene.points;
  Ids kinds(scene.count);
  for (Id i = 0; i < scene.count; ++i) {
    kinds[i] = (scene.first + i) % 3;
    clumps(i, 0) += 10 * kinds[i];
  }
  const copse::KdTree tree = copse::BuildTree(scene.context, clumps);
  const copse::KdTree queries =
      copse::BuildQueries(tree, Table{{20.5, 0.5, 0.5}, {0, 500, 0}});
  const copse::DbscanParameters dense = {.eps = 1, .min_samples = 3};
  EXPECT(copse::DbscanPredict(queries, tree, copse::Dbscan(tree, dense),
                              dense) == Ids{{2, -1}});

  using Method = copse::HdbscanSelection::Method;
  const copse::HdbscanHierarchy hierarchy(
      tree, {.min_cluster_size = 20, .min_samples = 3});
  EXPECT(hierarchy.Clusters().labels == kinds);
  EXPECT(hierarchy.Clusters({.method = Method::kLeaf}).labels == kinds);
  EXPECT(hierarchy
             .Clusters({.method = Method::kExcessOfMass,
                        .epsilon = 100,
                        .allow_single_cluster = true})
             .labels == Ids::Zero(scene.count));
  const copse::HdbscanClusters predicted = hierarchy.Predict(queries);
  EXPECT(predicted.labels == Ids{{2, -1}});
  EXPECT(predicted.probabilities[0] > 0 && predicted.probabilities[1] == 0);

  const copse::CondensedTree condensed = hierarchy.Condensed();
  const Ids sizes = copse::AllGather(scene.context, condensed.sizes);
  EXPECT(sizes[0] == kSize);
  EXPECT(copse::AllGather(scene.context, condensed.parents)[0] == -1);
  EXPECT(copse::AllGather(scene.context, condensed.births)[0] == 0);
  const Ids homes = copse::AllGather(scene.context, condensed.point_clusters);
  const Vector lambdas =
      copse::AllGather(scene.context, condensed.point_lambdas);
  const Vector scores =
      copse::AllGather(scene.context, hierarchy.OutlierScores());
  for (Id i = 0; i < kSize; ++i) {
    double highest = 0;
    for (Id j = i % 3; j < kSize; j += 3)
      highest = std::max(highest, lambdas[j]);
    EXPECT(sizes[homes[i]] == kSize / 3);
    EXPECT(Near(scores[i], 1 - lambdas[i] / highest));
  }
}

inline void UseScans(const Scene& scene) {
  Table flat = scene.points;
  flat.col(2) = 0.75 * flat.col(0);
  const copse::SurfaceNormals up =
      copse::Normals(scene.context, flat, {.k = 6});
  const copse::NormalParameters from_below = {.radius = 2,
                                              .viewpoint = {{0, 0, -9}}};
  const copse::SurfaceNormals down =
      copse::Normals(copse::BuildTree(scene.context, flat), from_below);
  for (Id i = 0; i < scene.count; ++i) {
    EXPECT(AllNear(up.normals.row(i), Table{{-0.6, 0, 0.8}}, 1e-6));
    EXPECT(AllNear(down.normals.row(i), Table{{0.6, 0, -0.8}}, 1e-6));
    EXPECT(up.curvature[i] < 1e-9 && up.eigenvalues(i, 1) > 1e-9);
  }

  // With one neighbour, a point's reach is the distance to it.
  Vector gaps(kSize);
  Ids nearest(kSize);
  for (Id i = 0; i < kSize; ++i) {
    nearest[i] = ByDistance(scene.all, i, scene.all)[0];
    gaps[i] = scene.Apart(i, nearest[i]);
  }
  const double deviation = std::sqrt(
      (gaps.squaredNorm() - kSize * std::pow(gaps.mean(), 2)) / (kSize - 1));
  const copse::OutlierResults far = copse::Outliers(
      scene.tree, {.k = 1, .method = copse::OutlierMethod::kStatistical});
  const copse::OutlierParameters by_factor = {
      .k = 1,
      .method = copse::OutlierMethod::kLocalOutlierFactor,
      .threshold = 1.2};
  const copse::OutlierResults local =
      copse::Outliers(scene.context, scene.points, by_factor);
  EXPECT(Near(far.cutoff, gaps.mean() + 2 * deviation) && local.cutoff == 1.2);
  for (Id i = 0; i < scene.count; ++i) {
    const Id id = scene.first + i;
    EXPECT(Near(far.scores[i], gaps[id]));
    EXPECT(far.outlier[i] == (gaps[id] > far.cutoff));
    EXPECT(Near(local.scores[i], gaps[id] / gaps[nearest[id]], 1e-6));
    EXPECT(local.outlier[i] == (local.scores[i] > 1.2));
  }
}
