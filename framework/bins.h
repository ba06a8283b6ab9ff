#pragma once

#include <array>
#include <memory>
#include <vector>

#include "copse/framework/results/bin_table.h"
#include "copse/trees/distance.h"

// The axes of a histogram. Bin i includes edges[i] and excludes edges[i + 1].
// Make an axis once, outside the rule's methods. Copies are cheap.
namespace copse {

class DistanceBins;

// Bins for any kind of number, such as a cosine or a separation along one axis.
class Bins {
 public:
  // Throws InputError if there are fewer than two edges, or if an edge is NaN
  // or is less than the one before it. Infinite edges are allowed.
  explicit Bins(std::vector<double> edges);

  const std::vector<double>& edges() const { return table_->edges(); }

  // Returns true if all values from `least` to `most` are outside the bins.
  // Like `InOneBin`, it accepts doubles or Reals.
  auto Excludes(const auto& least, const auto& most) const {
    return table_->Excludes(least, most);
  }

  // Returns true if all values from `least` to `most` are in the same bin. With
  // Reals, it may return false on some lanes even though they are.
  auto InOneBin(const auto& least, const auto& most) const {
    return table_->InOneBin(least, most);
  }

  // For Copse's own use.
  const std::shared_ptr<const internal::BinTable>& table(
      bool /*on_sphere*/) const {
    return table_;
  }

 private:
  friend class DistanceBins;

  Bins(const DistanceBins& distances, bool on_sphere);

  std::shared_ptr<const internal::BinTable> table_;
};

// Bins for a Distance. A distance falls in exactly the same bin as its
// `value()` would, but no square root is taken.
class DistanceBins {
 public:
  // The edges are checked as for Bins, and must also not be negative.
  explicit DistanceBins(std::vector<double> edges);

  const std::vector<double>& edges() const { return *edges_; }

  template <class Real>
  auto Excludes(const Distance<Real>& least, const Distance<Real>& most) const {
    return table(least.on_sphere())->Excludes(least.squared(), most.squared());
  }

  template <class Real>
  auto InOneBin(const Distance<Real>& least, const Distance<Real>& most) const {
    return table(least.on_sphere())->InOneBin(least.squared(), most.squared());
  }

  // Returns the same bins in a form that takes a distance's `squared()`.
  Bins OfSquares(bool on_sphere) const { return {*this, on_sphere}; }

  // For Copse's own use. The table's edges are squares.
  const std::shared_ptr<const internal::BinTable>& table(bool on_sphere) const {
    return tables_[on_sphere ? 1 : 0];
  }

 private:
  std::shared_ptr<const std::vector<double>> edges_;
  std::array<std::shared_ptr<const internal::BinTable>, 2> tables_;
};

}  // namespace copse
