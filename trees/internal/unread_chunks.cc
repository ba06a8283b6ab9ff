#include "copse/trees/internal/unread_chunks.h"

#include <algorithm>
#include <utility>

#include "copse/base/internal/workers.h"

namespace copse::internal {

UnreadChunks::UnreadChunks(std::vector<int> chunk_of_node, int chunks,
                           Source source)
    : chunk_of_node_(std::move(chunk_of_node)),
      source_(std::move(source)),
      is_read_(chunks) {}

void UnreadChunks::Read(int chunk) const {
  if (is_read_[chunk]) return;
  locks_.With(chunk, [&](Nothing& /*unused*/) {
    if (is_read_[chunk]) return;
    source_.read(chunk);
    is_read_[chunk] = true;
  });
}

void UnreadChunks::ReadAll(const Context& context) const {
  if (has_all_) return;
  source_.before_all();
  // Neighbours share pages of memory, so one thread takes a run of them.
  constexpr std::int64_t kChunksInARun = 37;
  context.workers().ForRanges(std::ssize(is_read_), kChunksInARun,
                              [&](auto begin, auto end) {
                                for (auto chunk = begin; chunk < end; ++chunk)
                                  Read(static_cast<int>(chunk));
                              });
  source_.after_all();
  has_all_ = true;
}

int UnreadChunks::chunks_read() const {
  return static_cast<int>(std::count(is_read_.begin(), is_read_.end(), true));
}

}  // namespace copse::internal
