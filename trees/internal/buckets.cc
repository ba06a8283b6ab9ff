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
#include "copse/base/internal/hash.h"

namespace copse::internal {
namespace {

// Points whose key along `axis` is below `key` go to the first child.
struct Split {
  ValueAndId key;
  std::int64_t axis = 0;
};

struct SampledRow {
  const Rows* rows;
  std::int64_t row;
  ValueAndId key;
};

// One row from each of `count` equal stretches.
std::vector<SampledRow> SampleOf(const std::vector<Rows>& pieces,
                                 std::int64_t total, std::int64_t count) {
  const std::int64_t stretch = total / count;
  std::vector<SampledRow> sample;
  const Rows* piece = pieces.data();
  std::int64_t before = 0;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t at =
        i * total / count + static_cast<std::int64_t>(SplitMix(0, i) % stretch);
    for (; at >= before + piece->count; ++piece) before += piece->count;
    sample.push_back({piece, at - before, {}});
  }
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

// Fills in the splits below `node`, whose children are 2 node and 2 node + 1.
void SplitSample(std::span<SampledRow> sample, int dimensions, std::size_t node,
                 std::vector<Split>& splits) {
  if (node >= splits.size()) return;
  const int axis =
      SplitAxis(std::ssize(sample), dimensions, [&](auto i, int along) {
        return sample[i].rows->at(sample[i].row, along);
      });
  for (auto& [rows, row, key] : sample) {
    key = {rows->at(row, axis), rows->id(row)};
  }
  const std::int64_t half =
      SampledLeft(sample, dimensions, splits.size() / std::bit_floor(node));
  std::nth_element(sample.begin(), sample.begin() + half, sample.end(),
                   [](const auto& a, const auto& b) { return a.key < b.key; });
  splits[node] = {sample[half].key, axis};
  SplitSample(sample.first(half), dimensions, 2 * node, splits);
  SplitSample(sample.subspan(half), dimensions, 2 * node + 1, splits);
}

// A run of rows that one thread classifies and then copies.
struct Chunk {
  Rows rows;
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::uint16_t* bucket_of = nullptr;  // By row of `rows`.
  std::vector<std::int64_t> cursors;   // First its count in each bucket.
};

// A split as rows of nearby ids see it: a tie goes one way for them all.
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
                 std::int64_t end, Chunk& chunk) {
  // Several rows descend side by side, to hide the latency of each step.
  const auto descend = [&, rows = chunk.rows]<int kTogether>(std::int64_t row) {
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
      chunk.bucket_of[row++] = static_cast<std::uint16_t>(bucket);
      ++chunk.cursors[bucket];
    }
  };
  for (; begin + 8 <= end; begin += 8) descend.operator()<8>(begin);
  for (; begin < end; ++begin) descend.operator()<1>(begin);
}

// `by_id` numbers the splits in the order of their keys' ids.
void Classify(const std::vector<Split>& splits, const std::vector<int>& by_id,
              int levels, Chunk& chunk) {
  chunk.cursors.assign(splits.size(), 0);
  std::vector<Threshold> thresholds;
  thresholds.reserve(splits.size());
  for (const auto& [key, axis] : splits) {
    thresholds.push_back({NextAbove(key.value), axis * chunk.rows.axis_stride});
  }
  std::int64_t row = chunk.begin;
  for (const int node : by_id) {
    const std::int64_t turn = std::clamp(
        chunk.rows.CountBelowId(splits[node].key.id), row, chunk.end);
    ClassifyRun(thresholds.data(), levels, std::exchange(row, turn), turn,
                chunk);
    thresholds[node].least_on_right = splits[node].key.value;
  }
  ClassifyRun(thresholds.data(), levels, row, chunk.end, chunk);
}

void Copy(Chunk& chunk, PointArrays out) {
  const Rows rows = chunk.rows;
  std::int64_t* const cursors = chunk.cursors.data();
  const std::uint16_t* const bucket_of = chunk.bucket_of;
  WithDimensions(out.dimensions, [&, end = chunk.end](auto dimensions) {
    for (std::int64_t row = chunk.begin; row < end; ++row) {
      const std::int64_t to = cursors[bucket_of[row]]++;
      for (int axis = 0; axis < dimensions; ++axis) {
        out.along(axis)[to] = rows.at(row, axis);
      }
      out.ids[to] = rows.id(row);
    }
  });
}

}  // namespace

std::vector<std::int64_t> ScatterToBuckets(const std::vector<Rows>& pieces,
                                           int levels, const PointArrays& out,
                                           Workers& workers) {
  std::int64_t total = 0;
  for (const Rows& piece : pieces) total += piece.count;
  const std::int64_t buckets = std::int64_t{1} << levels;
  std::vector<Split> splits(buckets);
  if (levels > 0) {
    auto sample = SampleOf(pieces, total, buckets * kSamplesPerBucket);
    SplitSample(sample, out.dimensions, 1, splits);
  }

  Buffer<std::uint16_t> bucket_of(total);
  const std::int64_t length =
      std::max<std::int64_t>(1 << 14, total / workers.threads() / 4 + 1);
  std::vector<Chunk> chunks;
  std::uint16_t* next = bucket_of.data();
  for (const Rows& piece : pieces) {
    for (std::int64_t row = 0; row < piece.count; row += length) {
      chunks.push_back(
          {piece, row, std::min(row + length, piece.count), next, {}});
    }
    next += piece.count;
  }
  std::vector<int> by_id(buckets);
  std::iota(by_id.begin(), by_id.end(), 0);
  std::ranges::sort(by_id, {}, [&](int node) { return splits[node].key.id; });
  workers.ForEach(std::ssize(chunks),
                  [&](auto i) { Classify(splits, by_id, levels, chunks[i]); });

  std::vector<std::int64_t> starts = {0};
  for (std::int64_t bucket = 0; bucket < buckets; ++bucket) {
    std::int64_t at = starts.back();
    for (Chunk& chunk : chunks) at += std::exchange(chunk.cursors[bucket], at);
    starts.push_back(at);
  }
  workers.ForEach(std::ssize(chunks), [&](auto i) { Copy(chunks[i], out); });
  return starts;
}

}  // namespace copse::internal
