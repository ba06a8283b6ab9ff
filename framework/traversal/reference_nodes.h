#pragma once

#include <cstdint>

#include "copse/framework/contract/traits.h"
#include "copse/trees/internal/unread_chunks.h"

namespace copse::internal {

// The piece of the reference tree that a traversal is in: this rank's own tree,
// or a page of another rank's. `Side` is that of the rule's references.
template <class Side>
class ReferenceNodes {
 public:
  ReferenceNodes() = default;
  explicit ReferenceNodes(const Subtree& tree) : tree_(tree) {}

  const Subtree& tree() const { return tree_; }

  const Node& operator[](int index) const {
    if constexpr (Side::kDimensions == kAnyDimensions) {
      return tree_.node(index);
    } else {
      return *reinterpret_cast<const Node*>(
          tree_.nodes + index * NodeBytes(Side::kDimensions));
    }
  }

  // It comes before any use of the node's children or points.
  void Open(int index) const {
    if (tree_.unread != nullptr) [[unlikely]] {
      OpenUnread(index);
    }
  }

  // For a leaf it fetches the root in vain, which costs less than a branch.
  void PrefetchChildren(const Node& node) const {
    const auto* const first =
        reinterpret_cast<const std::byte*>(&(*this)[node.child]);
    for (int line = 0; line < 3; ++line) __builtin_prefetch(first + 64 * line);
  }

  const void* StatOf(int index) const {
    return StatLayout<typename Side::Stat>::Of(tree_, index);
  }

  NodeView<Side> View(const typename Side::Space& space, int index) const {
    return {space, (*this)[index], StatOf(index)};
  }

  // Whether the node's whole subtree is here. Its positions must lie in this
  // piece, and its second child must not be the stub of a rank that has no
  // points.
  bool ContainsSubtree(const Node& node) const {
    return node.first >= tree_.first &&
           node.first + node.size <=
               tree_.first + tree_.axis_stride - kPointPadding &&
           (node.is_leaf() || (*this)[node.child + 1].size > 0);
  }

 private:
  [[gnu::noinline, gnu::cold]] void OpenUnread(int index) const {
    tree_.unread->Open(index);
  }

  Subtree tree_;
};

}  // namespace copse::internal
