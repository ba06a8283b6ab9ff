#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "copse/base/internal/language.h"

namespace copse {

// Where points lie, and so how far apart they are. By default it is open and
// flat, and distances are Euclidean.
class Space {
 public:
  Space() = default;

  // A periodic box with a corner at the origin: one side for all axes, or one
  // an axis, where 0 leaves that axis open. Points outside are wrapped, and a
  // pair counts once, at its nearest image.
  static Space Periodic(std::vector<double> sides) {
    Space space;
    space.sides_ = std::move(sides);
    return space;
  }

  // Points are longitude and latitude, and distances great-circle arcs, all in
  // degrees. A rule sees the points as unit vectors in three dimensions.
  static Space Sphere() {
    Space space;
    space.on_sphere_ = true;
    return space;
  }

  // This space with the metric "euclidean", "manhattan", "chebyshev",
  // "minkowski:P" for a P of 1 or more, or "cosine". The cosine distance is
  // 1 - cos, and a rule then sees the points as unit vectors. Throws InputError
  // for any other name.
  Space WithMetric(std::string_view name) const;

  // This space, in which a coordinate x is taken as (x - mean) / deviation.
  // `Standardized` finds the two for a set of points.
  Space WithScales(std::vector<double> means,
                   std::vector<double> deviations) const {
    Space space = *this;
    space.means_ = std::move(means);
    space.deviations_ = std::move(deviations);
    return space;
  }

  const std::vector<double>& sides() const { return sides_; }
  bool on_sphere() const { return on_sphere_; }
  // As `WithMetric` takes it. Each metric has one such name.
  std::string metric() const;
  bool is_euclidean() const { return power_ == 2 && !is_cosine_; }
  bool is_cosine() const { return is_cosine_; }
  // Minkowski's P: 1 for Manhattan, infinite for Chebyshev, and 2 for cosine.
  double power() const { return power_; }
  // Both are empty unless `WithScales` has set them.
  const std::vector<double>& means() const { return means_; }
  const std::vector<double>& deviations() const { return deviations_; }

 private:
  std::vector<double> sides_;
  bool on_sphere_ = false;
  double power_ = 2;
  bool is_cosine_ = false;
  std::vector<double> means_;
  std::vector<double> deviations_;
};

}  // namespace copse
