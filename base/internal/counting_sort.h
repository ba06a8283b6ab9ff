#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "copse/base/internal/workers.h"

namespace copse::internal {

// The bookkeeping of a stable counting sort on threads. The items come in
// chunks, each of which one thread counts and later places.
class CountingSort {
 public:
  // Calls count(chunk, counts) for each chunk, to add 1 to counts[part] for
  // each of its items.
  CountingSort(Workers& workers, std::int64_t chunks, std::int64_t parts,
               const std::function<void(std::int64_t, std::int64_t*)>& count);

  // How many chunks are best for so many items and parts.
  static std::int64_t ChunksFor(const Workers& workers, std::int64_t items,
                                std::int64_t parts);

  std::int64_t size(std::int64_t part) const { return sizes_[part]; }
  // For each part, the place in it of the chunk's next item. The caller counts
  // them up.
  std::int64_t* cursors(std::int64_t chunk) { return cursors_[chunk].data(); }

 private:
  std::vector<std::vector<std::int64_t>> cursors_;
  std::vector<std::int64_t> sizes_;
};

}  // namespace copse::internal
