#include "copse/trees/distance.h"

#include "copse/base/internal/hash.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

TEST(Radius, ComparesAsTheReportedDistanceDoes) {
  for (int draw = 0; draw < 400; ++draw) {
    const bool on_sphere = draw % 2 == 0;
    double squared =
        4 * std::pow(internal::UnitInterval(internal::SplitMix(1, draw)), 8);
    const Radius radius(Distance(squared, on_sphere).value());
    for (int step = 0; step < 40; ++step) squared = std::nextafter(squared, 0);
    for (int step = 0; step < 80; ++step) {
      const Distance distance(squared, on_sphere);
      ASSERT_EQ(distance <= radius, distance.value() <= radius.value());
      ASSERT_EQ(distance < radius, distance.value() < radius.value());
      squared = std::nextafter(squared, 5);
    }
  }
}

TEST(Distance, ComparesEitherWayRoundWithARadiusANumberOrLanes) {
  const auto order = [](const auto& a, const auto& b) {
    return std::array{Any(a < b), Any(a <= b), Any(a >= b), Any(a > b)};
  };
  const Distance three(9.0, false);
  for (const double length : {2, 3, 4}) {
    EXPECT_EQ(order(three, length), order(3.0, length));
    EXPECT_EQ(order(three, Radius(length)), order(3.0, length));
    EXPECT_EQ(order(Radius(length), three), order(length, 3.0));
    EXPECT_EQ(order(Reals(length), Distance(Reals(9), false)),
              order(length, 3.0));
  }
}

TEST(Lanes, ComputeAsPlainNumbersDo) {
  const std::array<double, kLanes> xs = {3, -1, 4, -1.5, 5, 9, -2, 6};
  const auto formula = [](const auto& x) {
    return Select(x < 0 || x == 9, Abs(x) * 2, Sqrt(Max(x, 4)) / Min(x, 5));
  };
  const auto lanes = formula(Reals::Load(xs.data())).ToArray();
  for (int lane = 0; lane < kLanes; ++lane)
    EXPECT_EQ(lanes[lane], formula(xs[lane]));
  EXPECT_EQ((Reals::Load(xs.data()) < 0).bits(), 0b01001010);
  EXPECT_EQ(Mask::First(5).bits(), 0b11111);
}

}  // namespace
}  // namespace copse::test
