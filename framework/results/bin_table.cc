#include "copse/framework/results/bin_table.h"

#include <cmath>
#include <limits>
#include <utility>

namespace copse::internal {

BinTable::BinTable(std::vector<double> edges)
    : edges_(std::move(edges)),
      first_edge_(edges_.front()),
      last_edge_(edges_.back()) {
  std::vector<double> finite = edges_;
  std::erase_if(finite, [](double edge) { return std::isinf(edge); });
  if (!finite.empty()) origin_ = finite.front();
  if (const auto next = std::ranges::upper_bound(finite, origin_);
      next != finite.end()) {
    least_ = (*next - origin_) / 2;
    most_ = (finite.back() - origin_) * 2;
  }

  // It starts with a cell for each power of two, and halves them.
  const std::int64_t most_cells = 16 * std::ssize(edges_) + 16'384;
  shift_ = std::numeric_limits<double>::digits - 1;
  while (true) {
    first_cell_ = ShiftRight(BitsOf(least_), shift_);
    is_crowded_ = HasTwoEdgesInACell();
    if (!is_crowded_ || shift_ == 0 || 2 * CellOf(kInfinity) > most_cells)
      break;
    --shift_;
  }

  cells_.resize(CellOf(kInfinity) + 2);
  int edge = 0;
  for (std::int64_t cell = 0; cell < std::ssize(cells_); ++cell) {
    cells_[cell] = {std::numeric_limits<double>::quiet_NaN(), edge - 1};
    for (; edge <= bins() && CellOf(edges_[edge]) == cell; ++edge)
      cells_[cell].edge = edges_[edge];
  }
}

bool BinTable::HasTwoEdgesInACell() const {
  return std::ranges::adjacent_find(edges_, {}, [&](double edge) {
           return CellOf(edge);
         }) != edges_.end();
}

}  // namespace copse::internal
