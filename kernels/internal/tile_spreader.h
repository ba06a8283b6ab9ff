#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "copse/kernels/internal/slab_sort.h"
#include "copse/kernels/internal/tile_rule.h"

namespace copse::internal {

// A tile's number along each axis, as 32 bits of one integer.
struct TileKey {
  static constexpr std::int64_t kZero = std::int64_t{1} << 31;

  static TileKey Of(const std::array<std::int64_t, 3>& numbers) {
    return {std::uint64_t(numbers[0] + kZero) << 32 | (numbers[1] + kZero),
            std::uint64_t(numbers[2] + kZero)};
  }
  std::array<std::int64_t, 3> numbers() const {
    return {std::int64_t(high >> 32) - kZero,
            std::int64_t(high & 0xffffffff) - kZero, std::int64_t(low) - kZero};
  }
  // With room for a number below 2^32 that breaks ties.
  SortKey bits() const { return SortKey(high) << 64 | low << 32; }
  auto operator<=>(const TileKey&) const = default;

  std::uint64_t high;
  std::uint64_t low;
};

// What some references add to a tile.
template <int kAxes>
struct TilePart {
  SortKey key() const { return tile.bits() | source; }
  bool operator<(const TilePart& other) const { return key() < other.key(); }

  TileKey tile;
  std::uint64_t source;  // Parts are summed in this order.
  std::array<double, TileShape<kAxes>::kNodes> values;
};

// Adds share * exp(-distance^2) to the nodes around references. Those of one
// tile reach the same window of tiles, and the Gaussian is a product over the
// axes. So a node's term is the factor of its row, which is along the first
// axis, times that of its place in the face, which has the other axes.
template <int kAxes>
class TileSpreader {
  using Shape = TileShape<kAxes>;
  static constexpr int kSide = Shape::kSide;

 public:
  // How many tiles the window has on each side of its middle one. A point is
  // at most half a step outside its tile's nodes.
  static int MarginOf(const GaussGrid::Layout& layout) {
    return static_cast<int>(
        std::ceil((layout.reach / layout.spacing - 0.5) / kSide));
  }

  TileSpreader(const GaussGrid::Layout& layout, std::uint32_t source)
      : layout_(layout),
        source_(source),
        margin_(MarginOf(layout)),
        tiles_(2 * margin_ + 1),
        span_((tiles_ * kSide + kLanes - 1) / kLanes * kLanes),
        factors_(kAxes * kBatch * span_),
        faces_(kBatch * kFaceBlocks) {}

  // Each of `members` has the row of a reference of the tile.
  void Add(const TileKey& tile, const auto& members, const auto& places,
           const Eigen::VectorXd& shares) {
    const std::array numbers = tile.numbers();
    for (std::size_t first = 0; first < members.size(); first += kBatch) {
      const auto count = static_cast<int>(Min(members.size() - first, kBatch));
      for (int axis = 0; axis < kAxes; ++axis) {
        const double corner =
            static_cast<double>((numbers[axis] - margin_) * kSide) *
            layout_.step;
        for (int i = 0; i < count; ++i) {
          const std::int64_t row = members[first + i].row;
          SetFactors((places(row, axis) - corner) / layout_.bandwidth,
                     axis == 0 ? shares[row] : 1, FactorsOf(axis, i));
        }
      }
      AddBatch(numbers, count);
    }
  }

  std::vector<TilePart<kAxes>> TakeParts() { return std::move(parts_); }

 private:
  static constexpr int kBatch = 64;
  // In one dimension a tile is all face.
  static constexpr int kRows = kAxes == 1 ? 1 : kSide;
  static constexpr int kFaceBlocks = Shape::kNodes / kRows / kLanes;

  struct Hash {
    std::size_t operator()(const TileKey& key) const {
      return key.high * 0x9e3779b97f4a7c15 + key.low;
    }
  };

  // A reference's, for each node of the window along an axis.
  double* FactorsOf(int axis, int member) {
    return &factors_[(axis * kBatch + member) * span_];
  }

  [[gnu::flatten]] void SetFactors(double place, double share,
                                   double* factors) const {
    constexpr std::array<double, kLanes> kSteps = {0, 1, 2, 3, 4, 5, 6, 7};
    for (int node = 0; node < span_; node += kLanes) {
      const Reals offset =
          MulAdd(Reals::Load(kSteps.data()) + node, layout_.spacing, -place);
      (share * Exp(-offset * offset)).Store(factors + node);
    }
  }

  // Whether a tile so far from the window's corner is in reach of the middle
  // one.
  bool IsInReach(const std::array<int, 3>& tile) const {
    double squared = 0;
    for (int axis = 0; axis < kAxes; ++axis) {
      const double gap =
          Max(0.0, (std::abs(tile[axis] - margin_) - 1) * kSide + 0.5);
      squared += gap * gap;
    }
    return squared <= std::pow(layout_.reach / layout_.spacing, 2);
  }

  void AddBatch(const std::array<std::int64_t, 3>& middle, int count) {
    for (int z = 0; z < (kAxes > 2 ? tiles_ : 1); ++z) {
      for (int y = 0; y < (kAxes > 1 ? tiles_ : 1); ++y) {
        for (int x = 0; x < tiles_; ++x) {
          if (x == 0 || kAxes == 1) SetFaces({x, y, z}, count);
          const std::array tile = {x, y, z};
          if (!IsInReach(tile)) continue;
          std::array numbers = middle;
          for (int axis = 0; axis < kAxes; ++axis)
            numbers[axis] += tile[axis] - margin_;
          AddToTile(FactorsOf(0, 0) + x * kSide, count,
                    ValuesOf(TileKey::Of(numbers)));
        }
      }
    }
  }

  void SetFaces(const std::array<int, 3>& tile, int count) {
    for (int i = 0; i < count; ++i) {
      const double* last = FactorsOf(kAxes - 1, i) + tile[kAxes - 1] * kSide;
      if constexpr (kAxes < 3) {
        faces_[i] = Reals::Load(last);
      } else {
        using Side = Eigen::Vector4d;
        Eigen::Matrix4d::Map(
            reinterpret_cast<double*>(&faces_[i * kFaceBlocks]))
            .noalias() =
            Side::Map(last) *
            Side::Map(FactorsOf(1, i) + tile[1] * kSide).transpose();
      }
    }
  }

  [[gnu::flatten]] void AddToTile(const double* rows, int count,
                                  double* values) const {
    std::array<Reals, kRows * kFaceBlocks> sums;
    for (int j = 0; j < std::ssize(sums); ++j)
      sums[j] = Reals::Load(values + j * kLanes);
    for (int i = 0; i < count; ++i, rows += span_) {
      const Reals* const face = &faces_[i * kFaceBlocks];
#pragma GCC unroll 8
      for (int j = 0; j < kRows * kFaceBlocks; ++j) {
        sums[j] = MulAdd(face[j % kFaceBlocks],
                         kAxes == 1 ? 1 : rows[j / kFaceBlocks], sums[j]);
      }
    }
    for (int j = 0; j < std::ssize(sums); ++j)
      sums[j].Store(values + j * kLanes);
  }

  double* ValuesOf(const TileKey& tile) {
    const auto [found, is_new] = places_.try_emplace(tile, parts_.size());
    if (is_new) parts_.push_back({tile, source_, {}});
    return parts_[found->second].values.data();
  }

  const GaussGrid::Layout layout_;
  const std::uint32_t source_;
  const int margin_;
  const int tiles_;  // Of the window, along one axis.
  const int span_;   // The same in nodes, rounded up to whole lanes.
  std::vector<double> factors_;
  std::vector<Reals> faces_;  // Of the batch's references, for one tile.
  std::unordered_map<TileKey, std::size_t, Hash> places_;
  std::vector<TilePart<kAxes>> parts_;
};

}  // namespace copse::internal
