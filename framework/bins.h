#pragma once

#include <array>
#include <memory>
#include <vector>

#include "copse/framework/results/bin_table.h"
#include "copse/trees/distance.h"

// The axes of a histogram. Bin i runs from edges[i] to below edges[i + 1]. Make
// them once, outside the rule's methods. Copies are cheap.
namespace copse {

class DistanceBins;

// Bins of any number, such as a separation on one axis or a cosine.
class Bins {
 public:
  // Throws InputError unless there are two edges or more, and none is NaN or is
  // below the one before it. Infinite edges are allowed.
  explicit Bins(std::vector<double> edges);

  const std::vector<double>& edges() const { return table_->edges(); }

  // Whether all values from `least` to `most` are outside the bins. Like the
  // next, it takes doubles or Reals.
  auto Excludes(const auto& least, const auto& most) const {
    return table_->Excludes(least, most);
  }

  // Whether all those values are in the same bin. On lanes it may say no for
  // some lanes where they are.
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

// Bins of a Distance. It falls in exactly the bin that its `value()` would, but
// no root is taken.
class DistanceBins {
 public:
  // As for Bins, and no edge may be negative.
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

  // The same bins, for a distance's `squared()`.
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
