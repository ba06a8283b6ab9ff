#include "copse/trees/lane_math.h"

#include <gtest/gtest.h>

#include <cmath>

namespace copse {
namespace {

double LastLane(const Reals& lanes) { return lanes.ToArray().back(); }

TEST(LaneMath, AgreesWithTheStandardLibraryOverItsRange) {
  for (int step = -5000; step <= 5000; ++step) {
    const double x = step * 0.1413;
    const double power = std::exp(x);
    EXPECT_NEAR(LastLane(Exp(Reals(x))) / power, 1, 1e-15);
    EXPECT_NEAR(Exp(x) / power, 1, 1e-15);
    EXPECT_NEAR(LastLane(RoughExp(Reals(x))) / power, 1, kRoughExpError);
    EXPECT_NEAR(LastLane(Log(Reals(power))), std::log(power),
                1e-15 * std::abs(x));
    EXPECT_NEAR(LastLane(InverseSqrt(Reals(power))) * std::sqrt(power), 1,
                1e-15);
  }
}

TEST(LaneMath, AtTheEnds) {
  EXPECT_EQ(LastLane(Exp(Reals(-kInfinity))), 0);
  EXPECT_EQ(LastLane(Exp(Reals(800))), kInfinity);
  EXPECT_LT(LastLane(RoughExp(Reals(-kInfinity))), 1e-307);
  EXPECT_EQ(LastLane(Log(Reals(0))), -kInfinity);
}

}  // namespace
}  // namespace copse
