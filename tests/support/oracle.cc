#include "copse/tests/support/oracle.h"

#include <cmath>
#include <map>
#include <numbers>
#include <numeric>

#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

// Vincenty's formula, which is sound at every separation.
double Arc(const double* a, const double* b) {
  constexpr long double kRadians = std::numbers::pi_v<long double> / 180;
  const long double turn = (b[0] - static_cast<long double>(a[0])) * kRadians;
  const long double from = a[1] * kRadians;
  const long double to = b[1] * kRadians;
  const long double across =
      std::hypot(std::cos(to) * std::sin(turn),
                 std::cos(from) * std::sin(to) -
                     std::sin(from) * std::cos(to) * std::cos(turn));
  const long double along = std::sin(from) * std::sin(to) +
                            std::cos(from) * std::cos(to) * std::cos(turn);
  return static_cast<double>(std::atan2(across, along) / kRadians);
}

double Straight(const double* a, const double* b, std::int64_t dimensions,
                const Space& space) {
  const std::vector<double>& sides = space.sides();
  const double power = space.power();
  double squared = 0;
  double sum = 0;
  double largest = 0;
  long double powers = 0;
  for (std::int64_t axis = 0; axis < dimensions; ++axis) {
    double length = std::abs(a[axis] - b[axis]);
    const double side = sides.empty() ? 0 : sides[axis % sides.size()];
    if (side > 0) length = std::min(length, side - length);
    squared += length * length;
    sum += length;
    largest = std::max(largest, length);
    if (power != 2) powers += std::pow(static_cast<long double>(length), power);
  }
  if (power == 2) return std::sqrt(squared);
  if (power == 1) return sum;
  if (std::isinf(power)) return largest;
  return static_cast<double>(std::pow(powers, 1.0L / power));
}

double Cosine(const double* a, const double* b, std::int64_t dimensions) {
  const auto dot = [&](const double* x, const double* y) {
    return std::inner_product(x, x + dimensions, y, 0.0L, std::plus<>(),
                              std::multiplies<long double>());
  };
  return static_cast<double>(1 - dot(a, b) / std::sqrt(dot(a, a) * dot(b, b)));
}

}  // namespace

Matrix<double> AllDistances(const Matrix<double>& queries,
                            const Matrix<double>& references,
                            const Space& space) {
  Matrix<double> distances(queries.rows(), references.rows());
  for (std::int64_t i = 0; i < queries.rows(); ++i) {
    for (std::int64_t j = 0; j < references.rows(); ++j) {
      const double* a = &queries(i, 0);
      const double* b = &references(j, 0);
      distances(i, j) = space.on_sphere() ? Arc(a, b)
                        : space.is_cosine()
                            ? Cosine(a, b, queries.cols())
                            : Straight(a, b, queries.cols(), space);
    }
  }
  return distances;
}

std::vector<std::int64_t> LowestLinked(
    std::int64_t count,
    const std::function<bool(std::int64_t, std::int64_t)>& linked) {
  std::vector<std::int64_t> lowest(count, -1);
  for (std::int64_t start = 0; start < count; ++start) {
    if (lowest[start] >= 0) continue;
    lowest[start] = start;
    for (std::vector<std::int64_t> open = {start}; !open.empty();) {
      const std::int64_t at = open.back();
      open.pop_back();
      for (std::int64_t next = start; next < count; ++next) {
        if (lowest[next] >= 0 || !linked(at, next)) continue;
        lowest[next] = start;
        open.push_back(next);
      }
    }
  }
  return lowest;
}

std::vector<std::int64_t> Renumbered(std::vector<std::int64_t> keys) {
  std::map<std::int64_t, std::int64_t> numbers;
  for (std::int64_t& key : keys) {
    if (key >= 0) key = numbers.emplace(key, numbers.size()).first->second;
  }
  return keys;
}

Space DrawSpace(std::uint64_t seed, int dimensions) {
  const int kind = Draw(seed, 200, 0, 3);
  if (kind < 2) return {};
  std::vector<double> sides(dimensions, 1);
  for (int axis = 1; axis < dimensions && kind == 3; axis += 2) sides[axis] = 0;
  return Space::Periodic(sides);
}

}  // namespace copse::test
