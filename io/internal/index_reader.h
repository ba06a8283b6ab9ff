#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "copse/io/internal/index_format.h"
#include "copse/trees/internal/node.h"
#include "copse/trees/kd_tree.h"

namespace copse::internal {

// Reads and checks the parts of a saved tree, and makes their nodes. Whatever
// is amiss gives an InputError that names the file.
class IndexReader {
 public:
  // It reads the heading and the table.
  explicit IndexReader(File file);

  const File& file() const { return file_; }
  const IndexHeading& heading() const { return heading_; }
  // These also take the number of chunks.
  std::int64_t FirstPosition(int chunk) const {
    return starts_[chunk].position;
  }
  std::int64_t FirstNode(int chunk) const { return starts_[chunk].node; }

  // Makes the chunks' roots, and the nodes above them, at the start of `nodes`.
  // Gives for each the chunk whose root it is, or -1. It takes a tree of some
  // points, with under 2^31 nodes.
  std::vector<int> MakeTop(std::byte* nodes);

  // Puts each word of the chunk's points in its array, from place `at` on. If
  // `nodes` is given, it makes the nodes below the chunk's root there. Returns
  // the sum of a hash of each id. Threads may read different chunks at once.
  std::uint64_t ReadChunk(int chunk, std::span<Word* const> arrays,
                          std::int64_t at, std::byte* nodes) const;

  // What that sum is over all chunks, for the ids from `begin` to below `end`.
  static std::uint64_t SumForIds(std::int64_t begin, std::int64_t end);

 private:
  struct ChunkStart {
    std::int64_t byte;
    std::int64_t position;
    std::int64_t node;
    int root = 0;
    int level = 0;  // Of the root.
  };

  const ChunkRow& RowOf(std::int64_t chunk) const;
  void CheckRow(const ChunkRow& row) const;
  void MeasureLeaf(std::span<const Word> words, std::int64_t points,
                   std::int64_t begin, Node& leaf) const;

  File file_;
  IndexHeading heading_;
  std::string table_;
  std::vector<ChunkStart> starts_;
};

// As `OpenTree`. Unless it `keeps_file`, it reads all at once and closes that.
KdTree OpenIndex(const Context& context, const std::filesystem::path& path,
                 bool keeps_file);

}  // namespace copse::internal
