#include "copse/trees/internal/embedding.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <limits>
#include <numbers>
#include <span>
#include <utility>

#include "copse/base/error.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kRowsToEmbedAtOnce = 1 << 12;

// Reduced in degrees, so that the poles and the date line are exact.
std::pair<double, double> SineAndCosine(double degrees) {
  int quarters = 0;
  const double rest =
      std::remquo(degrees, 90.0, &quarters) * (std::numbers::pi / 180);
  std::pair result(std::sin(rest), std::cos(rest));
  for (int turn = 0; turn < (quarters & 3); ++turn) {
    result = {result.second, -result.first};
  }
  return result;
}

struct Interval {
  double low = -kMaxCoordinate;
  double high = kMaxCoordinate;
  bool Holds(double value) const {
    return (int{value >= low} & int{value <= high}) != 0;
  }
  bool operator==(const Interval&) const = default;
};

bool AllWithin(const Rows& rows, const std::vector<Interval>& intervals,
               Workers& workers) {
  std::atomic<bool> all = true;
  const int dimensions = static_cast<int>(intervals.size());
  const auto check = [&](const Interval interval, const double* values,
                         std::int64_t count, std::int64_t stride) {
    std::int64_t within = 0;
    for (std::int64_t i = 0; i < count; ++i) {
      within += CountIf(interval.Holds(values[i * stride]));
    }
    if (within < count) all = false;
  };
  const bool is_one_run =
      rows.axis_stride == 1 && rows.row_stride == dimensions &&
      std::ranges::count(intervals, intervals[0]) == dimensions;
  workers.ForRanges(rows.count, kRowsToEmbedAtOnce, [&](auto begin, auto end) {
    const double* const first = rows.data + begin * rows.row_stride;
    if (is_one_run)
      return check(intervals[0], first, (end - begin) * dimensions, 1);
    for (int axis = 0; axis < dimensions; ++axis) {
      check(intervals[axis], first + axis * rows.axis_stride, end - begin,
            rows.row_stride);
    }
  });
  return all;
}

void ThrowForFirstOutside(const Rows& rows,
                          const std::vector<Interval>& intervals) {
  for (std::int64_t row = 0; row < rows.count; ++row) {
    for (int axis = 0; axis < std::ssize(intervals); ++axis) {
      const double value = rows.at(row, axis);
      if (intervals[axis].Holds(value)) continue;
      throw InputError(fmt::format(
          "row {}: coordinate {} is {}, {}", rows.id(row), axis, value,
          !std::isfinite(value) ? "not a finite number"
          : Interval().Holds(value)
              ? "a latitude beyond 90 degrees: longitude comes first"
              : "beyond the limit of 1e150"));
    }
  }
}

void CheckMetricAndScales(const Space& space, std::int64_t columns) {
  const bool has_scales = !space.means().empty() || !space.deviations().empty();
  if (space.on_sphere() && (has_scales || !space.is_euclidean())) {
    throw InputError(
        "distances on the sphere are great-circle arcs, so it takes no other "
        "metric, and cannot be standardized");
  }
  if ((has_scales || space.is_cosine()) &&
      std::ranges::any_of(space.sides(),
                          [](double side) { return side > 0; })) {
    throw InputError(has_scales ? "points in a box cannot be standardized"
                                : "the cosine distance takes no box");
  }
  if (!has_scales) return;
  if (std::ssize(space.means()) != columns ||
      std::ssize(space.deviations()) != columns) {
    throw InputError(fmt::format(
        "the space has {} means and {} deviations, but the points have {} "
        "coordinates",
        space.means().size(), space.deviations().size(), columns));
  }
  for (int axis = 0; axis < columns; ++axis) {
    const double deviation = space.deviations()[axis];
    if (std::isfinite(space.means()[axis]) && std::isfinite(deviation) &&
        deviation > 0) {
      continue;
    }
    throw InputError(
        fmt::format("axis {} needs a finite mean and a positive deviation, not "
                    "{} and {}",
                    axis, space.means()[axis], deviation));
  }
}

// Returns false for a zero vector. Dividing by the largest coordinate first
// keeps the squares in range.
bool Normalize(std::span<double> point) {
  double largest = 0;
  for (const double x : point) largest = Max(largest, Abs(x));
  if (largest == 0) return false;
  double squared = 0;
  for (double& x : point) x /= largest;
  for (const double x : point) squared += x * x;
  const double length = std::sqrt(squared);
  for (double& x : point) x /= length;
  return true;
}

// Returns why the row has no place in the space, or null.
const char* EmbedRow(const Rows& given, std::int64_t row,
                     const Geometry& geometry, std::span<double> point) {
  if (geometry.on_sphere) {
    std::ranges::copy(UnitVector(given.at(row, 0), given.at(row, 1)),
                      point.begin());
    return nullptr;
  }
  for (int axis = 0; axis < geometry.dimensions; ++axis) {
    double x = given.at(row, axis);
    if (!geometry.periods.empty()) x = Wrap(x, geometry.periods[axis]);
    if (!geometry.means.empty()) {
      x = (x - geometry.means[axis]) / geometry.deviations[axis];
      if (!Interval().Holds(x)) return "is over 1e150 deviations from the mean";
    }
    point[axis] = x;
  }
  if (!geometry.metric.is_cosine || Normalize(point)) return nullptr;
  return geometry.means.empty()
             ? "is a zero vector, which has no cosine distance to any other"
             : "is at the mean, so it has no cosine distance to any other";
}

}  // namespace

Geometry ResolveSpace(const Space& space, std::int64_t columns) {
  if (columns < 1 || columns > kMaxDimensions) {
    throw InputError(fmt::format("points need 1 to {} coordinates, not {}",
                                 kMaxDimensions, columns));
  }
  CheckMetricAndScales(space, columns);
  if (space.on_sphere()) {
    if (columns == 2) return {3, {}, true};
    throw InputError(fmt::format(
        "points on the sphere need longitude and latitude, not {} coordinates",
        columns));
  }
  const std::vector<double>& sides = space.sides();
  Geometry geometry{.dimensions = static_cast<int>(columns),
                    .periods = {},
                    .metric = {{}, space.power(), space.is_cosine()},
                    .means = space.means(),
                    .deviations = space.deviations()};
  if (sides.size() > 1 && std::ssize(sides) != columns) {
    throw InputError(
        fmt::format("the box has {} sides, but the points have {} coordinates",
                    sides.size(), columns));
  }
  bool periodic = false;
  for (int axis = 0; axis < columns && !sides.empty(); ++axis) {
    const double side = sides[sides.size() == 1 ? 0 : axis];
    if (!(side >= 0 && side <= kMaxCoordinate)) {
      throw InputError(fmt::format(
          "a side of the box must be positive and at most 1e150, or 0 for an "
          "open axis, not {}",
          side));
    }
    periodic = periodic || side > 0;
    geometry.periods.push_back(
        side > 0 ? side : std::numeric_limits<double>::infinity());
  }
  if (!periodic) geometry.periods.clear();
  return geometry;
}

Space SpaceOf(const Geometry& geometry) {
  if (geometry.on_sphere) return Space::Sphere();
  std::vector<double> sides = geometry.periods;
  std::ranges::replace(sides, kInfinity, 0);
  Space space = Space::Periodic(std::move(sides))
                    .WithScales(geometry.means, geometry.deviations);
  const TreeMetric& metric = geometry.metric;
  if (metric.is_euclidean()) return space;
  return space.WithMetric(
      metric.is_cosine ? "cosine" : fmt::format("minkowski:{}", metric.power));
}

Rows Embed(const Rows& given, const Geometry& geometry, Workers& workers,
           Buffer<double>& storage) {
  const int dimensions = geometry.dimensions;
  std::vector<Interval> allowed(geometry.on_sphere ? 2 : dimensions);
  if (geometry.on_sphere) allowed[1] = {-90, 90};
  std::vector<Interval> unchanged = allowed;
  for (std::size_t axis = 0; axis < geometry.periods.size(); ++axis) {
    const double period = geometry.periods[axis];
    if (std::isfinite(period)) unchanged[axis] = {0, std::nextafter(period, 0)};
  }
  const bool moves_all = geometry.on_sphere || geometry.metric.is_cosine ||
                         !geometry.means.empty();
  if (!moves_all && AllWithin(given, unchanged, workers)) return given;
  if (!AllWithin(given, allowed, workers)) ThrowForFirstOutside(given, allowed);

  storage.resize(given.count * dimensions);
  const auto embed = [&](std::int64_t row) {
    return EmbedRow(given, row, geometry,
                    std::span(storage).subspan(row * dimensions, dimensions));
  };
  std::atomic<bool> has_fault = false;
  workers.ForRanges(given.count, kRowsToEmbedAtOnce, [&](auto begin, auto end) {
    for (std::int64_t row = begin; row < end; ++row) {
      if (embed(row) != nullptr) has_fault = true;
    }
  });
  for (std::int64_t row = 0; has_fault; ++row) {
    if (const char* const fault = embed(row))
      throw InputError(fmt::format("row {} {}", given.id(row), fault));
  }
  Rows embedded = given;
  embedded.data = storage.data();
  embedded.row_stride = dimensions;
  embedded.axis_stride = 1;
  return embedded;
}

std::array<double, 3> UnitVector(double longitude, double latitude) {
  const auto [sin_lon, cos_lon] = SineAndCosine(longitude);
  const auto [sin_lat, cos_lat] = SineAndCosine(latitude);
  return {cos_lat * cos_lon, cos_lat * sin_lon, sin_lat};
}

double Wrap(double coordinate, double period) {
  if (std::isinf(period) || (coordinate >= 0 && coordinate < period)) {
    return coordinate;
  }
  const double rest = std::fmod(coordinate, period);
  const double wrapped = rest < 0 ? rest + period : rest;
  return wrapped < period ? wrapped : 0;  // A tiny negative rounds up to it.
}

}  // namespace copse::internal
