#include "copse/base/internal/counting_sort.h"

#include <algorithm>
#include <utility>

#include "copse/base/internal/buffer.h"

namespace copse::internal {

CountingSort::CountingSort(
    Workers& workers, std::int64_t chunks, std::int64_t parts,
    const std::function<void(std::int64_t, std::int64_t*)>& count)
    : cursors_(chunks), sizes_(parts) {
  workers.ForEach(chunks, [&](std::int64_t chunk) {
    // The padding keeps two threads' counts off one cache line.
    cursors_[chunk].resize(parts + kCacheLine / sizeof(std::int64_t));
    count(chunk, cursors(chunk));
  });
  workers.ForRanges(parts, 64, [&](std::int64_t begin, std::int64_t end) {
    for (std::vector<std::int64_t>& counts : cursors_) {
      for (std::int64_t part = begin; part < end; ++part)
        sizes_[part] += std::exchange(counts[part], sizes_[part]);
    }
  });
}

// A chunk has more items than counts, so that the counts cost the less.
std::int64_t CountingSort::ChunksFor(const Workers& workers, std::int64_t items,
                                     std::int64_t parts) {
  return std::clamp<std::int64_t>(
      items / std::max<std::int64_t>(1 << 13, 2 * parts), 1,
      std::int64_t{4} * workers.threads());
}

}  // namespace copse::internal
