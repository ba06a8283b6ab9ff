#include <fmt/format.h>

#include <atomic>
#include <optional>

#include "copse/comm/collectives.h"
#include "copse/comm/threads.h"
#include "copse/io/internal/index_reader.h"
#include "copse/io/internal/shared_file.h"
#include "copse/io/saved_tree.h"
#include "copse/trees/internal/assemble.h"
#include "copse/trees/internal/page.h"
#include "copse/trees/internal/skeleton.h"

namespace copse::internal {
namespace {

// Collective. `sum` is what ReadChunk gave on this rank.
void RequireEachIdOnce(const Context& context, const IndexReader& reader,
                       std::uint64_t sum) {
  const EvenShares ids{reader.heading().points, context.size()};
  const std::int64_t first = ids.Start(context.rank());
  for (const std::uint64_t part :
       MapRanges(context, ids.Start(context.rank() + 1) - first, 1 << 20,
                 [&](std::int64_t begin, std::int64_t end) {
                   return IndexReader::SumForIds(first + begin, first + end);
                 })) {
    sum -= part;
  }
  RequireIntact(reader.file(), AllReduce(context, sum) == 0,
                "some of its ids repeat");
}

// Gives a single rank's tree room for everything, and fills it on demand. The
// system gives memory only to the pages that are touched.
class ChunkSource {
 public:
  ChunkSource(IndexReader reader, TreeData& tree)
      : reader_(std::move(reader)), tree_(tree) {
    const IndexHeading& heading = reader_.heading();
    CheckPointsOfRank(0, heading.points);
    tree.owned_offsets = tree.given_offsets;
    tree.findings->smallest_coordinate = heading.smallest_coordinate > 0
                                             ? heading.smallest_coordinate
                                             : kInfinity;
    LayOutSkeleton(tree);
    tree.nodes.clear();
    Allocate(tree.nodes,
             reader_.FirstNode(chunks()) * NodeBytes(tree.dimensions()));
    chunk_of_node_ = reader_.MakeTop(tree.nodes.data());
    AddArrays(tree.coordinates, tree.dimensions());
    AddArrays(tree.ids, 1);
    for (const auto& [name, is_integer, width] : heading.columns) {
      const auto column = std::make_shared<ColumnData>(ColumnData{
          {}, is_integer, width, width == 0 ? 0 : NextEpoch(tree.context)});
      AddArrays(column->values, width);
      columns_[name] = column;
    }
  }

  int chunks() const { return static_cast<int>(reader_.heading().chunks); }
  const std::vector<int>& chunk_of_node() const { return chunk_of_node_; }
  const KdTree::ColumnMap& columns() const { return columns_; }

  void Read(int chunk) {
    id_sum_ += reader_.ReadChunk(chunk, arrays_, reader_.FirstPosition(chunk),
                                 tree_.nodes.data());
  }

  void BeforeAll() const {
    double bytes = 0;
    for (const auto block : blocks_) {
      bytes += static_cast<double>(block.size());
      AdviseHugePages(block.data(), block.size());
    }
    RequireMemory(tree_.context, bytes, "the saved tree");
  }

  void AfterAll() const { RequireEachIdOnce(tree_.context, reader_, id_sum_); }

 private:
  template <class T>
  void Allocate(Buffer<T>& buffer, std::size_t bytes) {
    buffer.resize(bytes / sizeof(T));
    AdviseHugePages(buffer.data(), bytes, /*are_wanted=*/false);
    blocks_.push_back(std::as_writable_bytes(std::span(buffer)));
  }

  void AddArrays(auto& buffer, int count) {
    const std::int64_t stride = tree_.axis_stride();
    Allocate(buffer, count * stride * kWordBytes);
    for (int i = 0; i < count; ++i) {
      arrays_.push_back(reinterpret_cast<Word*>(buffer.data()) + i * stride);
      std::fill_n(arrays_.back() + tree_.own().size, kPointPadding, 0);
    }
  }

  IndexReader reader_;
  TreeData& tree_;  // Which owns this.
  KdTree::ColumnMap columns_;
  std::vector<int> chunk_of_node_;
  std::vector<std::span<std::byte>> blocks_;
  std::vector<Word*> arrays_;
  std::atomic<std::uint64_t> id_sum_ = 0;
};

KdTree OpenOnOneRank(IndexReader reader,
                     const std::shared_ptr<TreeData>& tree) {
  std::shared_ptr<ChunkSource> source;
  Together(tree->context, [&] {
    source = std::make_shared<ChunkSource>(std::move(reader), *tree);
  });
  tree->unread = std::make_shared<UnreadChunks>(
      source->chunk_of_node(), source->chunks(),
      UnreadChunks::Source{[=](int chunk) { source->Read(chunk); },
                           [=] { source->BeforeAll(); },
                           [=] { source->AfterAll(); }});
  return KdTree(tree, source->columns());
}

// Collective. `values` has a row for each of the `ids`.
template <class T>
void SetColumnByIds(KdTree& tree, const std::string& name,
                    std::span<const Word> ids, const auto& values) {
  Matrix<T> by_id;
  Matrix<Word> rows;
  Together(tree.context(), [&] {
    by_id.resize(tree.given_points(), values.cols());
    rows = values;
  });
  if (values.cols() > 0) {
    PlaceRowBytes(tree.context(),
                  {tree.data().givers(), ids,
                   static_cast<std::size_t>(values.cols() * kWordBytes)},
                  rows.data(), by_id.data());
  }
  tree.SetColumn(name, by_id);
}

// The saved tree's top was made for other ranks, so each rank reads a stretch
// of the chunks, and the tree is built again from those.
KdTree OpenOnSeveralRanks(const IndexReader& reader,
                          const std::shared_ptr<TreeData>& data) {
  const Context& context = data->context;
  const IndexHeading& heading = reader.heading();
  const EvenShares chunks{heading.chunks, context.size()};
  const auto begin = static_cast<int>(chunks.Start(context.rank()));
  const auto end = static_cast<int>(chunks.Start(context.rank() + 1));
  const std::int64_t first = reader.FirstPosition(begin);
  const std::int64_t count = reader.FirstPosition(end) - first;
  const std::int64_t words = heading.words_of_point();
  RequireMemory(context, static_cast<double>(count * words * kWordBytes),
                "the saved tree");
  Buffer<Word> read;
  std::atomic<std::uint64_t> id_sum = 0;
  Together(context, [&] {
    read.resize(count * words);
    std::vector<Word*> arrays(words);
    for (int word = 0; word < words; ++word)
      arrays[word] = read.data() + word * count;
    ForRanges(context, end - begin, 1, [&](std::int64_t i, auto /*next*/) {
      const auto chunk = static_cast<int>(begin + i);
      id_sum += reader.ReadChunk(chunk, arrays,
                                 reader.FirstPosition(chunk) - first, nullptr);
    });
  });
  RequireEachIdOnce(context, reader, id_sum);

  const int dimensions = data->dimensions();
  const std::span<const Word> ids(read.data() + dimensions * count, count);
  BuildFromRows({.count = count,
                 .data = reinterpret_cast<const double*>(read.data()),
                 .row_stride = 1,
                 .axis_stride = count,
                 .ids = ids.data()},
                *data);
  KdTree tree(data);
  const Word* next = ids.data() + count;
  for (const auto& [name, is_integer, width] : heading.columns) {
    const auto values = Eigen::MatrixX<Word>::Map(next, count, width);
    is_integer ? SetColumnByIds<std::int64_t>(tree, name, ids, values)
               : SetColumnByIds<double>(tree, name, ids, values);
    next += values.size();
  }
  return tree;
}

}  // namespace
}  // namespace copse::internal

copse::KdTree copse::OpenTree(const Context& context,
                              const std::filesystem::path& path) {
  return internal::OpenIndex(context, path, /*keeps_file=*/true);
}

copse::KdTree copse::internal::OpenIndex(const Context& context,
                                         const std::filesystem::path& path,
                                         bool keeps_file) {
  const internal::BuildSpan span(context);
  std::optional<internal::IndexReader> opened;
  Together(context, [&] {
    internal::RefreshFoldersAbove(path);
    opened.emplace(internal::File(path));
  });
  internal::IndexReader& reader = opened.value();
  const internal::IndexHeading& heading = reader.heading();
  RequireSame(context, "OpenTree",
              fmt::format("a file with the checksum {:x}",
                          internal::ChecksumOf(internal::AsWords(
                              internal::EncodeHeading(heading)))));
  const auto data = internal::NewTreeData(context);
  data->geometry = heading.geometry;
  data->leaf_size = heading.leaf_size;
  data->shares = {heading.points, context.size()};
  for (int rank = 0; rank <= context.size(); ++rank)
    data->given_offsets.push_back(data->shares.Start(rank));
  KdTree tree = context.size() == 1 && heading.points > 0
                    ? internal::OpenOnOneRank(std::move(reader), data)
                    : internal::OpenOnSeveralRanks(reader, data);
  if (!keeps_file && data->unread) {
    data->unread->ReadAll(context);
    data->unread.reset();
  }
  span.Finish(*data);
  return tree;
}
