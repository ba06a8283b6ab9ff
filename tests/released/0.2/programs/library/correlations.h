#pragma once

#include "copse/framework/rows.h"
#include "copse/kernels/correlation.h"
#include "copse/kernels/pairs.h"
#include "copse/kernels/regions.h"
#include "copse/kernels/triples.h"
#include "scene.h"

inline const std::vector<double> kEdges = {0.1, 0.3, 0.5};

inline void UseLineOfSight(const Scene& scene) {
  using copse::LineOfSight;
  const std::array sights = {LineOfSight::kX, LineOfSight::kY, LineOfSight::kZ,
                             LineOfSight::kMidpoint, LineOfSight::kDefault};
  for (int sight = 0; sight < 5; ++sight) {
    Vector by_pi = Vector::Zero(4);
    Vector by_mu = by_pi;
    for (Id i = 0; i < kSize; ++i) {
      for (Id j = 0; j < kSize; ++j) {
        const Vector offset = scene.all.row(j) - scene.all_others.row(i);
        Vector line = scene.all.row(j) + scene.all_others.row(i);
        if (sight < 3) line = Vector::Unit(3, sight);
        const double s = offset.norm();
        const double pi = std::abs(offset.dot(line)) / line.norm();
        const Id across = BinOf(std::sqrt(s * s - pi * pi), kEdges);
        const Id along = BinOf(pi, kEdges);
        const Id apart = BinOf(s, kEdges);
        if (across >= 0 && along >= 0)
          by_pi[2 * across + along] += scene.all_weights[i];
        if (apart >= 0)
          by_mu[2 * apart + (pi >= s / 2)] += scene.all_weights[i];
      }
    }
    const auto weighted = [&](copse::PairParameters parameters) {
      parameters.line_of_sight = sights[sight];
      return copse::CountPairs(scene.context, scene.others, scene.points,
                               parameters, {.query_weights = scene.weights})
          .weighted;
    };
    EXPECT(AllNear(weighted({.edges = kEdges, .pi_edges = kEdges}), by_pi));
    EXPECT(AllNear(weighted({.edges = kEdges, .mu_bins = 2}), by_mu));
  }
}

inline Ids RegionsOf(const copse::KdTree& tree) {
  const Ids owned = tree.owned_values(copse::kRegion);
  return copse::AllGather(tree.context(), copse::AsResultRows(tree, owned));
}

// The share of all pairs that is in each bin, with one region left out.
inline Vector Shares(const Table& a, const Ids& a_regions, const Table& b,
                     const Ids& b_regions, Id left_out) {
  Vector counts = Vector::Zero(2);
  double total = 0;
  for (Id i = 0; i < kSize; ++i) {
    for (Id j = 0; j < kSize; ++j) {
      if (&a == &b && i == j) continue;
      if (a_regions[i] == left_out || b_regions[j] == left_out) continue;
      total += 1;
      const Id bin = BinOf(Between(a, i, b, j), kEdges);
      if (bin >= 0) counts[bin] += 1;
    }
  }
  return counts / total;
}

inline void UseTwoPoint(const Scene& scene) {
  const copse::Regions regions =
      copse::Regions::OfEqualWeight(scene.other_tree, 3, /*on_sky=*/false);
  const copse::Catalog survey = {.data = regions.Assign(scene.tree),
                                 .randoms = regions.Assign(scene.other_tree)};
  const Ids of_data = RegionsOf(survey.data);
  const Ids of_randoms = RegionsOf(*survey.randoms);
  const auto xi_without = [&](Id region) {
    const Table& d = scene.all;
    const Table& r = scene.all_others;
    const Vector rr = Shares(r, of_randoms, r, of_randoms, region);
    return Vector((Shares(d, of_data, d, of_data, region) + rr -
                   2 * Shares(d, of_data, r, of_randoms, region))
                      .cwiseQuotient(rr));
  };
  copse::TwoPointParameters parameters = {
      .pairs = {.edges = kEdges}, .region_count = 3, .mean_separation = true};
  const copse::TwoPoint found =
      copse::MeasureTwoPoint(survey, survey, parameters);
  EXPECT(AllNear(found.xi, xi_without(-1)));
  for (Id k = 0; k < 3; ++k) {
    EXPECT(std::abs(std::ranges::count(of_randoms, k) - kSize / 3) <= 3);
    EXPECT(AllNear(found.xi_jackknife.row(k).transpose(), xi_without(k)));
  }
  const Vector left = found.xi_jackknife.col(0);
  EXPECT(Near(found.covariance(0, 0),
              (left.squaredNorm() - 3 * std::pow(left.mean(), 2)) * 2 / 3));
  EXPECT(BinOf(found.mean_separation[1], kEdges) == 1);
  const copse::Correlation plain = copse::Correlate(
      scene.context, scene.points, scene.others, parameters.pairs);
  EXPECT(AllNear(plain.xi, found.xi) && plain.dd.counts == found.dd.counts);
  EXPECT(plain.dr.counts == found.dr.counts);
  const copse::RandomPairs& rr = found.rr;
  EXPECT(rr.all.counts == plain.rr.counts);
  EXPECT(rr.by_region.inside.counts.rows() == 3);
  parameters.rr = &rr;
  EXPECT(
      AllNear(copse::MeasureTwoPoint(survey, survey, parameters).xi, found.xi));
  parameters.pairs.edges = {0.1, 0.2, 0.5};
  EXPECT_REFUSED(copse::MeasureTwoPoint(survey, survey, parameters));

  const copse::Catalog swapped = {scene.other_tree, survey.data};
  const copse::TwoPoint cross =
      copse::MeasureTwoPoint(survey, swapped, {.pairs = {.edges = kEdges}});
  EXPECT(cross.dd.counts == found.dr.counts && cross.rd.counts.size() == 2);

  const copse::KdTree tree = copse::BuildTree(
      scene.context, scene.points, {.space = copse::Space::Periodic({1})});
  const Ids cubes = RegionsOf(copse::Regions::OfBox(tree, 8).Assign(tree));
  for (Id i = 0; i < kSize; ++i) {
    bool is_beside_first = true;
    for (Id axis = 0; axis < 3; ++axis)
      is_beside_first &=
          (scene.all(i, axis) < 0.5) == (scene.all(0, axis) < 0.5);
    EXPECT((cubes[i] == cubes[0]) == is_beside_first);
  }
  EXPECT_REFUSED(copse::Regions::OfBox(tree, copse::kMaxRegions + 1));
  const copse::Catalog box = {tree};
  const copse::TwoPoint projected = copse::MeasureTwoPoint(
      box, box, {.pairs = {.edges = {0.1, 0.3}, .pi_edges = {0, 0.2}}});
  EXPECT(Near(projected.wp[0], 0.4 * projected.xi[0]));
  const copse::TwoPoint angled = copse::MeasureTwoPoint(
      box, box, {.pairs = {.edges = kEdges, .mu_bins = 2}});
  EXPECT(Near(angled.multipoles(0, 0), (angled.xi[0] + angled.xi[1]) / 2));
}

inline void UseTriples(const Scene& scene) {
  Table expected = Table::Zero(2, 4);
  for (Id i = 0; i < kSize; ++i) {
    for (Id j = 0; j < kSize; ++j) {
      const double side = scene.Apart(i, j);
      const Id a = BinOf(side, kEdges);
      for (Id k = 0; a >= 0 && k < kSize; ++k) {
        const double other = scene.Apart(i, k);
        const Id b = BinOf(other, kEdges);
        if (b < 0 || k == j) continue;
        expected(0, 2 * a + b) += 1;
        expected(1, 2 * a + b) +=
            (side * side + other * other - std::pow(scene.Apart(j, k), 2)) /
            (2 * side * other);
      }
    }
  }
  const copse::TripleParameters parameters = {.edges = kEdges, .max_l = 1};
  EXPECT(AllNear(copse::TripleMultipoles(scene.tree, parameters), expected));
  EXPECT(
      AllNear(copse::TripleMultipoles(scene.context, scene.points, parameters),
              expected));
  EXPECT_REFUSED(copse::TripleMultipoles(scene.tree,
                                         {kEdges, copse::kMaxTripleOrder + 1}));
  static_assert(copse::kMaxTripleBins >= 200);

  const copse::ThreePoint found =
      copse::MeasureThreePoint(scene.other_tree, scene.tree, {kEdges, 0});
  EXPECT(AllNear(found.rrr, expected.row(0)));
  EXPECT(AllNear(found.zeta, found.nnn.cwiseQuotient(found.rrr)));
}
