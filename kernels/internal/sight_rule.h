#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <tuple>
#include <type_traits>
#include <vector>

#include "copse/kernels/internal/pair_task_rule.h"

namespace copse::internal {

// Counts pairs by (r_p, pi) or by (s, mu).
//
// The histogram's axes hold squares, but for pi along x, y or z. So a pair
// takes no root and at most one division. Where the coordinates are small
// integers, only that division rounds, and so a pair that is on an edge falls
// in the bin above it.
template <class Totals>
struct SightRule : PairTaskRule<SightRule<Totals>, Totals> {
  using Base = PairTaskRule<SightRule, Totals>;
  static constexpr int kDimensions = 3;

  // The task's line of sight is not the default.
  explicit SightRule(const PairTask& given)
      : Base{given},
        by_mu(given.bins.mu_bins > 0),
        line(given.bins.line_of_sight),
        first(given.bins.edges),
        second(by_mu ? SquaresOfMu(given.bins.mu_bins)
               : line == LineOfSight::kMidpoint
                   ? DistanceBins(given.bins.pi_edges).OfSquares(false)
                   : Bins(given.bins.pi_edges)),
        first_end(first.OfSquares(false).edges().back()),
        second_end(second.edges().back()) {}

  bool by_mu;
  LineOfSight line;
  DistanceBins first;
  Bins second;
  // Where the axes end, in what they hold.
  double first_end;
  double second_end;

  auto HistogramBins() const { return std::tuple(first, second); }

  auto Score(const auto& query, const auto& reference) const {
    if (by_mu)
      return PruneIf(MinDistance(query, reference).squared() >= first_end);
    if (line == LineOfSight::kMidpoint)
      return PruneIf(IsBeyondCylinder(query, reference));
    return WithAxes([&](auto along, auto across, auto aside) {
      const auto least = [&](int axis) {
        return MinSeparation(query, reference, axis);
      };
      return PruneIf(least(along) >= second_end ||
                     Square(least(across)) + Square(least(aside)) >= first_end);
    });
  }

  void LeafCase(const auto& query, const auto& leaf, auto& histogram) const {
    const auto count = Base::CounterOf(query, histogram);
    // Each gives the square of a pair's mu, or that of its r_p and then its
    // value on the second axis.
    const auto add_s_mu = [&](auto measure) {
      ForEachPair(query, leaf, [&](const auto& pair) {
        count(pair.reference, pair.distance,
              [&](auto& to, const auto&... weight) {
                to.Add(pair.distance, measure(pair), weight...);
              });
      });
    };
    const auto add_rp_pi = [&, pi_end = second_end](auto measure) {
      ForEachPair(query, leaf, [&](const auto& pair) {
        const std::array<Reals, 2> values = measure(pair);
        const Distance separation(values[0], false);
        count(pair.reference, separation, [&](auto& to, const auto&... weight) {
          to.AddIf(values[1] < pi_end, separation, values[1], weight...);
        });
      });
    };
    if (line == LineOfSight::kMidpoint) {
      return by_mu
                 ? add_s_mu([](const auto& pair) { return MuToMidpoint(pair); })
                 : add_rp_pi([](const auto& pair) {
                     return RpAndPiToMidpoint(pair);
                   });
    }
    WithAxes([&](auto along, auto across, auto aside) {
      if (by_mu) {
        return add_s_mu([&](const auto& pair) {
          return Share(Square(pair.offset(along)), pair.distance.squared());
        });
      }
      add_rp_pi([&](const auto& pair) {
        return std::array{
            Square(pair.offset(across)) + Square(pair.offset(aside)),
            Abs(pair.offset(along))};
      });
    });
  }

 private:
  template <int kAxis>
  using Axis = std::integral_constant<int, kAxis>;

  // Calls use(the line's axis, the two others). As they are constants, a
  // block's coordinates stay in registers.
  auto WithAxes(auto use) const {
    if (line == LineOfSight::kX) return use(Axis<0>(), Axis<1>(), Axis<2>());
    if (line == LineOfSight::kY) return use(Axis<1>(), Axis<0>(), Axis<2>());
    return use(Axis<2>(), Axis<0>(), Axis<1>());
  }

  static Reals MuToMidpoint(const auto& pair) {
    const auto [product, sight] = SightOf(pair.query, pair.reference);
    const Reals& squared = pair.distance.squared();
    return Select(sight == 0 && squared > 0, 1,
                  Share(Square(product), sight * squared));
  }

  static std::array<Reals, 2> RpAndPiToMidpoint(const auto& pair) {
    const auto [product, sight] = SightOf(pair.query, pair.reference);
    const Reals& squared = pair.distance.squared();
    const Reals pi = Select(sight == 0, squared, Square(product) / sight);
    return {Max(squared - pi, 0), pi};
  }

  static auto Square(const auto& value) { return value * value; }
  // It is 0 where both are.
  static Reals Share(const Reals& part, const Reals& whole) {
    return part / Max(whole, std::numeric_limits<double>::min());
  }

  static Bins SquaresOfMu(std::int64_t bins) {
    std::vector<double> edges(bins + 1, 1 + 1e-12);  // Rounding may pass 1.
    for (std::int64_t i = 0; i < bins; ++i)
      edges[i] = static_cast<double>(i * i) / static_cast<double>(bins * bins);
    return Bins(edges);
  }

  // The line of sight is the sum of the two places. This gives its product with
  // their offset, and with itself.
  static auto SightOf(const auto& from, const auto& to) {
    const auto along = [&](int i) { return to[i] + from[i]; };
    const auto offset = [&](int i) { return to[i] - from[i]; };
    return std::pair(
        offset(0) * along(0) + offset(1) * along(1) + offset(2) * along(2),
        Square(along(0)) + Square(along(1)) + Square(along(2)));
  }

  // Measures r_p and pi between the middles of the boxes. For any pair from the
  // boxes, the offset and the line of sight differ from those of the middles by
  // at most `spread`, and the line's direction by 2 * spread / its length. The
  // small terms are for rounding.
  auto IsBeyondCylinder(const auto& query, const auto& reference) const {
    const auto is_beyond_ball = MinDistance(query, reference).squared() >
                                (first_end + second_end) * (1 + 1e-9);
    using Real = decltype(query.middle(0));
    std::array<Real, 3> from;
    std::array<double, 3> to;
    Real squared = 0;
    Real diagonal = 0;
    for (int i = 0; i < 3; ++i) {
      from[i] = query.middle(i);
      to[i] = reference.middle(i);
      squared += Square(to[i] - from[i]);
      diagonal += Square(query.high(i) - query.low(i) +
                         (reference.high(i) - reference.low(i)));
    }
    const auto [product, sight] = SightOf(from, to);
    const Real distance = Sqrt(squared);
    const Real length = Sqrt(sight);
    const Real inverse = 1 / length;
    const Real spread = Sqrt(diagonal) / 2 + 1e-14 * (length + distance);
    const Real slack =
        spread * (1 + 2 * distance * inverse) + 1e-6 * (distance + spread);
    const Real pi = Abs(product) * inverse;
    return is_beyond_ball || pi - slack > std::sqrt(second_end) ||
           squared - pi * pi > Square(slack + std::sqrt(first_end));
  }
};

}  // namespace copse::internal
