#include "copse/framework/results/bin_table.h"

#include <bit>
#include <cmath>
#include <limits>
#include <utility>

namespace copse::internal {

BinTable::BinTable(std::vector<double> edges)
    : edges_(std::move(edges)), index_{edges_.front(), edges_.back()} {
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
