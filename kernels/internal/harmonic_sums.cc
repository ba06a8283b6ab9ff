#include "copse/kernels/internal/harmonic_sums.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "copse/base/lane_math.h"
#include "copse/kernels/triples.h"

namespace copse::internal {
namespace {

// Up to this order, the loops over the harmonics are unrolled.
constexpr int kMostUnrolledOrder = 10;

double SumOfAllLanes(const Reals& lanes) {
  std::array<double, kLanes> values = lanes.ToArray();
  for (int half = kLanes / 2; half > 0; half /= 2) {
    for (int i = 0; i < half; ++i) values[i] += values[i + half];
  }
  return values[0];
}

}  // namespace

HarmonicSums::HarmonicSums(std::vector<double> edges, int max_l)
    : edges_(std::move(edges)),
      bins_(static_cast<int>(edges_.size()) - 1),
      max_l_(max_l),
      bin_width_(kHarmonics + (max_l + 1) * (max_l + 2)) {
  double first_scale = 1;
  for (int m = 0; m <= max_l; ++m) {
    if (m > 1) first_scale *= (2.0 * m - 1) / (2 * m);
    double scale = first_scale;
    for (int l = m; l <= max_l; ++l) {
      const double step = (l * l - m * m) / (4.0 * l * l - 1);
      if (l > m) scale *= (2.0 * l - 1) / (2 * l + 1) / step;
      harmonics_.push_back({l, -step, scale});
    }
  }
}

// Takes the direction's x, y and z, and the weight.
template <int kOrder>
[[gnu::noinline, gnu::flatten]] void HarmonicSums::AddHarmonics(
    const Reals* neighbors, Reals* totals) const {
  const int max_l = kOrder <= kMostUnrolledOrder ? kOrder : max_l_;
  if constexpr (kOrder <= kMostUnrolledOrder) {
    if (max_l_ != kOrder) return AddHarmonics<kOrder + 1>(neighbors, totals);
  }
  const Reals x = neighbors[0];
  const Reals y = neighbors[1];
  const Reals z = neighbors[2];
  Reals real = neighbors[3];
  Reals imaginary = 0;
  const Harmonic* harmonic = harmonics_.data();
#pragma GCC unroll 11
  for (int m = 0; m <= max_l; ++m) {
    Reals last = 0;
    Reals polynomial = 1;
#pragma GCC unroll 11
    for (int l = m; l <= max_l; ++l, ++harmonic, totals += 2) {
      totals[0] = MulAdd(polynomial, real, totals[0]);
      if (m > 0) totals[1] = MulAdd(polynomial, imaginary, totals[1]);
      last = std::exchange(
          polynomial,
          l == m ? z : MulAdd(z, polynomial, harmonic->step * last));
    }
    const Reals turned = MulAdd(real, x, -(imaginary * y));
    imaginary = MulAdd(real, y, imaginary * x);
    real = turned;
  }
}

[[gnu::noinline, gnu::flatten]] void HarmonicSums::EmptyQueue(
    const double* queue, double* sums) const {
  const int size = static_cast<int>(QueuedOf(sums));
  sums[kQueued * kLanes] = 0;
  sums[kCount * kLanes] += size;
  const int rows = (size + kLanes - 1) / kLanes;
  std::array<std::array<Reals, 4>, kQueueLength / kLanes> neighbors;
  Reals squared_weights = 0;
  for (int row = 0; row < rows; ++row) {
    const Mask is_filled = Mask::First(Min(size - row * kLanes, kLanes));
    const auto load = [&](int part) {
      return Select(is_filled,
                    Reals::Load(&queue[part * kQueueLength + row * kLanes]), 0);
    };
    const Reals x = load(0);
    const Reals y = load(1);
    const Reals z = load(2);
    const Reals weight = load(3);
    const Reals inverse = InverseSqrt(Max(x * x + y * y + z * z, kLeastSquare));
    neighbors[row] = {x * inverse, y * inverse, z * inverse, weight};
    squared_weights = MulAdd(weight, weight, squared_weights);
  }
  sums[kSquaredWeights * kLanes] += SumOfAllLanes(squared_weights);
  const int count = bin_width_ - kHarmonics;
  std::array<Reals, (kMaxTripleOrder + 1) * (kMaxTripleOrder + 2)> totals;
  std::fill_n(totals.begin(), count, 0);
  for (int row = 0; row < rows; ++row)
    AddHarmonics(neighbors[row].data(), totals.data());
  for (int i = 0; i < count; ++i)
    sums[(kHarmonics + i) * kLanes] += SumOfAllLanes(totals[i]);
}

void HarmonicSums::Add(const Group& group, std::uint64_t pairs,
                       double* block) const {
  std::array<std::int64_t, Group::kCapacity * kLanes> bins;
  for (int i = 0; i * kLanes < static_cast<int>(std::bit_width(pairs)); ++i) {
    Integers reached = 0;
    for (int bin = 1; bin < bins_; ++bin)
      reached += CountIf(group.squares[i] >= edges_[bin]);
    std::ranges::copy(reached.ToArray(), &bins[i * kLanes]);
  }
  const std::int64_t bin_stride = PlaceOf(1, 0);
  double* const queues = block + PlaceOf(bins_, 0);
  for (; pairs != 0; pairs &= pairs - 1) {
    const unsigned pair = std::countr_zero(pairs);
    const unsigned lane = pair % kLanes;
    double* const sums = block + bins[pair] * bin_stride + lane;
    double* const queue = queues + QueueOf(bins[pair], lane);
    const std::int64_t size = QueuedOf(sums);
    sums[kQueued * kLanes] = std::bit_cast<double>(size + 1);
    const auto of_pair = [&](const auto& lanes) {
      return reinterpret_cast<const double*>(&lanes)[pair];
    };
    queue[size] = of_pair(group.x);
    queue[kQueueLength + size] = of_pair(group.y);
    queue[2 * kQueueLength + size] = of_pair(group.z);
    queue[3 * kQueueLength + size] = group.weights[pair / kLanes];
    if (size + 1 == kQueueLength) [[unlikely]] {
      EmptyQueue(queue, sums);
    }
  }
}

void HarmonicSums::AddWithoutAngle(const Mask& lanes, const Reals& squared,
                                   double weight, double* block) const {
  ForEachLane(lanes, [&](int lane) {
    const auto bin = std::ranges::upper_bound(edges_, squared.ToArray()[lane]) -
                     edges_.begin() - 1;
    block[PlaceOf(bin, kCount) + lane] += 1;
    block[PlaceOf(bin, kWeightsWithoutAngle) + lane] += weight;
    block[PlaceOf(bin, kSquaredWeightsWithoutAngle) + lane] += weight * weight;
  });
}

void HarmonicSums::EmptyQueues(double* block) const {
  for (int bin = 0; bin < bins_; ++bin) {
    for (int lane = 0; lane < kLanes; ++lane) {
      double* const sums = block + PlaceOf(bin, 0) + lane;
      if (QueuedOf(sums) > 0)
        EmptyQueue(block + PlaceOf(bins_, 0) + QueueOf(bin, lane), sums);
    }
  }
}

[[gnu::flatten]] void HarmonicSums::Multiply(const double* block, int first,
                                             int second,
                                             Reals* of_order) const {
  const auto sums_of = [&](int bin) {
    return [sums = block + PlaceOf(bin, 0)](std::size_t sum) {
      return Reals::Load(sums + sum * kLanes);
    };
  };
  const auto a = sums_of(first);
  const auto b = sums_of(second);
  std::fill_n(of_order, max_l_ + 1, first == second ? -a(kSquaredWeights) : 0);
  of_order[0] += (a(kHarmonics) + a(kWeightsWithoutAngle)) *
                     (b(kHarmonics) + b(kWeightsWithoutAngle)) -
                 (first == second ? a(kSquaredWeightsWithoutAngle) : 0);
  for (std::size_t i = 1; i < harmonics_.size(); ++i) {
    const std::size_t real = kHarmonics + 2 * i;
    of_order[harmonics_[i].l] +=
        harmonics_[i].scale *
        MulAdd(a(real), b(real), a(real + 1) * b(real + 1));
  }
}

}  // namespace copse::internal
