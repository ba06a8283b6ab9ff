#include "copse/trees/internal/buckets.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "copse/base/internal/buffer.h"
#include "copse/base/internal/counting_sort.h"
#include "copse/base/internal/hash.h"
#include "copse/trees/internal/split_search.h"

namespace copse::internal {
namespace {

// Here the id in a key is the point's number among the pieces.
struct SampledRow {
  const double* data;
  std::int64_t axis_stride;
  ValueAndId key;
};

// One row from each of `count` equal stretches.
Buffer<SampledRow> SampleOf(const Pieces& points, std::int64_t count,
                            Workers& workers) {
  const std::int64_t stretch = points.count() / count;
  Buffer<SampledRow> sample(count);
  workers.ForRanges(count, 1 << 10, [&](auto begin, auto end) {
    for (std::int64_t i = begin; i < end; ++i) {
      const std::int64_t at =
          i * points.count() / count +
          static_cast<std::int64_t>(SplitMix(0, i) % stretch);
      const Rows row = points.Row(at);
      sample[i] = {row.data, row.axis_stride, {*row.data, at}};
    }
  });
  return sample;
}

// Leaves each of the buckets below a few of the sample.
std::int64_t SampledLeft(std::span<const SampledRow> sample, int dimensions,
                         std::size_t buckets) {
  const std::int64_t count = std::ssize(sample);
  if (dimensions > kMostDimensionsByBox) return count / 2;
  const auto value = [](const SampledRow& row) { return row.key.value; };
  const auto [low, high] = std::ranges::minmax(sample, {}, value);
  const double middle = (low.key.value + high.key.value) / 2;
  const std::int64_t below = std::ranges::count_if(
      sample, [&](double key) { return key < middle; }, value);
  const auto least =
      static_cast<std::int64_t>(buckets) * kSamplesPerBucket / 16;
  return std::clamp(CountToGoLeft(count, below), least, count - least);
}

// Sets the node's split, and returns how many of its sample go left.
std::int64_t SplitSample(std::span<SampledRow> sample, int dimensions,
                         std::size_t node, bool is_halved,
                         std::vector<Split>& splits) {
  const auto coordinate = [&](std::size_t i, int axis) {
    return sample[i].data[axis * sample[i].axis_stride];
  };
  const int axis = is_halved
                       ? DomainAxis(std::ssize(sample), dimensions, coordinate)
                       : SplitAxis(std::ssize(sample), dimensions, coordinate);
  for (std::size_t i = 0; i < sample.size(); ++i)
    sample[i].key.value = coordinate(i, axis);
  const std::int64_t half =
      is_halved ? std::ssize(sample) / 2
                : SampledLeft(sample, dimensions,
                              splits.size() / std::bit_floor(node));
  std::nth_element(sample.begin(), sample.begin() + half, sample.end(),
                   [](const auto& a, const auto& b) { return a.key < b.key; });
  splits[node] = {sample[half].key, axis};
  return half;
}

std::vector<Split> SplitsOf(const Pieces& points, int dimensions, int levels,
                            int halved_levels, Workers& workers) {
  std::vector<Split> splits(std::size_t{1} << levels);
  if (levels == 0) return splits;
  const auto split = [&](std::span<SampledRow> part, std::size_t root,
                         int count, bool is_halved) {
    return SplitLevels(workers, part, root, count, [&](auto node, auto some) {
      return SplitSample(some, dimensions, node, is_halved, splits);
    });
  };
  const std::int64_t wanted = std::int64_t{kSamplesPerBucket}
                              << (levels - halved_levels);
  auto sample =
      SampleOf(points, halved_levels > 0 ? points.count() : wanted, workers);
  std::size_t root = std::size_t{1} << halved_levels;
  for (const auto part : split(sample, 1, halved_levels, true)) {
    // The part is sampled as the rank that owned it would.
    for (std::int64_t i = 0; i < wanted && halved_levels > 0; ++i)
      std::swap(part[i], part[i + SplitMix(root, i) % (part.size() - i)]);
    split(part.first(wanted), root++, levels - halved_levels, false);
  }
  return splits;
}

// Rows of one piece, whose buckets are to be found.
struct Run {
  Rows rows;
  std::uint16_t* bucket_of;  // By row of `rows`.
  std::int64_t* counts;      // By bucket.
};

// A split as nearby rows see it: a tie goes one way for them all.
struct Threshold {
  double least_on_right;
  std::int64_t offset;  // Of the axis, in a row.
};

double NextAbove(double value) {
  const double next = std::nextafter(value, kInfinity);
  // A program linked with -ffast-math takes the least numbers for 0.
  return next > value ? next : std::numeric_limits<double>::min();
}

void ClassifyRun(const Threshold* thresholds, int levels, std::int64_t begin,
                 std::int64_t end, const Run& run) {
  // Several rows descend side by side, to hide the latency of each step.
  const auto descend = [&, rows = run.rows]<int kTogether>(std::int64_t row) {
    std::array<std::size_t, kTogether> nodes;
    nodes.fill(1);
    const double* const first = rows.data + row * rows.row_stride;
    for (int level = 0; level < levels; ++level) {
      const double* point = first;
      for (std::size_t& node : nodes) {
        const auto [least_on_right, offset] = thresholds[node];
        node += node + (least_on_right > point[offset] ? 0 : 1);
        point += rows.row_stride;
      }
    }
    for (const std::size_t node : nodes) {
      const std::size_t bucket = node - (std::size_t{1} << levels);
      run.bucket_of[row++] = static_cast<std::uint16_t>(bucket);
      ++run.counts[bucket];
    }
  };
  for (; begin + 8 <= end; begin += 8) descend.operator()<8>(begin);
  for (; begin < end; ++begin) descend.operator()<1>(begin);
}

// `by_id` numbers the splits in the order of their keys' ids.
void Classify(const std::vector<Split>& splits, const std::vector<int>& by_id,
              int levels, const Pieces& points, std::int64_t begin,
              std::int64_t end, std::uint16_t* bucket_of,
              std::int64_t* counts) {
  std::vector<Threshold> thresholds(splits.size());
  std::int64_t axis_stride = -1;
  auto next = by_id.begin();
  points.ForEachRun(begin, end, [&](const Rows& rows, std::int64_t first) {
    if (std::exchange(axis_stride, rows.axis_stride) != rows.axis_stride) {
      for (const int node : by_id) {
        const auto& [key, axis] = splits[node];
        thresholds[node] = {NextAbove(key.value), axis * axis_stride};
      }
      next = by_id.begin();
    }
    const Run run{rows, bucket_of + first, counts};
    std::int64_t row = 0;
    for (; next != by_id.end(); ++next) {
      const ValueAndId& key = splits[*next].key;
      const std::int64_t turn = std::max(key.id - first, row);
      if (turn >= rows.count) break;
      ClassifyRun(thresholds.data(), levels, std::exchange(row, turn), turn,
                  run);
      thresholds[*next].least_on_right = key.value;
    }
    ClassifyRun(thresholds.data(), levels, row, rows.count, run);
  });
}

void Copy(const Rows rows, const std::uint16_t* bucket_of,
          std::int64_t* cursors, PointArrays out) {
  WithDimensions(out.dimensions, [&](auto dimensions) {
    for (std::int64_t row = 0; row < rows.count; ++row) {
      const std::int64_t to = cursors[bucket_of[row]]++;
      for (int axis = 0; axis < dimensions; ++axis) {
        __builtin_prefetch(out.along(axis) + to + kLanes, 1);
        out.along(axis)[to] = rows.at(row, axis);
      }
      __builtin_prefetch(out.ids + to + kLanes, 1);
      out.ids[to] = rows.id(row);
    }
  });
}

}  // namespace

std::vector<std::int64_t> ScatterToBuckets(const Pieces& points, int levels,
                                           int halved_levels,
                                           const PointArrays& out,
                                           Workers& workers) {
  const int buckets = 1 << levels;
  const std::vector<Split> splits = SplitsOf(
      points, out.dimensions, levels, std::min(halved_levels, levels), workers);
  std::vector<int> by_id(buckets - 1);
  std::iota(by_id.begin(), by_id.end(), 1);
  std::ranges::sort(by_id, {}, [&](int node) { return splits[node].key.id; });

  Buffer<std::uint16_t> bucket_of(points.count());
  const EvenShares chunks{points.count(),
                          static_cast<int>(CountingSort::ChunksFor(
                              workers, points.count(), buckets))};
  CountingSort sort(
      workers, chunks.holders, buckets, [&](int chunk, std::int64_t* counts) {
        Classify(splits, by_id, levels, points, chunks.Start(chunk),
                 chunks.Start(chunk + 1), bucket_of.data(), counts);
      });
  std::vector<std::int64_t> starts = {0};
  for (int bucket = 0; bucket < buckets; ++bucket)
    starts.push_back(starts.back() + sort.size(bucket));

  workers.ForEach(chunks.holders, [&](int chunk) {
    std::int64_t* const cursors = sort.cursors(chunk);
    for (int bucket = 0; bucket < buckets; ++bucket)
      cursors[bucket] += starts[bucket];
    points.ForEachRun(chunks.Start(chunk), chunks.Start(chunk + 1),
                      [&](const Rows& rows, std::int64_t first) {
                        Copy(rows, &bucket_of[first], cursors, out);
                      });
  });
  return starts;
}

}  // namespace copse::internal
