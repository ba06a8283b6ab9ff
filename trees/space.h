#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "copse/base/internal/language.h"

namespace copse {

// Describes the space in which the points lie, and so how their distances are
// measured. The default is flat, has no periodic sides, and is Euclidean.
class Space {
 public:
  Space() = default;

  // Returns a periodic box with one corner at the origin. Give one side for all
  // axes, or one for each axis. A side of 0 means that the axis is not
  // periodic. Points outside the box are wrapped into it, and each pair counts
  // once, at its nearest image.
  static Space Periodic(std::vector<double> sides) {
    Space space;
    space.sides_ = std::move(sides);
    return space;
  }

  // Returns the sphere. Each point is a longitude and a latitude, and distances
  // are great-circle arcs, all in degrees. A rule sees the points as unit
  // vectors in three dimensions.
  static Space Sphere() {
    Space space;
    space.on_sphere_ = true;
    return space;
  }

  // Returns this space with another metric: "euclidean", "manhattan",
  // "chebyshev", "minkowski:P" with a P of 1 or more, or "cosine". The cosine
  // distance is 1 - cos(angle), and a rule then sees the points as unit
  // vectors. Throws InputError for any other name.
  Space WithMetric(std::string_view name) const;

  // Returns this space with scales, so that each coordinate x is replaced by (x
  // - mean) / deviation. `StandardizedSpace` finds those for a set of points.
  Space WithScales(std::vector<double> means,
                   std::vector<double> deviations) const {
    Space space = *this;
    space.means_ = std::move(means);
    space.deviations_ = std::move(deviations);
    return space;
  }

  const std::vector<double>& sides() const { return sides_; }
  bool on_sphere() const { return on_sphere_; }
  // The name of the metric, in a form that `WithMetric` accepts. The same
  // metric always gets the same name.
  std::string metric() const;
  bool is_euclidean() const { return power_ == 2 && !is_cosine_; }
  bool is_cosine() const { return is_cosine_; }
  // The Minkowski exponent P. It is 1 for Manhattan, infinite for Chebyshev,
  // and 2 for cosine.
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
