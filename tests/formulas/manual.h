#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <numbers>
#include <string>
#include <vector>

#include "copse/formulas/over.h"
#include "copse/io/saved_tree.h"
#include "copse/kernels/knn.h"
#include "copse/kernels/range.h"
#include "copse/trees/standardize.h"

// The bodies of these functions are the C++ on pages of the manual. The BUILD
// file takes them from there.
namespace manual {

inline constexpr copse::Column<"label", std::int64_t> kLabel;
inline constexpr copse::Column<"value"> kValue;
inline constexpr copse::Column<"radius"> kRadius;
inline constexpr copse::Column<"mass"> kMass;
inline constexpr copse::Column<"length"> kLength;
inline constexpr copse::Column<"velocity", std::array<double, 3>> kVelocity;

using Integers = Eigen::VectorX<std::int64_t>;

struct GalleryResults {
  copse::Neighbors hosts;
  copse::Neighbors strangers;
  copse::Neighbors most_aligned;
  double hausdorff;
  Integers groups;
  Integers streams;
  Integers in_cylinders;
  Eigen::VectorXd mean_velocity;
  Eigen::VectorXd variogram;
  Eigen::VectorXd density;
  Eigen::VectorXd potential;
  copse::Matrix<double> shifts;
  copse::Matrix<double> repulsion;
};

GalleryResults Gallery(const copse::Context& context,
                       const copse::KdTree& galaxies,
                       const copse::KdTree& halos,
                       const copse::KdTree& particles,
                       const copse::KdTree& embedding);

struct ReferenceResults {
  Eigen::VectorXd masses;
  Eigen::VectorXd smoothed;
  std::int64_t matches;
  double share_computed;
};

ReferenceResults Reference(const copse::KdTree& galaxies,
                           const copse::KdTree& halos);

copse::Neighbors Readme(const copse::Matrix<double>& galaxy_points,
                        const copse::Matrix<double>& halo_points,
                        const Eigen::VectorXd& radii);

struct SearchResults {
  Integers crowding;
  copse::Neighbors nearest;
  Eigen::VectorXd mass_nearby;
};

SearchResults Search(const copse::Context& context,
                     const copse::Matrix<double>& points,
                     const Eigen::VectorXd& masses,
                     const copse::Matrix<double>& few, const std::string& path);

}  // namespace manual
