#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <utility>
#include <vector>

#include "copse/kernels/internal/block_sums.h"
#include "copse/kernels/internal/harmonic_sums.h"
#include "copse/kernels/triples.h"

namespace copse::internal {

// Sums the spherical harmonics of each query's neighbours in each bin. By the
// addition theorem, the products of two bins' sums are the sums of P_l over the
// triples. See Slepian and Eisenstein, "Computing the three-point correlation
// function of galaxies in O(N^2) time" (MNRAS 454, 2015).
class TriplesRule {
 public:
  using Result = BlockSums;
  using Global = std::vector<double>;  // As `TripleMultipoles` lays it out.
  using QueryColumns = Columns<kWeight>;
  using ReferenceColumns = Columns<kWeight>;
  static constexpr int kDimensions = 3;

  explicit TriplesRule(const TripleParameters& parameters)
      : edges_(parameters.edges),
        squares_(DistanceBins(edges_).OfSquares(false).edges()),
        bins_(static_cast<int>(edges_.size()) - 1),
        max_l_(static_cast<int>(parameters.max_l)),
        sums_(squares_, max_l_) {}

  std::vector<double> Parameters() const {
    std::vector<double> packed = edges_;
    packed.push_back(max_l_);
    return packed;
  }
  static TriplesRule FromParameters(const std::vector<double>& packed) {
    return TriplesRule({{packed.begin(), packed.end() - 1},
                        static_cast<std::int64_t>(packed.back())});
  }

  int ResultWidth() const { return sums_.width(); }
  int ZeroedWidth() const { return sums_.width_of_sums(); }
  Global StartGlobal() const { return Global(PlaceOf(max_l_ + 1, 0, 0)); }
  static void Combine(Global& sum, const Global& part) {
    std::ranges::transform(sum, part, sum.begin(), std::plus<>());
  }

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference).squared() >= squares_.back() ||
                   MaxDistance(query, reference).squared() < squares_.front());
  }

  void LeafCase(const auto& query, const auto& leaf, auto& result,
                Global& /*totals*/) const {
    HarmonicSums::Group group;
    int size = 0;
    std::uint64_t pairs = 0;
    ForEachPair(
        query, leaf,
        [&, least = squares_.front(), end = squares_.back()](const auto& pair) {
          // It is a copy, so that the pair can stay in registers.
          const Reals squared = pair.distance.squared();
          Mask near = result.active && squared >= least && squared < end;
          const double weight = pair.reference[kWeight];
          const Mask has_no_angle =
              near && squared < HarmonicSums::kLeastSquare;
          if (Any(has_no_angle)) [[unlikely]] {
            sums_.AddWithoutAngle(has_no_angle, squared, weight, result.sums);
            near = near && !has_no_angle;
          }
          // A reference that no query counts is overwritten by the next.
          group.x[size] = pair.offset(0);
          group.y[size] = pair.offset(1);
          group.z[size] = pair.offset(2);
          group.squares[size] = squared;
          group.weights[size] = weight;
          pairs |= std::uint64_t{near.bits()} << size * kLanes;
          size += Any(near) ? 1 : 0;
          if (size < HarmonicSums::Group::kCapacity) return;
          sums_.Add(group, std::exchange(pairs, 0), result.sums);
          size = 0;
        });
    sums_.Add(group, pairs, result.sums);
  }

  void Finish(const auto& query, auto& result, Global& totals) const {
    sums_.EmptyQueues(result.sums);
    std::array<Reals, kMaxTripleOrder + 1> of_order;
    for (int a = 0; a < bins_; ++a) {
      if (!Any(sums_.Count(result.sums, a) > 0)) continue;
      for (int b = a; b < bins_; ++b) {
        // Where a neighbour has no other, its product with itself would cancel
        // only to rounding.
        const Mask has_triples = sums_.Count(result.sums, b) > (a == b ? 1 : 0);
        if (!Any(has_triples)) continue;
        sums_.Multiply(result.sums, a, b, of_order.data());
        for (int l = 0; l <= max_l_; ++l) {
          const double sum =
              query.Sum(Select(has_triples, query[kWeight] * of_order[l], 0));
          totals[PlaceOf(l, a, b)] += sum;
          if (a != b) totals[PlaceOf(l, b, a)] += sum;
        }
      }
    }
  }

 private:
  std::size_t PlaceOf(std::size_t l, int a, int b) const {
    return (l * bins_ + a) * bins_ + b;
  }

  std::vector<double> edges_;
  std::vector<double> squares_;  // Of the edges.
  int bins_;
  int max_l_;
  HarmonicSums sums_;
};

}  // namespace copse::internal
