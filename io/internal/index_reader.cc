#include "copse/io/internal/index_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "copse/base/internal/hash.h"
#include "copse/trees/internal/embedding.h"

namespace copse::internal {
namespace {

constexpr std::string_view kSenselessTable = "its table makes no sense";
constexpr std::string_view kSenselessChunk = "some of its points make no sense";
// A traversal's stack has room for so many.
constexpr int kMostSavedLevels = 64;

// Joins parts that lie in a row, chunks or leaves, into a tree. The boundary of
// least depth splits them first.
template <class DepthBefore, class MakePart>
struct PartJoiner {
  Node& NodeAt(std::int64_t index) const {
    return *reinterpret_cast<Node*>(nodes + index * NodeBytes(dimensions));
  }

  void Join(Node& node, std::int64_t begin, std::int64_t end, int level) {
    RequireIntact(file, level < kMostSavedLevels, "its tree is too deep");
    if (end - begin == 1) return make_part(node, begin, level);
    std::int64_t middle = begin + 1;
    for (std::int64_t part = middle + 1; part < end; ++part)
      middle = depth_before(part) < depth_before(middle) ? part : middle;
    const std::int64_t child = std::exchange(next_node, next_node + 2);
    Node& left = NodeAt(child);
    Node& right = NodeAt(child + 1);
    Join(left, begin, middle, level + 1);
    Join(right, middle, end, level + 1);
    node = {.first = left.first,
            .size = left.size + right.size,
            .child = static_cast<std::int32_t>(child)};
    EncloseChildren(node, left, right, dimensions);
  }

  const File& file;
  int dimensions;
  std::byte* nodes;
  std::int64_t next_node;
  DepthBefore depth_before;
  MakePart make_part;
};
template <class A, class B>
PartJoiner(const File&, int, std::byte*, std::int64_t, A, B)
    -> PartJoiner<A, B>;

}  // namespace

IndexReader::IndexReader(File file)
    : file_(std::move(file)), heading_(ReadIndexHeading(file_)) {
  const std::int64_t table_bytes =
      heading_.chunks * heading_.words_of_table_row() * 8;
  table_ = file_.Read(heading_.bytes, table_bytes);
  RequireIntact(file_, std::ssize(table_) == table_bytes, "it is cut short");
  RequireChecksum(file_, AsWords(table_), heading_.table_checksum, "its table");

  const std::int64_t point_words = heading_.words_of_point();
  ChunkStart next{heading_.bytes + table_bytes, 0, 2 * heading_.chunks - 1};
  for (std::int64_t chunk = 0; chunk < heading_.chunks; ++chunk) {
    starts_.push_back(next);
    const ChunkRow& row = RowOf(chunk);
    CheckRow(row);
    next.byte += (row.leaves + row.points * point_words) * 8;
    next.position += row.points;
    next.node += 2 * (row.leaves - 1);
    RequireIntact(file_, next.byte <= file_.size(), "it is cut short");
  }
  starts_.push_back(next);
  RequireIntact(file_, next.position == heading_.points, kSenselessTable);
  RequireIntact(file_, next.byte == file_.size(), "it is too long");
}

const ChunkRow& IndexReader::RowOf(std::int64_t chunk) const {
  return *reinterpret_cast<const ChunkRow*>(
      &AsWords(table_)[chunk * heading_.words_of_table_row()]);
}

void IndexReader::CheckRow(const ChunkRow& row) const {
  const Geometry& geometry = heading_.geometry;
  bool is_sound = row.leaves >= 1 && row.points >= row.leaves &&
                  row.points <= Word{1} << 30 && row.lowest_id >= 0 &&
                  row.lowest_id < heading_.points;
  for (std::size_t axis = 0; std::cmp_less(axis, geometry.dimensions); ++axis) {
    const double low = row.box()[2 * axis];
    const double high = row.box()[2 * axis + 1];
    const bool wraps =
        !geometry.periods.empty() && geometry.periods[axis] < kInfinity;
    is_sound = is_sound && low <= high &&
               (wraps ? low >= 0 && high < geometry.periods[axis]
                      : low >= -kMaxCoordinate && high <= kMaxCoordinate);
  }
  RequireIntact(file_, is_sound, kSenselessTable);
}

std::vector<int> IndexReader::MakeTop(std::byte* nodes) {
  const int dimensions = heading_.geometry.dimensions;
  std::vector<int> chunk_of_node(2 * heading_.chunks - 1, -1);
  const auto make_root = [&](Node& node, std::int64_t chunk, int level) {
    const ChunkRow& row = RowOf(chunk);
    ChunkStart& start = starts_[chunk];
    start.root = static_cast<int>(
        (reinterpret_cast<std::byte*>(&node) - nodes) / NodeBytes(dimensions));
    start.level = level;
    chunk_of_node[start.root] = static_cast<int>(chunk);
    node = {.first = start.position,
            .size = row.points,
            .lowest_id = row.lowest_id,
            .child = row.leaves > 1 ? static_cast<int>(start.node) : 0};
    std::copy_n(row.box(), 2 * dimensions, node.box());
    MeasureNode(node, dimensions);
  };
  PartJoiner joiner{file_,
                    dimensions,
                    nodes,
                    std::int64_t{1},
                    [&](std::int64_t chunk) { return RowOf(chunk).depth; },
                    make_root};
  joiner.Join(joiner.NodeAt(0), 0, heading_.chunks, 0);
  return chunk_of_node;
}

// `words` has a chunk of so many points, and the leaf's begin at `begin`.
void IndexReader::MeasureLeaf(std::span<const Word> words, std::int64_t points,
                              std::int64_t begin, Node& leaf) const {
  const int dimensions = heading_.geometry.dimensions;
  double* box = leaf.box();
  for (int axis = 0; axis < dimensions; ++axis) {
    // Flipping the bits of negative numbers orders all as integers, so the loop
    // vectorizes, and a NaN comes out at one end.
    const auto flipped = [](Word bits) {
      return bits ^
             static_cast<Word>(static_cast<std::uint64_t>(bits >> 63) >> 1);
    };
    Word low = flipped(words[axis * points + begin]);
    Word high = low;
    for (const Word bits : words.subspan(axis * points + begin, leaf.size)) {
      low = std::min(low, flipped(bits));
      high = std::max(high, flipped(bits));
    }
    box[0] = std::bit_cast<double>(flipped(low));
    box[1] = std::bit_cast<double>(flipped(high));
    RequireIntact(file_, box[0] <= box[1], kSenselessChunk);
    box += 2;
  }
  const auto [lowest, highest] = std::ranges::minmax(
      words.subspan(dimensions * points + begin, leaf.size));
  RequireIntact(file_, highest < heading_.points, kSenselessChunk);
  leaf.lowest_id = lowest;
  MeasureNode(leaf, dimensions);
}

std::uint64_t IndexReader::ReadChunk(int chunk, std::span<Word* const> arrays,
                                     std::int64_t at, std::byte* nodes) const {
  const ChunkRow& row = RowOf(chunk);
  const ChunkStart& start = starts_[chunk];
  const std::string bytes =
      file_.Read(start.byte, starts_[chunk + 1].byte - start.byte);
  RequireChecksum(file_, AsWords(bytes), row.checksum,
                  fmt::format("the part at byte {}", start.byte));
  const std::span leaves(reinterpret_cast<const LeafRecord*>(bytes.data()),
                         row.leaves);
  const auto words = AsWords(bytes).subspan(row.leaves);

  // Other threads may be reading the chunk's root, so it is made aside.
  const int dimensions = heading_.geometry.dimensions;
  const std::size_t node_bytes = NodeBytes(dimensions);
  std::vector<Word> aside((nodes != nullptr ? 1 : 2 * row.leaves) * node_bytes /
                          8);
  Node& root = *reinterpret_cast<Node*>(aside.data());
  std::int64_t done = 0;
  const auto make_leaf = [&](Node& node, std::int64_t leaf, int /*level*/) {
    const std::int64_t size = leaves[leaf].points;
    RequireIntact(
        file_, size >= 1 && size <= Min(heading_.leaf_size, row.points - done),
        kSenselessChunk);
    node = {.first = start.position + done, .size = size};
    MeasureLeaf(words, row.points, std::exchange(done, done + size), node);
  };
  PartJoiner joiner{
      file_,
      dimensions,
      nodes != nullptr ? nodes : reinterpret_cast<std::byte*>(aside.data()),
      nodes != nullptr ? start.node : 1,
      [&](std::int64_t leaf) { return leaves[leaf].depth; },
      make_leaf};
  joiner.Join(root, 0, row.leaves, start.level);
  RequireIntact(
      file_,
      done == row.points && root.lowest_id == row.lowest_id &&
          std::equal(root.box(), root.box() + std::ptrdiff_t{2} * dimensions,
                     row.box()),
      kSenselessChunk);
  if (nodes != nullptr) joiner.NodeAt(start.root).axis = root.axis;

  for (std::size_t word = 0; word < arrays.size(); ++word)
    std::memcpy(arrays[word] + at, &words[word * row.points], row.points * 8);
  std::uint64_t sum = 0;
  for (const Word id : words.subspan(dimensions * row.points, row.points))
    sum += SplitMix(0, id);
  return sum;
}

std::uint64_t IndexReader::SumForIds(std::int64_t begin, std::int64_t end) {
  std::uint64_t sum = 0;
  for (std::int64_t id = begin; id < end; ++id) sum += SplitMix(0, id);
  return sum;
}

}  // namespace copse::internal
