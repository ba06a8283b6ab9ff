#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "copse/framework/results/union_find.h"
#include "copse/framework/rows.h"

namespace copse {

// Finds connected components. It is a union-find over rows that are shared out
// among the ranks, such as the positions of a tree. Each rank stores only its
// own rows and the links that it has made.
class Components {
 public:
  // Collective. `rows` is this rank's number of rows. Each row starts as a
  // component of its own.
  Components(const Context& context, std::int64_t rows);

  // Links any two rows, whichever ranks hold them. Returns false if this rank
  // had already joined them. Many threads may call it at once. If a row does
  // not exist, it throws InputError on this rank only.
  bool Join(std::int64_t a, std::int64_t b);

  // Collective. Returns, for each of this rank's rows, the lowest row in its
  // component. You may go on calling `Join` afterwards.
  Eigen::VectorX<std::int64_t> Labels();

  // For Copse's own use. If `sets` is not null, it holds links that have been
  // made already.
  Components(const Context& context, std::int64_t rows,
             std::unique_ptr<internal::UnionFind> sets);
  // The number of rounds of exchanges in all calls of `Labels` so far.
  int rounds() const { return rounds_; }

 private:
  void SettleFarRuns();
  void MergeOverRanks(std::vector<std::int64_t> ends,
                      Eigen::VectorX<std::int64_t>& labels);

  Context context_;
  std::vector<std::int64_t> offsets_;
  std::int64_t first_;
  std::int64_t rows_;
  std::unique_ptr<internal::UnionFind> sets_;
  int rounds_ = 0;
};

}  // namespace copse
