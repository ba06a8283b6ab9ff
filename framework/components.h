#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "copse/framework/results/union_find.h"
#include "copse/framework/rows.h"

namespace copse {

// A union-find over rows that are shared out among the ranks, such as the
// positions of a tree. No rank holds more than its rows and the links it made.
class Components {
 public:
  // Collective. Each of this rank's `rows` starts alone.
  Components(const Context& context, std::int64_t rows);

  // Links any two rows, on any ranks. Returns false if this rank had already
  // joined them. Many threads may call it at once. A row that does not exist is
  // an InputError, on this rank alone.
  bool Join(std::int64_t a, std::int64_t b);

  // Collective. For each of this rank's rows, the lowest row that is joined to
  // it. More links may follow.
  Eigen::VectorX<std::int64_t> Labels();

  // For Copse's own use. `sets`, unless it is null, has links already.
  Components(const Context& context, std::int64_t rows,
             std::unique_ptr<internal::UnionFind> sets);
  int rounds() const { return rounds_; }  // Of exchanges, in all `Labels`.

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
