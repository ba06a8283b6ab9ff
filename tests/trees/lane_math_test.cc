#include "copse/base/lane_math.h"

#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>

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
    if (std::abs(x) < 690) {
      EXPECT_NEAR(LastLane(RoughInverseSqrt(Reals(power))) * std::sqrt(power),
                  1, kRoughInverseSqrtError);
    }
    EXPECT_NEAR(LastLane(Log(Reals(power))), std::log(power),
                1e-15 * std::abs(x));
    EXPECT_NEAR(LastLane(InverseSqrt(Reals(power))) * std::sqrt(power), 1,
                1e-15);
  }
}

TEST(LaneMath, IntegersConvertToRealsAsPlainNumbersDo) {
  for (const std::int64_t whole :
       {0L, 1L, -7L, (1L << 53) + 1, -(1L << 62) - 513, INT64_MAX, INT64_MIN}) {
    EXPECT_EQ(LastLane(Integers(whole)), static_cast<double>(whole));
  }
  Reals sum = 0.5;
  sum += CountIf(sum < 1);
  EXPECT_EQ(LastLane(Integers(3) * sum), 4.5);
  EXPECT_EQ(LastLane(Select(sum > 1, Integers(2), 0.5)), 2);
}

TEST(LaneMath, TransposeSwapsRowsAndLanes) {
  using Table = Eigen::Matrix<double, kLanes, kLanes>;
  const Table given =
      Eigen::VectorXd::LinSpaced(64, 0, 63).reshaped(kLanes, kLanes);
  std::array<Reals, kLanes> rows;
  for (int i = 0; i < kLanes; ++i) rows[i] = Reals::Load(&given(0, i));
  Transpose(rows);
  Table found;
  for (int i = 0; i < kLanes; ++i) rows[i].Store(&found(0, i));
  EXPECT_EQ(found, given.transpose());
}

TEST(LaneMath, AtTheEnds) {
  EXPECT_EQ(LastLane(Exp(Reals(-kInfinity))), 0);
  EXPECT_EQ(LastLane(Exp(Reals(800))), kInfinity);
  EXPECT_LT(LastLane(RoughExp(Reals(-kInfinity))), 1e-307);
  EXPECT_EQ(LastLane(Log(Reals(0))), -kInfinity);
  EXPECT_EQ(LastLane(Log(Reals(kInfinity))), kInfinity);
  EXPECT_NEAR(LastLane(Log(Reals(5e-324))), std::log(5e-324), 1e-12);
  EXPECT_TRUE(std::isnan(LastLane(Log(Reals(-1)))));
  EXPECT_TRUE(std::isnan(LastLane(Log(Reals(std::nan(""))))));
  EXPECT_TRUE(std::isnan(LastLane(Exp(Reals(std::nan(""))))));
}

}  // namespace
}  // namespace copse
