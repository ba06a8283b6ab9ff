#include "copse/trees/internal/page.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <numeric>

#include "copse/comm/collectives.h"

namespace copse::internal {
namespace {

struct EpochCounter {
  std::atomic<std::uint64_t> last = 0;
};

// After it come the nodes, each axis's coordinates, and the ids.
struct GeometryHeader {
  std::int64_t nodes;
  std::int64_t first;
  std::int64_t axis_stride;
};

// Parts start at multiples of this, which suits any statistic.
constexpr std::size_t kPartAlignment = kCacheLine;

std::size_t PaddingAfter(std::size_t bytes) { return -bytes % kPartAlignment; }

}  // namespace

std::uint64_t NextEpoch(const Context& context) {
  return ++context.Attached<EpochCounter>().last;
}

struct PagedTree::Outline {
  std::vector<int> nodes;     // Their indices in the tree.
  std::vector<int> children;  // Of each, its first child in the page, or 0.
  std::int64_t begin = 0;     // Among this rank's points.
  std::int64_t padded_points = 0;
};

PagedTree::PagedTree(const KdTree& source, std::span<const ColumnName> columns,
                     std::size_t stat_bytes)
    : tree_(stat_bytes > 0 ? source.data() : source.outline()),
      stat_bytes_(stat_bytes),
      local_{.nodes = tree_.nodes.data(),
             .node_bytes = NodeBytes(tree_.dimensions()),
             .stat_bytes = stat_bytes,
             .first = tree_.own().first,
             .coordinates = tree_.coordinates.data(),
             .axis_stride = tree_.axis_stride(),
             .ids = tree_.ids.data(),
             .column_stride = tree_.axis_stride(),
             .unread = tree_.unread.get()},
      epochs_{tree_.epoch} {
  for (const ColumnName& name : columns) {
    const ColumnData& column = source.column(name);
    local_.columns.at(epochs_.size() - 1) = column.values.data();
    column_widths_.push_back(column.width);
    epochs_.push_back(column.epoch);
  }
  if (stat_bytes > 0) {
    epochs_.push_back(NextEpoch(tree_.context));
    Together(tree_.context,
             [&] { stats_.resize(tree_.node_count() * stat_bytes); });
    local_.stats = stats_.data();
  }

  // From the geometry alone, so that all passes cut the same pages.
  const auto node_bytes = static_cast<std::int64_t>(local_.node_bytes);
  const auto point_bytes =
      static_cast<std::int64_t>(kWordBytes) * (tree_.dimensions() + 1) +
      2 * node_bytes / tree_.leaf_size;
  // A search in many dimensions reads most pages, and multiplies them whole.
  constexpr int kMostDimensionsOfSmallPage = 16;
  const std::int64_t bytes =
      tree_.layout.page_bytes *
      std::max(tree_.dimensions(), kMostDimensionsOfSmallPage) /
      kMostDimensionsOfSmallPage;
  page_points_ = std::max<std::int64_t>(tree_.leaf_size, bytes / point_bytes);
  page_nodes_ = std::max<std::int64_t>(3, bytes / node_bytes);
}

PagedTree::PagedTree(const TreeData& tree, Reader& description)
    : tree_(tree),
      stat_bytes_(description.Read<std::size_t>()),
      column_widths_(description.ReadSized<std::vector<int>>()),
      stats_(description.ReadSized<Bytes>()),
      local_{.nodes = tree.nodes.data(),
             .node_bytes = NodeBytes(tree.dimensions()),
             .stats = stats_.data(),
             .stat_bytes = stat_bytes_,
             .first = tree.own().first,
             .axis_stride = tree.axis_stride()},
      epochs_(description.ReadSized<std::vector<std::uint64_t>>()),
      page_points_(description.Read<std::int64_t>()),
      page_nodes_(description.Read<std::int64_t>()) {}

void PagedTree::Describe(Bytes& out) const {
  Append(out, stat_bytes_);
  AppendSized(out, column_widths_);
  AppendSized(out,
              std::span(stats_).first(tree_.skeleton.size() * stat_bytes_));
  AppendSized(out, epochs_);
  Append(out, page_points_);
  Append(out, page_nodes_);
}

std::int64_t PagedTree::page_bytes() const {
  const std::size_t per_node = local_.node_bytes + stat_bytes_;
  const std::size_t per_point =
      kWordBytes * std::reduce(column_widths_.begin(), column_widths_.end(),
                               tree_.dimensions() + 1);
  return static_cast<std::int64_t>(
      std::max(page_nodes_ * per_node,
               (page_points_ + kPointPadding) * per_point +
                   (2 * page_points_ / tree_.leaf_size + 1) * per_node));
}

PagedTree::Outline PagedTree::OutlinePage(int root, bool whole) const {
  const auto fits_a_page = [&](int node) {
    return tree_.Owns(node) && tree_.node(node).size <= page_points_;
  };
  whole = whole || fits_a_page(root);
  Outline outline{{root}, {}};
  for (std::size_t i = 0; i < outline.nodes.size(); ++i) {
    const Node& node = tree_.node(outline.nodes[i]);
    const bool opened =
        !node.is_leaf() && !node.is_stub() &&
        (whole || (!fits_a_page(outline.nodes[i]) &&
                   std::ssize(outline.nodes) + 2 <= page_nodes_));
    outline.children.push_back(opened ? static_cast<int>(outline.nodes.size())
                                      : 0);
    if (opened)
      outline.nodes.insert(outline.nodes.end(), {node.child, node.child + 1});
  }
  if (whole) {
    outline.begin = tree_.node(root).first - local_.first;
    outline.padded_points = tree_.node(root).size + kPointPadding;
  }
  return outline;
}

void PagedTree::WriteGeometry(const Outline& outline, Bytes& out) const {
  Append(out,
         GeometryHeader{std::ssize(outline.nodes), local_.first + outline.begin,
                        outline.padded_points});
  std::byte* record = Extend(out, outline.nodes.size() * local_.node_bytes);
  for (std::size_t i = 0; i < outline.nodes.size(); ++i) {
    std::memcpy(record, &tree_.node(outline.nodes[i]), local_.node_bytes);
    Node& node = *reinterpret_cast<Node*>(record);
    record += local_.node_bytes;
    if (node.is_stub()) continue;
    node.child = outline.children[i];
    if (node.child == 0 && outline.padded_points == 0) {
      node.owner = tree_.context.rank();
      node.child = outline.nodes[i];
    }
  }
  for (int axis = 0; axis < tree_.dimensions(); ++axis) {
    AppendArray(out,
                local_.coordinates + axis * local_.axis_stride + outline.begin,
                outline.padded_points);
  }
  AppendArray(out, local_.ids + outline.begin, outline.padded_points);
}

void PagedTree::WritePage(int node, bool whole, std::uint32_t parts,
                          Bytes& out) const {
  const Outline outline = OutlinePage(node, whole);
  for (std::size_t part = 0; part < epochs_.size(); ++part) {
    if ((parts >> part & 1) == 0) continue;
    const std::size_t length_at = out.size();
    Append(out, std::uint64_t{0});
    const std::size_t padding = PaddingAfter(out.size());
    std::fill_n(Extend(out, padding), padding, std::byte{0});
    const std::size_t start = out.size();
    if (part == 0) {
      WriteGeometry(outline, out);
    } else if (part <= column_widths_.size()) {
      for (int component = 0; component < column_widths_[part - 1];
           ++component) {
        const std::int64_t first =
            component * local_.axis_stride + outline.begin;
        AppendArray(out, local_.columns[part - 1] + first * kWordBytes,
                    outline.padded_points * kWordBytes);
      }
    } else {
      for (const int index : outline.nodes) {
        AppendArray(out, local_.stats + index * stat_bytes_, stat_bytes_);
      }
    }
    const std::uint64_t length = out.size() - start;
    std::memcpy(&out[length_at], &length, sizeof(length));
  }
}

std::span<const std::byte> ReadPart(const Bytes& bytes, std::size_t& at) {
  const auto length =
      Reader(std::span(bytes).subspan(at)).Read<std::uint64_t>();
  at += sizeof(length);
  at += PaddingAfter(at) + length;
  return std::span(bytes).subspan(at - length, length);
}

Subtree PagedTree::ViewPage(std::span<const std::byte* const> parts) const {
  GeometryHeader header{};
  std::memcpy(&header, parts[0], sizeof(header));
  Subtree page{.nodes = parts[0] + sizeof(header),
               .node_bytes = local_.node_bytes,
               .stats = stat_bytes_ > 0 ? parts.back() : nullptr,
               .stat_bytes = stat_bytes_,
               .first = header.first,
               .axis_stride = header.axis_stride,
               .column_stride = header.axis_stride};
  page.coordinates = reinterpret_cast<const double*>(
      page.nodes + header.nodes * page.node_bytes);
  page.ids = reinterpret_cast<const std::int64_t*>(
      page.coordinates + tree_.dimensions() * page.axis_stride);
  std::copy_n(parts.begin() + 1, column_widths_.size(), page.columns.begin());
  return page;
}

Subtree PagedTree::ViewPage(const Bytes& bytes) const {
  std::vector<const std::byte*> parts;
  for (std::size_t at = 0; parts.size() < epochs_.size();) {
    parts.push_back(ReadPart(bytes, at).data());
  }
  return ViewPage(parts);
}

}  // namespace copse::internal
