// The manual's formulas, against plain loops.

#include "copse/tests/formulas/manual.h"

#include <random>

#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

class Manual : public testing::Test {
 protected:
  static constexpr int kPoints = 900;

  Manual() {
    galaxies_.SetColumn(manual::kLabel, ShareOf(context_, labels_));
    galaxies_.SetColumn(manual::kValue, ShareOf(context_, masses_));
    halos_.SetColumn(manual::kRadius, ShareOf(context_, lengths_));
    halos_.SetColumn(manual::kMass, ShareOf(context_, masses_));
    particles_.SetColumn(manual::kMass, ShareOf(context_, masses_));
    particles_.SetColumn(manual::kLength, ShareOf(context_, lengths_));
    particles_.SetColumn(manual::kVelocity, ShareOf(context_, velocities_));
  }

  Matrix<double> Uniform(int columns, double least, double most) {
    return Matrix<double>::NullaryExpr(kPoints, columns, [&] {
      return std::uniform_real_distribution(least, most)(random_);
    });
  }

  manual::GalleryResults Gallery() const {
    return manual::Gallery(context_, galaxies_, halos_, particles_,
                           BuildTree(context_, ShareOf(context_, flat_)));
  }

  // For each query, the reference with the least key that is finite, or -1.
  static std::vector<std::int64_t> Best(
      const std::function<double(int, int)>& key) {
    std::vector<std::int64_t> ids(kPoints);
    for (int q = 0; q < kPoints; ++q) {
      const Eigen::VectorXd keys = Eigen::VectorXd::NullaryExpr(
          kPoints, [&](auto r) { return key(q, static_cast<int>(r)); });
      if (keys.minCoeff(&ids[q]) == kInfinity) ids[q] = -1;
    }
    return ids;
  }

  static Eigen::VectorXd Sums(const std::function<double(int, int)>& term) {
    Eigen::VectorXd sums = Eigen::VectorXd::Zero(kPoints);
    for (int q = 0; q < kPoints; ++q) {
      for (int r = 0; r < kPoints; ++r) sums[q] += term(q, r);
    }
    return sums;
  }

  void ExpectSums(const Eigen::VectorXd& share, double tolerance,
                  const std::function<double(int, int)>& term) const {
    const Eigen::ArrayXd errors =
        (AllGather(context_, share) - Sums(term)).cwiseAbs();
    const Eigen::ArrayXd masses =
        Sums([&](int q, int r) { return std::abs(term(q, r)); });
    EXPECT_TRUE((errors <= tolerance * masses).all());
  }

  // The mean of a value in the gallery's bins.
  static Eigen::VectorXd MeansByDistance(
      const Matrix<double>& distances,
      const std::function<double(int, int)>& value) {
    const std::array edges = {0.01, 0.05, 0.1, 0.2};
    return Eigen::VectorXd::NullaryExpr(3, [&](auto bin) {
      const auto is_in = [&](int q, int r) {
        return distances(q, r) >= edges[bin] &&
               distances(q, r) < edges[bin + 1];
      };
      return Sums([&](int q, int r) {
               return is_in(q, r) ? value(q, r) : 0;
             }).sum() /
             Sums(is_in).sum();
    });
  }

  Eigen::RowVector3d OffsetInBox(int q, int r) const {
    const Eigen::RowVector3d direct = points_.row(r) - points_.row(q);
    return direct.array() - direct.array().round();
  }

  std::vector<std::int64_t> Hosts() const {
    return Best([&](int q, int r) {
      return to_halos_(q, r) <= lengths_[r] ? to_halos_(q, r) / lengths_[r]
                                            : kInfinity;
    });
  }

  const Context& context_ = World();
  std::mt19937 random_{1};  // NOLINT(*-msc*): the tests are to be repeatable.
  const Matrix<double> points_ = Uniform(3, 0, 1);
  const Matrix<double> centers_ = Uniform(3, -0.2, 1);
  const Matrix<double> flat_ = Uniform(2, -1, 1).array().cube() * 8;
  const Matrix<double> velocities_ = Uniform(3, -1, 1);
  const Eigen::VectorXd masses_ = Uniform(1, 0.5, 2);
  const Eigen::VectorXd lengths_ = Uniform(1, 0.02, 0.15);
  const manual::Integers labels_ = (3 * points_.col(0)).cast<std::int64_t>();
  const Matrix<double> apart_ = AllDistances(points_, points_);
  const Matrix<double> in_box_ =
      AllDistances(points_, points_, Space::Periodic({1}));
  const Matrix<double> to_halos_ = AllDistances(points_, centers_);
  KdTree galaxies_ = BuildTree(context_, ShareOf(context_, points_));
  KdTree halos_ = BuildTree(context_, ShareOf(context_, centers_));
  KdTree particles_ =
      BuildTree(context_, ShareOf(context_, points_), {Space::Periodic({1})});
};

TEST_F(Manual, Readme) {
  const Neighbors hosts =
      manual::Readme(ShareOf(context_, points_), ShareOf(context_, centers_),
                     ShareOf(context_, lengths_));
  EXPECT_EQ(WholeFlat(context_, hosts.indices), Hosts());
}

TEST_F(Manual, Reference) {
  const auto found = manual::Reference(galaxies_, halos_);
  ExpectSums(found.masses, 1e-14, [&](int q, int r) {
    return to_halos_(q, r) <= lengths_[r] ? masses_[r] : 0;
  });
  ExpectSums(found.smoothed, 1e-3, [&](int q, int r) {
    return masses_[r] * std::exp(-std::pow(to_halos_(q, r), 2) / 0.02);
  });
  EXPECT_EQ(found.matches, Sums([&](int q, int r) {
                             return to_halos_(q, r) <= 0.1 && masses_[r] >= 1 &&
                                    lengths_[r] >= 0.05;
                           }).sum());
  EXPECT_GT(found.share_computed, 0);
  EXPECT_LT(found.share_computed, 0.3);
}

TEST_F(Manual, Search) {
  const auto found = manual::Search(
      context_, ShareOf(context_, points_), ShareOf(context_, masses_),
      ShareOf(context_, centers_), testing::TempDir() + "/manual.index");
  const Eigen::ArrayXXd centred = points_.rowwise() - points_.colwise().mean();
  const Eigen::MatrixXd scaled =
      centred.rowwise() / centred.square().colwise().mean().sqrt();
  ExpectSums(found.crowding.cast<double>(), 0, [&](int q, int r) {
    return q != r && (scaled.row(q) - scaled.row(r)).lpNorm<1>() <= 0.5;
  });
  EXPECT_EQ(Flat(Whole(context_, found.nearest.indices).col(0).eval()),
            Best([&](int q, int r) { return to_halos_(r, q); }));
  ExpectSums(found.mass_nearby, 1e-14, [&](int q, int r) {
    return to_halos_(r, q) <= 0.1 ? masses_[r] : 0;
  });
}

TEST_F(Manual, GalleryOfMatching) {
  const auto found = Gallery();
  EXPECT_EQ(WholeFlat(context_, found.hosts.indices), Hosts());
  EXPECT_EQ(WholeFlat(context_, found.strangers.indices),
            Best([&](int q, int r) {
              return labels_[q] != labels_[r] ? apart_(q, r) : kInfinity;
            }));
  EXPECT_EQ(
      WholeFlat(context_, found.most_aligned.indices),
      Best([&](int q, int r) { return -points_.row(q).dot(centers_.row(r)); }));
  EXPECT_EQ(found.hausdorff,
            std::max(to_halos_.rowwise().minCoeff().maxCoeff(),
                     to_halos_.colwise().minCoeff().maxCoeff()));
}

TEST_F(Manual, GalleryOfGroups) {
  const auto found = Gallery();
  const auto groups = LowestLinked(kPoints, [&](auto q, auto r) {
    const Eigen::RowVector3d sight =
        (points_.row(q) + points_.row(r)).normalized();
    const Eigen::RowVector3d offset = points_.row(r) - points_.row(q);
    return std::abs(offset.dot(sight)) <= 0.1 &&
           (offset - offset.dot(sight) * sight).norm() <= 0.04;
  });
  const auto streams = LowestLinked(kPoints, [&](auto q, auto r) {
    return std::hypot(in_box_(q, r) / 0.08,
                      (velocities_.row(q) - velocities_.row(r)).norm() / 1.5) <=
           1;
  });
  EXPECT_EQ(WholeFlat(context_, found.groups), groups);
  EXPECT_EQ(WholeFlat(context_, found.streams), streams);
  for (const auto& labels : {groups, streams})
    EXPECT_THAT(std::ranges::max(Renumbered(labels)),
                testing::AllOf(testing::Gt(100), testing::Lt(850)));
}

TEST_F(Manual, GalleryOfStatistics) {
  const auto found = Gallery();
  ExpectSums(found.in_cylinders.cast<double>(), 0, [&](int q, int r) {
    const Eigen::RowVector3d offset = OffsetInBox(q, r);
    return q != r && offset.head(2).norm() <= 0.05 &&
           std::abs(offset[2]) <= 0.2;
  });
  EXPECT_TRUE(found.mean_velocity.isApprox(
      MeansByDistance(in_box_,
                      [&](int q, int r) {
                        return (velocities_.row(r) - velocities_.row(q))
                            .dot(OffsetInBox(q, r).normalized());
                      }),
      1e-10));
  EXPECT_TRUE(found.variogram.isApprox(
      MeansByDistance(apart_,
                      [&](int q, int r) {
                        return std::pow(masses_[q] - masses_[r], 2) / 2;
                      }),
      1e-10));
}

TEST_F(Manual, GalleryOfSums) {
  const auto found = Gallery();
  ExpectSums(found.density, 1e-12, [&](int q, int r) {
    const double length = (lengths_[q] + lengths_[r]) / 2;
    const double u = in_box_(q, r) / length;
    const double spline = u < 0.5 ? 1 - 6 * u * u * (1 - u)
                                  : 2 * std::pow(std::max(1 - u, 0.0), 3);
    return 8 / std::numbers::pi * masses_[r] * spline / std::pow(length, 3);
  });
  ExpectSums(found.potential, 1e-4, [&](int q, int r) {
    return q == r ? 0
                  : -masses_[r] * std::exp(-20 * in_box_(q, r)) / in_box_(q, r);
  });

  // These two are quotients, so the tolerance counts twice.
  const auto square = [&](int q, int r) {
    return (flat_.row(q) - flat_.row(r)).squaredNorm();
  };
  const auto gaussian = [&](int q, int r) {
    return std::exp(-200 * square(q, r));
  };
  const Eigen::VectorXd weights = Sums(gaussian);
  const double total =
      Sums([&](int q, int r) { return 1 / (1 + square(q, r)); }).sum() -
      kPoints;
  for (int axis = 0; axis < 2; ++axis) {
    ExpectSums(found.shifts.col(axis), 2.01e-3, [&](int q, int r) {
      return gaussian(q, r) > 1e-307
                 ? gaussian(q, r) * (flat_(r, axis) - flat_(q, axis)) /
                       weights[q]
                 : 0;
    });
    ExpectSums(found.repulsion.col(axis), 2.03e-2, [&](int q, int r) {
      return (flat_(q, axis) - flat_(r, axis)) / std::pow(1 + square(q, r), 2) /
             total;
    });
  }
}

}  // namespace
}  // namespace copse::test
