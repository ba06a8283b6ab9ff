#pragma once

#include <atomic>
#include <functional>
#include <vector>

#include "copse/base/internal/sharded.h"
#include "copse/comm/context.h"

namespace copse::internal {

// The parts of a saved tree that are read when they are first needed. A chunk
// is a small subtree with its points. The tree has room for all of them, and
// has their roots and the nodes above from the start. Thread-safe.
//
// The methods throw what reading a chunk does, and may be called again.
class UnreadChunks {
 public:
  struct Source {
    std::function<void(int chunk)> read;
    std::function<void()> before_all;
    std::function<void()> after_all;
  };

  // For each node that is there, `chunk_of_node` gives the chunk whose root it
  // is, or -1.
  UnreadChunks(std::vector<int> chunk_of_node, int chunks, Source source);

  // Makes sure of the node's children, or of its points if it is a leaf.
  void Open(int node) const {
    if (node < std::ssize(chunk_of_node_) && chunk_of_node_[node] >= 0)
      Read(chunk_of_node_[node]);
  }
  void ReadAll(const Context& context) const;

  int chunks_read() const;

 private:
  struct Nothing {};

  void Read(int chunk) const;

  std::vector<int> chunk_of_node_;
  Source source_;
  mutable std::vector<std::atomic<bool>> is_read_;
  mutable std::atomic<bool> has_all_ = false;
  mutable Sharded<Nothing> locks_;
};

}  // namespace copse::internal
