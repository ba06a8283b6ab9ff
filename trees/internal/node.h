#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace copse::internal {

// The head of a node's record. Its box follows it: low and high for each axis.
//
// A position is a point's place in tree order, counted over all ranks.
struct Node {
  static constexpr bool kIsPoint = false;
  static constexpr std::int32_t kHere = -1;

  std::int64_t first = 0;  // The position of its first point.
  std::int64_t size = 0;
  std::int64_t lowest_id = 0;
  float diameter = 0;     // The largest float stands for any longer one.
  std::int32_t axis = 0;  // Along which its children lie.
  // The index of its first child, which the second follows, or 0 for a leaf. In
  // a stub, it is the handle by which the owner knows the node.
  std::int32_t child = 0;
  // A stub stands for a node on another page. It has the node's box and size,
  // and this is the rank from which the page can be fetched.
  std::int32_t owner = kHere;

  bool is_stub() const { return owner != kHere; }
  bool is_leaf() const { return child == 0 && !is_stub(); }

  const double* box() const {
    return reinterpret_cast<const double*>(this + 1);
  }
  double* box() { return reinterpret_cast<double*>(this + 1); }
  double low(std::ptrdiff_t along) const { return box()[2 * along]; }
  double high(std::ptrdiff_t along) const { return box()[2 * along + 1]; }
  double middle(int along) const { return (low(along) + high(along)) / 2; }
};

constexpr std::size_t NodeBytes(int dimensions) {
  return sizeof(Node) + 2 * sizeof(double) * dimensions;
}

// Sets the diameter from the box, and the axis to its longest.
void MeasureNode(Node& node, int dimensions);

// Sets the box, the lowest id and what `MeasureNode` does from the children.
void EncloseChildren(Node& node, const Node& left, const Node& right,
                     int dimensions);

inline constexpr int kMaxRuleColumns = 16;

class UnreadChunks;

// A piece of tree as a traversal sees it: a rank's own tree, or a page. Node 0
// is its root, and a parent comes before its children. Arrays of points can be
// read for `kPointPadding` values past their end.
struct Subtree {
  const Node& node(std::size_t index) const {
    return *reinterpret_cast<const Node*>(nodes + index * node_bytes);
  }

  const std::byte* nodes = nullptr;
  std::size_t node_bytes = 0;
  const std::byte* stats = nullptr;  // One for each node, of the rule's type.
  std::size_t stat_bytes = 0;

  std::int64_t first = 0;  // The position of point 0.
  const double* coordinates = nullptr;
  std::int64_t axis_stride = 0;
  const std::int64_t* ids = nullptr;
  std::array<const std::byte*, kMaxRuleColumns> columns{};
  std::int64_t column_stride = 0;  // Between the components of an array.
  // If set, a node must be opened before anything below it is read.
  const UnreadChunks* unread = nullptr;
};

inline constexpr int kPointPadding = 8;

// Coordinates, ids, columns and results are all made of such values.
inline constexpr std::size_t kWordBytes = 8;

}  // namespace copse::internal
