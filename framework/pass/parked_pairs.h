#pragma once

#include <cstddef>
#include <map>
#include <queue>
#include <tuple>
#include <vector>

#include "copse/trees/internal/page.h"

namespace copse::internal {

// A grain's pairs that wait for a page, most urgent first. They hold the page's
// id and a copy of its root's summary, but no page.
class ParkedPairs {
 public:
  struct Stub {
    const Node& node() const {
      return *reinterpret_cast<const Node*>(record.data());
    }

    PageId page;
    Bytes record;
    Bytes stat;
  };

  struct Pair {
    bool is_own_subtree() const { return stub == nullptr; }

    double priority;   // Lower values go first.
    const Stub* stub;  // Null for this rank's own subtree.
    int query;

    // The pairs of one page stay together. At equal priority the own subtree
    // comes after the pages, so that they travel while it is traversed.
    friend bool operator<(const Pair& a, const Pair& b) {
      const auto order = [](const Pair& pair) {
        return std::tuple(pair.priority, pair.is_own_subtree(),
                          pair.stub ? pair.stub->page : PageId(), pair.query);
      };
      return order(b) < order(a);
    }
  };

  ParkedPairs(std::size_t node_bytes, std::size_t stat_bytes)
      : node_bytes_(node_bytes), stat_bytes_(stat_bytes) {}

  void Park(int query, double priority, const Node& node, const void* stat);

  bool empty() const { return pairs_.empty(); }
  const Pair& top() const { return pairs_.top(); }
  void Pop() { pairs_.pop(); }

 private:
  std::size_t node_bytes_;
  std::size_t stat_bytes_;
  std::map<PageId, Stub> stubs_;
  std::priority_queue<Pair> pairs_;
};

}  // namespace copse::internal
