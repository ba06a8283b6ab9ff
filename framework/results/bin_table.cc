#include "copse/framework/results/bin_table.h"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace copse::internal {

BinTable::BinTable(std::vector<double> edges)
    : edges_(std::move(edges)), index_{edges_.front(), edges_.back()} {
  for (const auto kind :
       {Spacing::kValues, Spacing::kRoots, Spacing::kLogarithms}) {
    if (!spacing_) spacing_ = EvenSpacing(kind);
  }
  ChooseKeys();
  ChooseCellWidth();
  cells_.resize(CellCount());
  index_.cells = cells_.data();
  index_.first_cell = BitsOf(index_.least) >> index_.shift;
  index_.is_exact =
      index_.origin == 0 && index_.first_edge >= 0 && !HasTwoEdgesInACell();

  const std::int64_t width = std::int64_t{1} << index_.shift;
  // No value inside the bins reaches an infinite last edge, though it may have
  // its key.
  const std::int64_t reached =
      std::ranges::lower_bound(edges_, kInfinity) - edges_.begin();
  std::int64_t passed = 0;  // The edges in this cell and the earlier ones.
  for (std::int64_t cell = 0; cell < std::ssize(cells_); ++cell) {
    const std::int64_t start = (index_.first_cell + cell) * width;
    std::int64_t last =
        start;  // The key of the last edge in the cell, if it has one.
    for (; passed < reached && index_.KeyOf(edges_[passed]) - start < width;
         ++passed)
      last = index_.KeyOf(edges_[passed]);
    cells_[cell] = passed * width - last;
  }
}

std::optional<BinTable::Spacing> BinTable::EvenSpacing(
    Spacing::Kind kind) const {
  // Values that are nearer to an edge than the error are looked up one by one.
  constexpr double kLargestError = 0.002;
  // Single precision must hold the values that matter.
  const double largest = Max(-edges_.front(), edges_.back());
  const bool is_logarithmic = kind == Spacing::kLogarithms;
  if (largest < 1e-12 || largest > 1e30 ||
      (is_logarithmic && edges_[0] < 1e-30))
    return std::nullopt;
  const auto along = [&](double x) {
    return is_logarithmic            ? std::log2(x)
           : kind == Spacing::kRoots ? std::sqrt(x)
                                     : x;
  };
  const double scale = bins() / (along(edges_.back()) - along(edges_[0]));
  Spacing spacing{kind, scale, along(edges_[0]) * scale, 0};
  const double rounding = (std::abs(spacing.offset) + bins() + 1) * 1e-6 +
                          (is_logarithmic ? 4e-5 * scale : 0);
  for (int i = 0; i <= bins(); ++i) {
    const double error =
        std::abs(along(edges_[i]) * scale - spacing.offset - i) + rounding;
    if (!(error < kLargestError)) return std::nullopt;
    spacing.error = Max(spacing.error, error);
  }
  return spacing;
}

void BinTable::ChooseKeys() {
  std::vector<double> finite = edges_;
  std::erase_if(finite, [](double edge) { return std::isinf(edge); });
  if (finite.empty()) return;
  // Keys are not rounded if the origin is 0. That serves unless edges are
  // negative, or lie so far out that they share their leading digits.
  if (finite.front() < 0 || finite.front() > 0.9 * finite.back())
    index_.origin = finite.front();
  if (const auto next = std::ranges::upper_bound(finite, index_.origin);
      next != finite.end()) {
    index_.least = (*next - index_.origin) / 2;
    index_.most = (finite.back() - index_.origin) * 2;
  }
}

// It starts with a cell for each power of two, or with narrower ones if a bin's
// number needs more bits. It halves them until the edges are apart, or the
// table is too large.
void BinTable::ChooseCellWidth() {
  const std::int64_t most_cells = 16 * std::ssize(edges_) + 16'384;
  index_.shift = std::min(std::numeric_limits<double>::digits - 1,
                          62 - static_cast<int>(std::bit_width(edges_.size())));
  while (index_.shift > 0 && 2 * CellCount() <= most_cells &&
         HasTwoEdgesInACell())
    --index_.shift;
}

bool BinTable::HasTwoEdgesInACell() const {
  const auto cell_of = [&](double edge) {
    return index_.KeyOf(edge) >> index_.shift;
  };
  return std::ranges::adjacent_find(edges_, {}, cell_of) != edges_.end();
}

std::int64_t BinTable::CellCount() const {
  return (BitsOf(index_.most) >> index_.shift) -
         (BitsOf(index_.least) >> index_.shift) + 1;
}

}  // namespace copse::internal
