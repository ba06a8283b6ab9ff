#include "copse/io/internal/index_writer.h"

#include <fmt/format.h>

#include <bit>
#include <cstring>
#include <optional>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/internal/index_format.h"
#include "copse/io/internal/shared_file.h"
#include "copse/io/saved_tree.h"
#include "copse/trees/internal/tree_data.h"

namespace copse::internal {
namespace {

// Calls visit(node, its level, the depth of the split before it) for the
// largest subtrees that are leaves, or have at most so many points, in order.
void ForEachSubtree(const TreeData& tree, int index, int level, int before,
                    std::int64_t most_points, const auto& visit) {
  const Node& node = tree.node(index);
  if (node.is_leaf() || node.size <= most_points)
    return visit(index, level, before);
  ForEachSubtree(tree, node.child, level + 1, before, most_points, visit);
  ForEachSubtree(tree, node.child + 1, level + 1, level, most_points, visit);
}

// One rank's chunks.
class ChunkWriter {
 public:
  ChunkWriter(const KdTree& source, const IndexHeading& heading)
      : tree_(source.data()), row_words_(heading.words_of_table_row()) {
    const auto add = [&](const void* first, int count) {
      for (int i = 0; i < count; ++i)
        arrays_.push_back(static_cast<const Word*>(first) +
                          i * tree_.axis_stride());
    };
    add(tree_.coordinates.data(), tree_.dimensions());
    add(tree_.ids.data(), 1);
    for (const auto& [name, column] : source.columns())
      add(column->values.data(), column->width);
    if (tree_.own().size == 0) return;

    const auto level = static_cast<int>(tree_.path.size()) - 1;
    // The split before this rank is that of the deepest node with a lower one.
    int before = 0;
    while (before < level &&
           tree_.skeleton[tree_.path[before + 1]].ranks.begin <
               tree_.context.rank()) {
      ++before;
    }
    ForEachSubtree(tree_, tree_.own_root(), level, before,
                   tree_.layout.saved_chunk_bytes / (8 * std::ssize(arrays_)),
                   [&](int node, int its_level, int depth) {
                     chunks_.push_back({node, its_level, depth});
                   });
    table_.resize(chunks() * row_words_);
    tree_.context.workers().ForEach(chunks(),
                                    [&](std::int64_t i) { Describe(i); });
    for (const Chunk& chunk : chunks_)
      starts_.push_back(starts_.back() + chunk.words);
  }

  std::int64_t chunks() const { return std::ssize(chunks_); }
  std::int64_t bytes() const { return starts_.back() * 8; }
  const std::vector<Word>& table() const { return table_; }

  // Each write waits for the disk, so it has many chunks.
  void Write(const File& file, std::int64_t offset) const {
    constexpr std::int64_t kChunksAtOnce = 64;
    tree_.context.workers().ForRanges(
        chunks(), kChunksAtOnce, [&](std::int64_t begin, std::int64_t end) {
          std::vector<Word> words;
          words.reserve(starts_[end] - starts_[begin]);
          for (std::int64_t i = begin; i < end; ++i) Pack(chunks_[i], words);
          file.Write(offset + starts_[begin] * 8, BytesOfWords(words));
        });
  }

  static std::string_view BytesOfWords(const std::vector<Word>& words) {
    return {reinterpret_cast<const char*>(words.data()), words.size() * 8};
  }

 private:
  struct Chunk {
    int node;
    int level;
    int depth_before;
    std::int64_t words = 0;
  };

  void Pack(const Chunk& chunk, std::vector<Word>& words) const {
    ForEachSubtree(
        tree_, chunk.node, chunk.level, chunk.depth_before, 0,
        [&](int leaf, int /*level*/, int depth) {
          words.push_back(std::bit_cast<Word>(LeafRecord{
              static_cast<std::int32_t>(tree_.node(leaf).size), depth}));
        });
    const Node& root = tree_.node(chunk.node);
    for (const Word* array : arrays_) {
      const Word* const first = array + (root.first - tree_.own().first);
      words.insert(words.end(), first, first + root.size);
    }
  }

  void Describe(std::int64_t number) {
    Chunk& chunk = chunks_[number];
    const Node& root = tree_.node(chunk.node);
    std::vector<Word> words;
    words.reserve(root.size * (arrays_.size() + 1));
    Pack(chunk, words);
    chunk.words = std::ssize(words);
    auto* const row = new (&table_[number * row_words_])
        ChunkRow{root.size, chunk.words - root.size * std::ssize(arrays_),
                 chunk.depth_before, root.lowest_id, ChecksumOf(words)};
    std::memcpy(static_cast<void*>(row + 1), root.box(),
                2 * sizeof(double) * tree_.dimensions());
  }

  const TreeData& tree_;
  const std::int64_t row_words_;
  std::vector<const Word*> arrays_;  // One for each word of a point.
  std::vector<Chunk> chunks_;
  std::vector<std::int64_t> starts_ = {0};  // In words.
  std::vector<Word> table_;
};

}  // namespace

StagedFile StageIndex(const Context& context,
                      const std::filesystem::path& path) {
  RequireSame(context, "SaveTree", path.string());
  Together(context, [&] {
    std::error_code unreadable;
    if (context.rank() > 0 || !std::filesystem::exists(path, unreadable))
      return;
    const File earlier(path);
    if (kIndexMagic.starts_with(earlier.Read(0, kIndexMagic.size()))) return;
    earlier.Refuse(
        "it is no index of Copse, so it is not replaced: choose another name, "
        "or delete it");
  });
  return {context, path};
}

void WriteIndex(const KdTree& tree, const std::string& note,
                const std::filesystem::path& path) {
  const Context& context = tree.context();
  RequireSame(context, "SaveTree", tree.Fingerprint());
  const TreeData& data = tree.data();
  if (data.given_offsets.back() != tree.size()) {
    throw InputError(
        "a tree from which points have been removed cannot be saved, since its "
        "ids have gaps: build one from the points that are left");
  }
  IndexHeading heading{.points = tree.size(),
                       .leaf_size = data.leaf_size,
                       .smallest_coordinate = tree.SmallestMagnitude(),
                       .geometry = data.geometry,
                       .note = note};
  for (const auto& [name, column] : tree.columns())
    heading.columns.push_back({name, column->is_integer, column->width});

  std::optional<ChunkWriter> made;
  Together(context, [&] { made.emplace(tree, heading); });
  const ChunkWriter& writer = made.value();
  const auto chunk_starts = ShareOffsets(context, writer.chunks());
  const auto byte_starts = ShareOffsets(context, writer.bytes());
  const std::int64_t row_words = heading.words_of_table_row();
  const std::int64_t first_word = chunk_starts[context.rank()] * row_words;
  heading.chunks = chunk_starts.back();
  heading.table_checksum =
      AllReduce(context, ChecksumOf(writer.table(), first_word));
  const std::string head = EncodeHeading(heading);
  const std::string_view table = ChunkWriter::BytesOfWords(writer.table());
  WriteShared(context, path, head, std::ssize(table) + writer.bytes(),
              [&](const File& file, std::int64_t /*offset*/) {
                file.Write(std::ssize(head) + first_word * 8, table);
                writer.Write(file, std::ssize(head) +
                                       heading.chunks * row_words * 8 +
                                       byte_starts[context.rank()]);
              });
}

}  // namespace copse::internal

void copse::SaveTree(const KdTree& tree, const std::filesystem::path& path) {
  const internal::Runtime::Call call(tree.context().runtime());
  internal::StagedFile file = internal::StageIndex(tree.context(), path);
  internal::WriteIndex(tree, "", file.staged());
  file.Commit();
}
