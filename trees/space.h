#pragma once

#include <utility>
#include <vector>

#include "copse/base/internal/language.h"

namespace copse {

// Where points lie, and so how far apart they are. By default, open and flat.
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

  const std::vector<double>& sides() const { return sides_; }
  bool on_sphere() const { return on_sphere_; }

 private:
  std::vector<double> sides_;
  bool on_sphere_ = false;
};

}  // namespace copse
