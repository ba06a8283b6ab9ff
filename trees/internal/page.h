#pragma once

#include <compare>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "copse/base/internal/bytes.h"
#include "copse/trees/internal/tree_data.h"
#include "copse/trees/kd_tree.h"

namespace copse::internal {

// Names the page below a stub.
struct PageId {
  std::int32_t owner = 0;
  std::int32_t handle = 0;  // The owner's name for the node: see NodeOfHandle.
  auto operator<=>(const PageId&) const = default;
};

// Names one state of a tree's geometry, of a column or of statistics. Every
// rank of the context draws them in the same order.
std::uint64_t NextEpoch(const Context& context);

// A tree as one pass reads it: with some of its columns, and statistics.
//
// A page is a pointer-free copy of the tree below one node: either a small
// subtree with its points, or some levels of nodes that end in stubs. It comes
// in parts: the geometry, each column, and last the statistics.
class PagedTree {
 public:
  // Collective. Throws InputError if the tree lacks a column.
  PagedTree(const KdTree& source, std::span<const ColumnName> columns,
            std::size_t stat_bytes);

  // A helper's, from what `Describe` wrote after the skeleton.
  PagedTree(const TreeData& tree, Reader& description);
  void Describe(Bytes& out) const;

  const TreeData& tree() const { return tree_; }
  const Subtree& local() const { return local_; }

  std::size_t stat_bytes() const { return stat_bytes_; }
  std::byte* stat(int node) { return stats_.data() + node * stat_bytes_; }

  // One for each part of a page.
  const std::vector<std::uint64_t>& epochs() const { return epochs_; }
  std::uint32_t all_parts() const { return (1U << epochs_.size()) - 1; }

  // About the size of the largest page, with all its parts.
  std::int64_t page_bytes() const;
  // A subtree of more points has none in its page.
  std::int64_t page_points() const { return page_points_; }
  // The most that such a page has.
  std::int64_t page_nodes() const { return page_nodes_; }

  // Appends those parts, chosen by bit, of the page at `node`, each with its
  // length. With `whole`, the page has all of an own node's subtree.
  void WritePage(int node, bool whole, std::uint32_t parts, Bytes& out) const;

  // The view of a page, given where each of its parts starts.
  Subtree ViewPage(std::span<const std::byte* const> parts) const;

  // The view of a page of which all parts were written to `bytes`.
  Subtree ViewPage(const Bytes& bytes) const;

 private:
  struct Outline;

  Outline OutlinePage(int root, bool whole) const;
  void WriteGeometry(const Outline& outline, Bytes& out) const;

  const TreeData& tree_;
  std::size_t stat_bytes_;
  std::vector<int> column_widths_;
  Bytes stats_;
  Subtree local_;
  std::vector<std::uint64_t> epochs_;
  std::int64_t page_points_;
  std::int64_t page_nodes_;
};

// The part that `WritePage` put at `at` in `bytes`. Moves `at` past it.
std::span<const std::byte> ReadPart(const Bytes& bytes, std::size_t& at);

}  // namespace copse::internal
