#include "copse/experiments/internal/step_timings.h"

#include <algorithm>
#include <array>

#include "copse/base/internal/hash.h"
#include "copse/base/internal/serial_time.h"
#include "copse/framework/pass/outboxes.h"
#include "copse/io/generate.h"
#include "copse/trees/internal/decompose.h"
#include "copse/trees/internal/split_search.h"

namespace copse::internal {
namespace {

constexpr double kMostTimedValues = 3 << 20;

template <class Step>
double MedianSeconds(Step step) {
  std::array<double, 3> seconds{};
  for (double& taken : seconds) {
    const double start = Now();
    step();
    taken = Now() - start;
  }
  std::ranges::sort(seconds);
  return seconds[1];
}

Matrix<double> UniformPoints(const Context& alone, double points,
                             int dimensions) {
  const auto count = static_cast<std::int64_t>(
      std::clamp(points, 1.0, kMostTimedValues / dimensions));
  return Generate(alone, {Sample::Kind::kUniform, count, dimensions});
}

}  // namespace

double MeasureSecondsPerCopiedByte() {
  std::vector<char> bytes(std::size_t{128} << 20, 1);
  constexpr std::size_t kPiece = 128 << 10;
  const std::size_t half = bytes.size() / 2;
  return MedianSeconds([&] {
           for (std::size_t at = 0; at < half; at += kPiece) {
             std::copy_n(&bytes[at], kPiece, &bytes[half + at]);
             asm volatile("" : : "r"(bytes.data()) : "memory");
           }
         }) /
         static_cast<double>(half);
}

// The one rank draws the leader's whole sample, which real ranks share out.
RoundSeconds MeasureSearchRound(const Context& alone, double points,
                                int dimensions, int levels) {
  const Matrix<double> sample = UniformPoints(alone, points, dimensions);
  const Pieces pieces({sample.rows(), sample.data(), dimensions});
  const double start = Now();
  const double serial_start = NotSerial::SerialClock();
  const double seconds = MedianSeconds([&] {
    FindSplits(alone, pieces, dimensions, {sample.rows(), 1 << levels},
               1 << levels);
  });
  // The levels of a round have only a few nodes for the threads to share.
  const double parallel =
      1 - (NotSerial::SerialClock() - serial_start) / (Now() - start);
  return {seconds, seconds * (1 - parallel / 2)};
}

double MeasureSecondsPerSortedPoint(const Context& alone, int dimensions,
                                    int levels) {
  const Matrix<double> sample =
      UniformPoints(alone, kMostTimedValues, dimensions);
  const Pieces pieces({sample.rows(), sample.data(), dimensions});
  // Each level halves the next axis of the unit cube.
  DomainSplits splits(1 << levels);
  for (std::size_t node = 1; node < std::size_t{1} << levels; ++node) {
    const int depth = static_cast<int>(std::bit_width(node)) - 1;
    double middle = 0.5;
    for (int above = depth % dimensions, halvings = 2; above < depth;
         above += dimensions, ++halvings) {
      middle += std::ldexp((node >> (depth - 1 - above) & 1) != 0 ? 1 : -1,
                           -halvings);
    }
    splits[node] = {{middle, 0}, depth % dimensions};
  }
  return MedianSeconds([&] {
           PackPoints(pieces, {dimensions},
                      splits.Descend(pieces, 1, levels, alone.workers()),
                      1 << levels, alone.workers());
         }) /
         static_cast<double>(sample.rows());
}

double MeasureSecondsPerDealtRow(int ranks, int receivers, double row_bytes,
                                 std::size_t batch_bytes) {
  constexpr std::int64_t kRowsPerRank = 1 << 16;
  constexpr std::size_t kTimedBytes = 128 << 20;
  constexpr std::size_t kMostTimedRows = 1 << 20;
  const auto bytes = static_cast<std::size_t>(row_bytes);
  const std::size_t rows = batch_bytes / bytes + 1;
  const std::size_t batches =
      std::min(kTimedBytes / bytes, kMostTimedRows) / rows + 1;
  std::vector<std::int64_t> offsets(ranks + 1);
  for (int rank = 0; rank <= ranks; ++rank) offsets[rank] = rank * kRowsPerRank;
  Outboxes outboxes({ranks, kMostDirectRanks}, {offsets}, 0,
                    bytes - sizeof(RowHeader),
                    [](int /*rank*/, const Bytes& /*rows*/) {});
  Bytes batch(rows * bytes, std::byte{0});
  return MedianSeconds([&] {
           for (std::size_t row = 0; row < batches * rows; ++row) {
             new (&batch[row % rows * bytes])
                 RowHeader{static_cast<std::int64_t>(SplitMix(0, row) %
                                                     offsets[receivers]),
                           1};
             if ((row + 1) % rows == 0) outboxes.Deal(batch);
           }
         }) /
         static_cast<double>(batches * rows);
}

}  // namespace copse::internal
