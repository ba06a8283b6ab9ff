#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "copse/io/internal/file.h"
#include "copse/trees/internal/metric_space.h"

// The stored form of a tree, as docs/files.md lays it out: a heading, a table
// with a row for each chunk, and the chunks. All are made of 8-byte words.
//
// The file has no nodes. For each leaf it has the depth of the split between
// that leaf and the one before, from which the tree's shape follows. The boxes
// are measured again, so no file can give a tree whose boxes are wrong.
namespace copse::internal {

using Word = std::int64_t;

inline constexpr std::string_view kIndexMagic = "COPSEIDX";

// Of all columns together.
inline constexpr std::int64_t kMostIndexColumnWords = 1 << 16;

struct IndexColumn {
  std::string name;
  bool is_integer;
  int width;
};

struct IndexHeading {
  // A point has its coordinates, its id and its columns, in that order.
  std::int64_t words_of_point() const;
  std::int64_t words_of_table_row() const;

  std::int64_t points = 0;
  std::int64_t chunks = 0;
  std::uint64_t table_checksum = 0;
  int leaf_size = 0;
  double smallest_coordinate = 0;
  Geometry geometry{};
  std::vector<IndexColumn> columns{};
  std::string note{};      // What `copse index` knows of the input, as JSON.
  std::int64_t bytes = 0;  // Of the heading itself, once it has been read.
};

// The start of a row of the table. The chunk's box follows.
struct ChunkRow {
  const double* box() const {
    return reinterpret_cast<const double*>(this + 1);
  }

  Word points;
  Word leaves;
  Word depth;  // Of the split before it.
  Word lowest_id;
  std::uint64_t checksum;
};

// A chunk has one of these for each leaf, and then each word of its points.
struct LeafRecord {
  std::int32_t points;
  std::int32_t depth;
};

// What these words add to a checksum, in which the first is number `first`.
std::uint64_t ChecksumOf(std::span<const Word> words, std::int64_t first = 0);

std::string EncodeHeading(const IndexHeading& heading);

// These throw an InputError that names the file.
IndexHeading ReadIndexHeading(const File& file);
void RequireIntact(const File& file, bool is_intact, std::string_view sign);
void RequireChecksum(const File& file, std::span<const Word> words,
                     std::uint64_t checksum, std::string_view part);

inline std::span<const Word> AsWords(const std::string& bytes) {
  return {reinterpret_cast<const Word*>(bytes.data()),
          bytes.size() / sizeof(Word)};
}

}  // namespace copse::internal
