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
// axes, so all their terms are one product of matrices.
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
        span_(tiles_ * kSide),
        nodes_(Eigen::ArrayXd::LinSpaced(span_, 0, span_ - 1) * layout.spacing),
        window_(kAxes == 3 ? span_ * span_ : kAxes == 2 ? span_ : 1, span_),
        faces_(Eigen::MatrixXd::Ones(window_.rows(), kBatch)) {
    for (auto& factors : factors_) factors.resize(span_, kBatch);
  }

  // Each of `members` has the row of a reference of the tile.
  void Add(const TileKey& tile, const auto& members, const auto& places,
           const Eigen::VectorXd& shares) {
    const std::array numbers = tile.numbers();
    window_.setZero();
    for (std::size_t first = 0; first < members.size(); first += kBatch) {
      const auto count = static_cast<int>(Min(members.size() - first, kBatch));
      for (int axis = 0; axis < kAxes; ++axis) {
        const double corner =
            static_cast<double>((numbers[axis] - margin_) * kSide) * layout_.step;
        for (int i = 0; i < count; ++i) {
          const double place = places(members[first + i].row, axis) - corner;
          factors_[axis].col(i) = -(nodes_ - place / layout_.bandwidth).square();
        }
        auto all = Eigen::ArrayXd::Map(factors_[axis].data(), span_ * count);
        all = all.exp();
      }
      for (int i = 0; i < count; ++i) {
        factors_[0].col(i) *= shares[members[first + i].row];
        if constexpr (kAxes == 3) {
          Eigen::MatrixXd::Map(&faces_(0, i), span_, span_).noalias() =
              factors_[2].col(i) * factors_[1].col(i).transpose();
        }
      }
      window_.noalias() += (kAxes == 2 ? factors_[kAxes - 1] : faces_).leftCols(count) *
                           factors_[0].leftCols(count).transpose();
    }
    AddWindow(numbers);
  }

  std::vector<TilePart<kAxes>> TakeParts() { return std::move(parts_); }

 private:
  static constexpr int kBatch = 64;

  struct Hash {
    std::size_t operator()(const TileKey& key) const {
      return key.high * 0x9e3779b97f4a7c15 + key.low;
    }
  };

  void AddWindow(std::array<std::int64_t, 3> middle) {
    int all = 1;
    for (int axis = 0; axis < kAxes; ++axis) all *= tiles_;
    for (int index = 0; index < all; ++index) {
      std::array numbers = middle;
      std::array<int, kAxes> strides;
      const double* from = window_.data();
      double gaps = 0;
      for (int axis = kAxes - 1, rest = index, stride = 1; axis >= 0;
           --axis, rest /= tiles_, stride *= span_) {
        const int away = rest % tiles_ - margin_;
        numbers[axis] += away;
        from += rest % tiles_ * kSide * (strides[axis] = stride);
        gaps += std::pow(Max(0.0, (std::abs(away) - 1) * kSide + 0.5), 2);
      }
      if (std::sqrt(gaps) * layout_.spacing > layout_.reach) continue;
      AddNodes<0>(from, strides, ValuesOf(TileKey::Of(numbers)));
    }
  }

  // Returns the end of what it wrote.
  template <int kAxis>
  static double* AddNodes(const double* from, const auto& strides, double* to) {
    if constexpr (kAxis + 1 == kAxes) {
      using Row = Eigen::Vector<double, kSide>;
      Row::Map(to) += Row::Map(from);
      return to + kSide;
    } else {
      for (int j = 0; j < kSide; ++j, from += strides[kAxis])
        to = AddNodes<kAxis + 1>(from, strides, to);
      return to;
    }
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
  const int span_;   // The same, in nodes.
  const Eigen::ArrayXd nodes_;
  Eigen::MatrixXd window_;  // It has a column for each node of the first axis.
  // These have a column for each reference of a batch. A face has the products
  // of the factors of all axes but the first.
  Eigen::MatrixXd faces_;
  std::array<Eigen::MatrixXd, kAxes> factors_;
  std::unordered_map<TileKey, std::size_t, Hash> places_;
  std::vector<TilePart<kAxes>> parts_;
};

}  // namespace copse::internal
