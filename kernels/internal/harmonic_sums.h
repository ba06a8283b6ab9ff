#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <vector>

#include "copse/base/lanes.h"

namespace copse::internal {

// Sums the weighted spherical harmonics of each query's neighbours, by bin. It
// holds no sums itself, but works on those of a block of queries.
//
// The queries of a block see a reference in different bins, or not at all, so
// lanes of queries would mostly be idle. Instead each query has a queue for
// each bin, and the lanes take the neighbours in one queue.
class HarmonicSums {
 public:
  // A nearer neighbour has no direction.
  static constexpr double kLeastSquare = std::numeric_limits<double>::min();

  // Some references, as the queries of a block see them.
  struct Group {
    static constexpr int kCapacity = 64 / kLanes;

    std::array<Reals, kCapacity> x, y, z;  // The offsets.
    std::array<Reals, kCapacity> squares;  // Of the distances.
    std::array<double, kCapacity> weights;
  };

  // The edges are squares of distances.
  HarmonicSums(std::vector<double> edges, int max_l);

  // How many numbers a query needs. The first `width_of_sums()` must start as
  // zeros.
  int width() const { return width_of_sums() + bins_ * kQueueWidth; }
  int width_of_sums() const { return bins_ * bin_width_; }

  // Bit `kLanes * i + lane` of `pairs` says that reference i is within that
  // query's bins.
  void Add(const Group& group, std::uint64_t pairs, double* block) const;
  void AddWithoutAngle(const Mask& lanes, const Reals& squared, double weight,
                       double* block) const;

  // This comes after the last neighbour, and before the two calls below.
  void EmptyQueues(double* block) const;

  Reals Count(const double* block, int bin) const {
    return Reals::Load(block + PlaceOf(bin, kCount));
  }
  // For each l, the sum of w[j] w[k] P_l over j in one bin and k != j in the
  // other.
  void Multiply(const double* block, int first, int second,
                Reals* of_order) const;

 private:
  // A bin's sums. The harmonics come last, by m and then l, each with its real
  // and its imaginary part.
  enum Sum {
    kQueued,  // As the bits of an integer.
    kCount,
    kWeightsWithoutAngle,
    kSquaredWeightsWithoutAngle,
    kSquaredWeights,
    kHarmonics
  };

  // A queue has a row for x, y, z and the weight. The padding spreads the
  // queues over the sets of the cache.
  static constexpr int kQueueLength = 64;
  static constexpr int kQueueWidth = 4 * kQueueLength + kLanes;

  // For a direction (x, y, z), the harmonic of l and m is (x + iy)^m times a
  // polynomial in z, whose leading coefficient is 1.
  struct Harmonic {
    int l;
    // The next polynomial is z times this one, plus `step` times the last.
    double step;
    double scale;  // Of a product of two.
  };

  // Of the first lane.
  std::int64_t PlaceOf(std::int64_t bin, std::int64_t sum) const {
    return (bin * bin_width_ + sum) * kLanes;
  }
  // From the end of the sums.
  static std::int64_t QueueOf(std::int64_t bin, std::int64_t lane) {
    return (bin * kLanes + lane) * kQueueWidth;
  }

  // These two take a query's lane of the first sum of a bin.
  static std::int64_t QueuedOf(const double* sums) {
    return std::bit_cast<std::int64_t>(sums[kQueued * kLanes]);
  }
  void EmptyQueue(const double* queue, double* sums) const;

  template <int kOrder = 0>
  void AddHarmonics(const Reals* neighbors, Reals* totals) const;

  std::vector<double> edges_;
  int bins_;
  int max_l_;
  int bin_width_;
  std::vector<Harmonic> harmonics_;
};

}  // namespace copse::internal
