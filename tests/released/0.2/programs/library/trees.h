#pragma once

#include <variant>

#include "copse/framework/rows.h"
#include "copse/io/saved_tree.h"
#include "copse/io/sky.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/range.h"
#include "copse/trees/standardize.h"
#include "scene.h"

inline Ids CountsIn(const copse::KdTree& tree, double radius) {
  return copse::RangeCounts(tree, tree, {.radius = radius});
}

inline void UseTrees(const Scene& scene) {
  const copse::KdTree& tree = scene.tree;
  for (int axis = 0; axis < 3; ++axis) {
    EXPECT(tree.bounding_box()(axis, 0) == scene.all.col(axis).minCoeff());
    EXPECT(tree.bounding_box()(axis, 1) == scene.all.col(axis).maxCoeff());
  }
  EXPECT(tree.SmallestMagnitude() == scene.all.minCoeff());
  EXPECT(CountsIn(tree.ScaledByPowerOfTwo(3), 2) == scene.CountsWithin(0.25));
  EXPECT_REFUSED(tree.ScaledByPowerOfTwo(5000));

  copse::KdTree copy = tree;
  EXPECT(copy.Fingerprint() == tree.Fingerprint());
  EXPECT(scene.other_tree.Fingerprint() != tree.Fingerprint());
  copy.SetColumn("pair", Table(scene.others.leftCols(2)));
  copy.SetColumn("seven", copse::Matrix<Id>(Ids::Constant(scene.count, 7)));
  EXPECT(copy.Fingerprint() != tree.Fingerprint());
  const auto pairs = std::get<0>(copy.owned_column("pair"));
  const auto sevens = std::get<1>(copy.owned_column("seven"));
  EXPECT_REFUSED(copy.owned_column("absent"));
  for (Id i = 0; i < tree.owned_points(); ++i) {
    const double expected = scene.all_others(tree.owned_ids()[i], 1);
    EXPECT(pairs(i, 1) == expected && sevens(i, 0) == 7);
    EXPECT(tree.owned_values(kSpin)(i, 1) == expected);
    EXPECT(tree.owned_values(kTraits)(i, 1) == expected);
  }

  const copse::KdTree ordered = tree.InTreeOrder();
  EXPECT(ordered.in_tree_order() && ordered.rows() == tree.owned_points());
  EXPECT(!tree.in_tree_order() && tree.rows() == scene.count);
  const Ids owned = CountsIn(ordered, 0.25);
  EXPECT(copse::AsResultRows(tree, owned) == scene.CountsWithin(0.25));
  EXPECT(copse::AsResultRows(ordered, owned) == owned);
}

inline void UseSpaces(const Scene& scene) {
  const copse::Space plain;
  EXPECT(plain.is_euclidean() && plain.metric() == "euclidean");
  EXPECT(plain.WithMetric("cosine").is_cosine());
  EXPECT(plain.WithMetric("minkowski:3").power() == 3);
  EXPECT(std::isinf(plain.WithMetric("chebyshev").power()));
  EXPECT_REFUSED(plain.WithMetric("no such metric"));
  const copse::Space given = plain.WithScales({1, 2}, {3, 4});
  EXPECT(given.means()[1] == 2 && given.deviations()[1] == 4);

  const copse::Space space =
      copse::StandardizedSpace(scene.context, scene.points);
  Table scaled = scene.all;
  Table queries = scene.others;
  for (int axis = 0; axis < 3; ++axis) {
    const double mean = scene.all.col(axis).mean();
    const double deviation =
        std::sqrt(scene.all.col(axis).squaredNorm() / kSize - mean * mean);
    EXPECT(Near(space.means()[axis], mean));
    EXPECT(Near(space.deviations()[axis], deviation));
    for (Table* table : {&scaled, &queries}) {
      for (double& x : table->col(axis)) x = (x - mean) / deviation;
    }
  }
  const copse::KdTree tree =
      copse::BuildTree(scene.context, scene.points, {.space = space});
  EXPECT(tree.space().means() == space.means());
  const copse::Neighbors nearest =
      copse::Knn(copse::BuildQueries(tree, scene.others), tree, {.k = 1});
  for (Id i = 0; i < scene.count; ++i) {
    const Id j = ByDistance(queries, i, scaled)[0];
    EXPECT(nearest.indices(i, 0) == j);
    EXPECT(Near(nearest.distances(i, 0), Between(queries, i, scaled, j)));
  }
}

inline void UseMoved(const Scene& scene) {
  const copse::KdTree& tree = scene.tree;
  const copse::KdTree moved =
      tree.Moved(tree.owned_values(kSpin), {.balance_by_cost = true});
  EXPECT(moved.in_tree_order() && moved.size() == kSize);
  EXPECT(copse::PlaceRows(scene.context, CountsIn(moved, 0.25),
                          moved.owned_ids(), moved.given_points()) ==
         CountsIn(scene.other_tree, 0.25));

  const copse::KdTree added = scene.WithColumns(scene.other_tree);
  copse::MoveOptions options = {.removed = {}, .added = &added};
  for (Id i = 0; i < tree.owned_points(); ++i) {
    if (tree.owned_ids()[i] < 10) options.removed.push_back(i);
  }
  const copse::KdTree changed = tree.Moved(tree.owned_coordinates(), options);
  EXPECT(changed.size() == 2 * kSize - 10);
  for (Id i = 0; i < changed.rows(); ++i) {
    const Id id = changed.owned_ids()[i];
    const Table& source = id < kSize ? scene.all : scene.all_others;
    EXPECT(id >= 10 && id < 2 * kSize);
    EXPECT(changed.owned_coordinates()(i, 2) == source(id % kSize, 2));
    EXPECT(changed.owned_values(kMass)[i] == scene.all_weights[id % kSize]);
  }
}

inline void UseSavedTree(const Scene& scene) {
  copse::SaveTree(scene.tree, "library.index");
  const copse::KdTree tree = copse::OpenTree(scene.context, "library.index");
  EXPECT(copse::AllGather(scene.context, CountsIn(tree, 0.25)) ==
         copse::AllGather(scene.context, scene.CountsWithin(0.25)));
  for (Id i = 0; i < tree.owned_points(); ++i)
    EXPECT(tree.owned_values(kKind)[i] == tree.owned_ids()[i] % 3);
  EXPECT_REFUSED(copse::OpenTree(scene.context, "absent.index"));
}

// With only matter, the distance at redshift 3 is c / H0.
inline void UseSky(const copse::Context& context) {
  const Table sky{{90, 0, 3}, {0, 90, 3}};
  const Table directions{{0, 1, 0}, {0, 0, 1}};
  EXPECT(AllNear(copse::SkyToCartesian(context, sky), 3 * directions));
  EXPECT(AllNear(copse::SkyToCartesian(context, sky, 1.0) / 2997.92458,
                 directions, 1e-7));
  EXPECT_REFUSED(copse::SkyToCartesian(context, Table{{0, 91, 1}}));
}
