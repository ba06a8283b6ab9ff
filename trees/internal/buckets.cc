#include "copse/trees/internal/buckets.h"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "copse/comm/internal/buffer.h"
#include "copse/comm/internal/hash.h"

namespace copse::internal {
namespace {

struct SampledRow {
  const Rows* rows;
  std::int64_t row;
  SplitKey key;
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

void Classify(const std::vector<Split>& splits, int levels, Chunk& chunk) {
  // Several rows descend side by side, to hide the latency of each step.
  constexpr int kTogether = 8;
  const Rows rows = chunk.rows;
  chunk.cursors.assign(splits.size(), 0);
  for (std::int64_t row = chunk.begin; row < chunk.end; row += kTogether) {
    const std::int64_t last = chunk.end - 1;
    std::array<std::size_t, kTogether> nodes{};
    std::array<const double*, kTogether> points{};
    std::array<std::int64_t, kTogether> ids{};
    for (int i = 0; i < kTogether; ++i) {
      nodes[i] = 1;
      points[i] = rows.data + std::min(row + i, last) * rows.row_stride;
      ids[i] = rows.id(std::min(row + i, last));
    }
    for (int level = 0; level < levels; ++level) {
      for (int i = 0; i < kTogether; ++i) {
        const Split& split = splits[nodes[i]];
        const SplitKey key{points[i][split.axis * rows.axis_stride], ids[i]};
        nodes[i] = 2 * nodes[i] + !(key < split.key);
      }
    }
    for (int i = 0; i < kTogether && row + i <= last; ++i) {
      const std::size_t bucket = nodes[i] - splits.size();
      chunk.bucket_of[row + i] = static_cast<std::uint16_t>(bucket);
      ++chunk.cursors[bucket];
    }
  }
}

void Copy(Chunk& chunk, PointArrays out) {
  const Rows rows = chunk.rows;
  for (std::int64_t row = chunk.begin; row < chunk.end; ++row) {
    const std::int64_t to = chunk.cursors[chunk.bucket_of[row]]++;
    for (int axis = 0; axis < out.dimensions; ++axis) {
      out.along(axis)[to] = rows.at(row, axis);
    }
    out.ids[to] = rows.id(row);
  }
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
  workers.ForEach(std::ssize(chunks),
                  [&](auto i) { Classify(splits, levels, chunks[i]); });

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
