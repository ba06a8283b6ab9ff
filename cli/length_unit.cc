#include "copse/cli/length_unit.h"

#include <array>
#include <cmath>
#include <numbers>

#include "copse/cli/option.h"

namespace copse::cli {

LengthUnit::LengthUnit(const std::string& name) {
  constexpr double kRadian = std::numbers::pi / 180;
  constexpr double kMeanEarthRadius = 6371.0088;
  constexpr std::array kPerDegree = {1.0, 60.0, 3600.0, kRadian,
                                     kRadian * kMeanEarthRadius};
  per_degree_ = kPerDegree[ChoiceOf("unit", name,
                                    {"deg", "arcmin", "arcsec", "rad", "km"})];
}

double LengthUnit::AsRadius(double length) const {
  if (std::isinf(length)) return length;
  return std::nextafter(AsEdge(std::nextafter(length, INFINITY)), 0);
}

double LengthUnit::AsEdge(double length) const {
  double degrees = length / per_degree_;
  if (length > 1e300) return degrees;  // A product would overflow.
  while (degrees > 0 && degrees * per_degree_ >= length)
    degrees = std::nextafter(degrees, 0);
  while (degrees * per_degree_ < length)
    degrees = std::nextafter(degrees, INFINITY);
  return degrees;
}

}  // namespace copse::cli
