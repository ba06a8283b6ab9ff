// The simulator on made-up logs, whose right times can be worked out by hand.

#include <numeric>

#include "copse/comm/internal/thread_ranks.h"
#include "copse/experiments/internal/digest.h"
#include "copse/experiments/internal/virtual_pass.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using internal::LoggedPass;
using internal::PassForecast;
using internal::Stretch;

Stretch OnALine(std::int64_t first, std::int64_t size) {
  Stretch stretch;
  stretch.first = first;
  stretch.size = size;
  stretch.box = {static_cast<double>(first),
                 static_cast<double>(first + size - 1)};
  return stretch;
}

// 256 grains of 1 s, or the first half of `first_half` s. Each reads the pages
// beside its own.
LoggedPass LineLog(double first_half = 1) {
  LoggedPass pass{{1, {}}, OnALine(0, 25600), OnALine(0, 25600), 4, 16, 16};
  for (std::int64_t i = 0; i < 256; ++i) {
    pass.grains.push_back({OnALine(100 * i, 100), i < 128 ? first_half : 1});
    for (const std::int64_t page : {i - 1, i, i + 1}) {
      if (page >= 0 && page < 256)
        pass.grains.back().pages.push_back(OnALine(100 * page, 100));
    }
  }
  return pass;
}

PassForecast ForecastOf(const LoggedPass& pass,
                        const internal::Setting& setting,
                        const Network& network = {}) {
  internal::StandIn data(pass, setting.growth);
  return ForecastPass(data, setting, 32, {network});
}

TEST(VirtualPass, StealingEvensOutWhatStaticCannot) {
  const LoggedPass skewed = LineLog(3);
  EXPECT_NEAR(ForecastOf(skewed, {1}).seconds, 512, 0.01);
  const PassForecast fixed = ForecastOf(skewed, {2, 1, Scheduler::kStatic});
  EXPECT_NEAR(fixed.seconds, 384, 0.01);
  EXPECT_EQ(fixed.bytes_fetched, 2 * 100 * 16);
  // To within a grain of 12 s.
  EXPECT_NEAR(ForecastOf(skewed, {2, 1, Scheduler::kCentroid}).seconds, 256,
              12);
  EXPECT_NEAR(ForecastOf(skewed, {2, 2, Scheduler::kSimple}).seconds, 128, 6);
}

TEST(VirtualPass, ASlowNetworkCostsTime) {
  for (const Network network : {Network{100, 1e9}, Network{0, 1}}) {
    EXPECT_GT(
        ForecastOf(LineLog(), {2, 1, Scheduler::kStatic}, network).seconds,
        400);
  }
}

TEST(VirtualPass, EveryQueryRunsOnceInAnySetting) {
  const LoggedPass pass = LineLog();
  for (int seed = 0; seed < 60; ++seed) {
    const internal::Setting setting{Draw(seed, 0, 1, 70), Draw(seed, 1, 1, 3),
                                    static_cast<Scheduler>(seed % 3),
                                    Draw(seed, 2, 2, 20) / 2.0};
    const PassForecast forecast = ForecastOf(pass, setting);
    EXPECT_EQ(forecast.points, 25600 * setting.growth) << seed;
    EXPECT_NEAR(
        std::reduce(forecast.busy_seconds.begin(), forecast.busy_seconds.end()),
        256 * setting.growth, 1e-6);
  }
}

TEST(VirtualPass, CopiesReadTheirNeighboursAcrossEachFace) {
  const PassForecast forecast =
      ForecastOf(LineLog(), {8, 1, Scheduler::kStatic, 8});
  EXPECT_EQ(forecast.bytes_fetched, 2 * 7 * 100 * 16);
}

TEST(VirtualPass, TheEndOfAPassIsNoStormOfRequests) {
  const PassForecast forecast =
      ForecastOf(LineLog(1.5), {2048, 1, Scheduler::kCentroid, 2048});
  EXPECT_GT(forecast.stolen_points, 0);
  EXPECT_LT(forecast.most_asked, 200);
  EXPECT_LT(forecast.most_answered, 500);
}

internal::Digest DigestOn(int ranks, const Matrix<double>& rows,
                          Tolerance tolerance) {
  internal::Digest digest;
  internal::RunThreadRanks({ranks}, [&](const Context& context) {
    const Matrix<double> share = ShareOf(context, rows);
    auto found = internal::Digest::Of(context, "rows", share.data(),
                                      share.rows(), share.cols(), tolerance);
    if (context.rank() == 0) digest = std::move(found);
  });
  return digest;
}

TEST(Digest, TellsAnswersApartHoweverTheRanksShareThem) {
  Matrix<double> rows = Matrix<double>::Random(50'000, 2);
  rows(0, 0) = NAN;
  Matrix<double> swapped = rows;
  swapped.row(2).swap(swapped.row(4));
  for (const Tolerance tolerance : {Tolerance(), Tolerance{1e-6}}) {
    const auto digest = DigestOn(1, rows, tolerance);
    EXPECT_TRUE(digest.Agrees(DigestOn(3, rows, tolerance)));
    EXPECT_FALSE(digest.Agrees(DigestOn(3, swapped, tolerance)));
    EXPECT_FALSE(digest.Agrees(DigestOn(2, rows * 1.001, tolerance)));
    EXPECT_EQ(digest.Agrees(DigestOn(2, rows * (1 + 1e-9), tolerance)),
              tolerance.relative > 0);
  }
}

}  // namespace
}  // namespace copse::test
