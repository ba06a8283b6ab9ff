#include "copse/kernels/internal/gravity_units.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "copse/kernels/internal/magnitudes.h"
#include "copse/kernels/internal/on_threads.h"

namespace copse::internal {
namespace {

// A spacing from 2^-20 to 2^20 leaves the series room enough, and saves a copy
// of the tree.
constexpr int kOrdinaryExponent = 20;

// The longest side of the box around all bodies.
double ExtentOf(const KdTree& bodies) {
  const auto box = bodies.bounding_box();
  return std::max(0.0, (box.col(1) - box.col(0)).maxCoeff());
}

// The median step along a sample of the bodies in tree order, which a few far
// bodies cannot sway. Steps up to `same_place` do not count, and with no others
// it is `extent`.
double SpacingOf(const KdTree& bodies, double same_place, double extent) {
  constexpr std::int64_t kSampleSize = 512;
  const Context& context = bodies.context();
  const auto places = bodies.owned_coordinates();
  const std::int64_t stride = bodies.size() / kSampleSize + 1;
  std::vector<double> sample;
  for (std::int64_t row = 0; row < places.rows(); row += stride) {
    for (const double coordinate : places.row(row))
      sample.push_back(coordinate);
  }
  sample = AllGather(context, sample);
  const auto all = Matrix<double>::Map(
      sample.data(), std::ssize(sample) / places.cols(), places.cols());
  std::vector<double> steps;
  for (std::int64_t row = 1; row < all.rows(); ++row) {
    const double step = (all.row(row) - all.row(row - 1)).cwiseAbs().maxCoeff();
    if (step > same_place) steps.push_back(step);
  }
  if (steps.empty()) return extent;
  const auto median = steps.begin() + (std::ssize(steps) - 1) / 2;
  std::ranges::nth_element(steps, median);
  return *median;
}

auto TimesPowerOfTwo(int exponent, const auto& values) {
  return values.unaryExpr(
      [=](double x) { return exponent == 0 ? x : std::ldexp(x, exponent); });
}

}  // namespace

GravityUnits::GravityUnits(const KdTree& bodies, double softening)
    : bodies_(bodies), law_{softening} {
  ScaleLengths();
  ScaleMasses();
}

void GravityUnits::ScaleLengths() {
  const Magnitudes coordinates =
      MagnitudesOf(bodies_.context(), bodies_.owned_coordinates());
  const double extent = ExtentOf(bodies_);
  const double softening = law_.softening;
  const double size = std::min(1.0, extent);
  const double spacing = SpacingOf(bodies_, law_.same_place * size, extent);
  const int wanted = ExponentToUnit(std::max(spacing, softening));
  if (std::abs(wanted) > kOrdinaryExponent) {
    length_exponent_ = std::min(wanted, RoomToMagnify(coordinates.largest));
    bodies_ = bodies_.ScaledByPowerOfTwo(length_exponent_);
  }
  const double factor = std::ldexp(1.0, length_exponent_);
  law_.softening *= factor;
  law_.same_place *= size * factor;
  const auto is_extreme = [&](double length) {
    return length > 0 && (length * factor < 1e-50 || length * factor > 1e50);
  };
  // Tiny lengths do no harm if bodies so close count as being in one place.
  law_.has_extreme_lengths =
      is_extreme(extent) ||
      (law_.same_place < 1e-95 &&
       (is_extreme(coordinates.smallest) || is_extreme(softening)));
}

// The lightest and the heaviest go equally far from 1.
void GravityUnits::ScaleMasses() {
  const Context& context = bodies_.context();
  const auto masses = bodies_.owned_values(kWeight);
  const auto [lightest, heaviest] = MagnitudesOf(context, masses);
  mass_exponent_ = (ExponentToUnit(lightest) + ExponentToUnit(heaviest)) / 2;
  if (mass_exponent_ == 0) return;
  bodies_.SetOwnedValues(
      kWeight, Evaluated<Eigen::VectorXd>(
                   context, masses * std::ldexp(1.0, mass_exponent_)));
}

GravityField GravityUnits::FieldOf(const Matrix<double>& results) const {
  const Context& context = bodies_.context();
  GravityField field{
      Evaluated<Matrix<double>>(
          context,
          TimesPowerOfTwo(2 * length_exponent_ - mass_exponent_,
                          results.middleCols(1, bodies_.dimensions()))),
      Evaluated<Eigen::VectorXd>(
          context, TimesPowerOfTwo(length_exponent_ - mass_exponent_,
                                   0 - results.col(0).array()))};
  Together(context, [&] {
    if (AllFinite(context, field.potentials) &&
        AllFinite(context, field.accelerations)) {
      return;
    }
    throw InputError(
        "an acceleration or a potential is beyond 1e308, the limit of doubles: "
        "use a smaller unit of length, a larger unit of mass, or more "
        "softening");
  });
  return field;
}

}  // namespace copse::internal
