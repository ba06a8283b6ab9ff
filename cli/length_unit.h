#pragma once

#include <cmath>
#include <string>

namespace copse::cli {

// The unit of lengths on the sphere, as --unit names it. Kernels work in
// degrees. A length is converted so that it compares with their distances
// exactly as it does with the distances that are reported.
class LengthUnit {
 public:
  // Throws InputError for an unknown name. With "deg", nothing changes.
  explicit LengthUnit(const std::string& name);

  // The longest distance that is reported as `length` or less.
  double AsRadius(double length) const;
  // The shortest that is reported as `length` or more.
  double AsEdge(double length) const;

  template <class Dense>
  void Report(Dense& distances) const {
    if (per_degree_ != 1) distances *= per_degree_;
  }

  // From a density per square degree.
  void ReportLogDensity(auto& log_densities) const {
    if (per_degree_ != 1) log_densities.array() -= 2 * std::log(per_degree_);
  }
  double InDegrees(double length) const { return length / per_degree_; }

 private:
  double per_degree_;
};

}  // namespace copse::cli
