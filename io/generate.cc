#include "copse/io/generate.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

#include "copse/base/internal/hash.h"
#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/internal/words.h"
#include "copse/trees/internal/embedding.h"
#include "copse/trees/internal/rank_range.h"

namespace copse {
namespace {

constexpr std::int64_t kMaxPoints = 1'000'000'000'000'000;
constexpr std::int64_t kRowsPerTask = 1 << 12;

constexpr double kClumpsPerVolume = 64;
constexpr double kBackgroundShare = 0.1;
constexpr double kNarrowestClump = 0.005;
constexpr double kWidestClump = 0.05;
constexpr double kPlummerMassKept = 0.999;

class Stream {
 public:
  explicit Stream(std::uint64_t seed, std::uint64_t next = 0)
      : seed_(seed), next_(next) {}

  double Uniform() {
    return internal::UnitInterval(internal::SplitMix(seed_, next_++));
  }

  double Normal() {
    const double length = std::sqrt(-2 * std::log(1 - Uniform()));
    return length * std::cos(2 * std::numbers::pi * Uniform());
  }

 private:
  std::uint64_t seed_;
  std::uint64_t next_;
};

class Generator {
 public:
  explicit Generator(const Sample& sample)
      : sample_(sample),
        side_(std::pow(sample.volume, 1.0 / sample.dimensions)),
        clumps_(std::max(1.0, std::round(kClumpsPerVolume * sample.volume))) {
    const auto points = static_cast<double>(sample.points);
    grid_side_ = std::max<std::int64_t>(
        1, std::llround(std::pow(points, 1.0 / sample.dimensions)));
    if (std::pow(grid_side_, sample.dimensions) < points) ++grid_side_;
  }

  void Fill(std::int64_t id, std::span<double> point) const {
    const Stream own(internal::SplitMix(sample_.seed, id));
    switch (sample_.kind) {
      case Sample::Kind::kUniform:
        return FillUniform(Stream(sample_.seed, id * point.size()), point);
      case Sample::Kind::kClustered:
        return FillClustered(own, point);
      case Sample::Kind::kPlummer:
        return FillPlummer(own, point);
      case Sample::Kind::kGrid:
        for (auto axis = point.rbegin(); axis != point.rend();
             ++axis, id /= grid_side_) {
          *axis = static_cast<double>(id % grid_side_);
        }
    }
  }

 private:
  void FillUniform(Stream stream, std::span<double> point) const {
    for (double& coordinate : point) coordinate = side_ * stream.Uniform();
  }

  void FillClustered(Stream stream, std::span<double> point) const {
    if (stream.Uniform() < kBackgroundShare) return FillUniform(stream, point);
    Stream clump(internal::SplitMix(
        ~sample_.seed, static_cast<std::uint64_t>(stream.Uniform() * clumps_)));
    const double width =
        kNarrowestClump *
        std::pow(kWidestClump / kNarrowestClump, clump.Uniform());
    for (double& coordinate : point) {
      coordinate = internal::Wrap(
          side_ * clump.Uniform() + width * stream.Normal(), side_);
    }
  }

  void FillPlummer(Stream stream, std::span<double> point) const {
    const double mass = kPlummerMassKept * (1 - stream.Uniform());
    const double radius = side_ / std::sqrt(std::pow(mass, -2.0 / 3) - 1);
    double squared = 0;
    for (double& coordinate : point) {
      coordinate = stream.Normal();
      squared += coordinate * coordinate;
    }
    for (double& coordinate : point)
      coordinate *= squared > 0 ? radius / std::sqrt(squared) : 0;
  }

  Sample sample_;
  double side_;
  double clumps_;
  std::int64_t grid_side_ = 1;
};

void CheckSize(std::int64_t points, std::int64_t dimensions) {
  if (points < 0 || points > kMaxPoints) {
    throw InputError(
        fmt::format("a sample has 0 to 1e15 points, not {}", points));
  }
  if (dimensions < 1 || dimensions > internal::kMaxDimensions) {
    throw InputError(fmt::format("a sample has 1 to {} dimensions, not {}",
                                 internal::kMaxDimensions, dimensions));
  }
}

}  // namespace

Sample Sample::Parse(std::string_view text) {
  const std::vector<std::string> kinds = {"uniform", "clustered", "plummer",
                                          "grid"};
  std::vector<std::string> parts =
      internal::SplitAt(':', internal::Lowered(text));
  if (parts.size() == 2) parts.emplace_back("3");
  const auto kind = std::ranges::find(kinds, parts[0]);
  if (kind == kinds.end()) {
    throw InputError(fmt::format(
        "the kind of sample is uniform, clustered, plummer or grid, not {}.{}",
        internal::Quoted(parts[0]), internal::Suggestion(parts[0], kinds)));
  }
  const auto points = internal::ParseInteger(parts[parts.size() / 2]);
  const auto dimensions = internal::ParseInteger(parts.back());
  if (parts.size() != 3 || !points || !dimensions) {
    throw InputError(
        "a sample is KIND:N or KIND:N:D, such as uniform:100000, not " +
        internal::Quoted(text));
  }
  CheckSize(*points, *dimensions);
  return {static_cast<Kind>(kind - kinds.begin()), *points,
          static_cast<int>(*dimensions)};
}

Matrix<double> Generate(const Context& context, const Sample& sample) {
  const internal::Runtime::Call call(context.runtime());
  CheckSize(sample.points, sample.dimensions);
  if (!(sample.volume > 0 && sample.volume <= kMaxPoints)) {
    throw InputError(
        fmt::format("a sample's volume must be above 0 and at most {}, not {}",
                    kMaxPoints, sample.volume));
  }
  const internal::EvenShares shares{sample.points, context.size()};
  const std::int64_t first = shares.Start(context.rank());
  const std::int64_t rows = shares.Start(context.rank() + 1) - first;
  RequireMemory(context,
                static_cast<double>(rows) * sample.dimensions * sizeof(double),
                "the points");
  Matrix<double> points(rows, sample.dimensions);
  internal::AdviseHugePages(points.data(), points.size() * sizeof(double));
  const Generator generator(sample);
  context.workers().ForRanges(rows, kRowsPerTask, [&](auto begin, auto end) {
    for (std::int64_t row = begin; row < end; ++row) {
      generator.Fill(first + row,
                     std::span(&points(row, 0), sample.dimensions));
    }
  });
  return points;
}

}  // namespace copse
