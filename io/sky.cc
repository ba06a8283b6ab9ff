#include "copse/io/sky.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

#include "copse/comm/collectives.h"
#include "copse/comm/threads.h"
#include "copse/trees/internal/embedding.h"

namespace copse {
namespace {

constexpr double kHighestRedshift = 1e6;

// The integral of c dz / H(z). A table has it at redshifts so close that a
// Gauss-Legendre rule of five points gives the rest to rounding.
class ComovingDistance {
 public:
  explicit ComovingDistance(double omega_m) : omega_m_(omega_m) {
    while (redshifts_.back() < kHighestRedshift) {
      const double last = redshifts_.back();
      redshifts_.push_back(last + (1 + last) / 32);
      distances_.push_back(distances_.back() +
                           Between(last, redshifts_.back()));
    }
  }

  double operator()(double redshift) const {
    const auto step =
        std::ranges::upper_bound(redshifts_, redshift) - redshifts_.begin() - 1;
    return distances_[step] + Between(redshifts_[step], redshift);
  }

 private:
  double Between(double low, double high) const {
    constexpr double kHubbleDistance = 2997.92458;  // In Mpc/h.
    const double half = (high - low) / 2;
    const auto at = [&](double node) {
      const double scale = 1 + low + half * (1 + node);
      return 1 / std::sqrt(omega_m_ * (scale * scale * scale - 1) + 1);
    };
    const auto both = [&](double node) { return at(-node) + at(node); };
    return kHubbleDistance * half *
           (128.0 / 225 * at(0) +
            0.47862867049936647 * both(0.53846931010568309) +
            0.23692688505618909 * both(0.90617984593866399));
  }

  double omega_m_;
  std::vector<double> redshifts_ = {0};
  std::vector<double> distances_ = {0};
};

void CheckSkyRow(std::int64_t row, const std::array<double, 3>& values,
                 bool has_redshift) {
  const auto [ra, dec, radial] = values;
  if (!std::isfinite(ra))
    throw InputError(
        fmt::format("row {}: RA is {}, not a finite number", row, ra));
  if (!(std::abs(dec) <= 90)) {
    throw InputError(fmt::format(
        "row {}: Dec is {}, but must be from -90 to 90 degrees. RA comes first",
        row, dec));
  }
  const double most =
      has_redshift ? kHighestRedshift : internal::kMaxCoordinate;
  if (radial >= 0 && radial <= most) return;
  const char* name = has_redshift ? "redshift" : "distance";
  throw InputError(
      radial < 0
          ? fmt::format("row {}: the {} is {}, and a negative one gives no "
                        "place: leave out such rows",
                        row, name, radial)
          : fmt::format("row {}: the {} is {}, but must be from 0 to {:g}", row,
                        name, radial, most));
}

}  // namespace

Matrix<double> SkyToCartesian(const Context& context, const Points& sky,
                              std::optional<double> omega_m) {
  RequireSame(context, "SkyToCartesian",
              omega_m ? fmt::format("omega_m = {}", *omega_m) : "no omega_m");
  if (omega_m && !(*omega_m >= 0 && *omega_m <= 1))
    throw InputError(
        fmt::format("omega_m must be from 0 to 1, not {}", *omega_m));
  const std::int64_t first = ShareOffsets(context, sky.rows())[context.rank()];
  Matrix<double> points;
  Together(context, [&] {
    if (sky.cols() != 3) {
      throw InputError(
          fmt::format("places on the sky need 3 columns, not {}", sky.cols()));
    }
    const auto values_of = [&](std::int64_t row) {
      const double* values = sky.data() + row * sky.row_stride();
      return std::array{values[0], values[sky.col_stride()],
                        values[2 * sky.col_stride()]};
    };
    // On one thread, so that the error is for the first bad row.
    for (std::int64_t row = 0; row < sky.rows(); ++row)
      CheckSkyRow(first + row, values_of(row), omega_m.has_value());
    const ComovingDistance comoving(omega_m.value_or(0));
    points.resize(sky.rows(), 3);
    ForEachIndex(context, sky.rows(), [&](std::int64_t row) {
      const auto [ra, dec, radial] = values_of(row);
      const double distance = omega_m ? comoving(radial) : radial;
      const std::array direction = internal::UnitVector(ra, dec);
      for (int axis = 0; axis < 3; ++axis)
        points(row, axis) = distance * direction[axis];
    });
  });
  return points;
}

}  // namespace copse
