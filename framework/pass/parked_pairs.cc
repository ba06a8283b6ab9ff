#include "copse/framework/pass/parked_pairs.h"

namespace copse::internal {

void ParkedPairs::Park(int query, double priority, const Node& node,
                       const void* stat) {
  Stub* stub = nullptr;
  if (node.is_stub()) {
    const PageId page{node.owner, node.child};
    stub = &stubs_[page];
    if (stub->record.empty()) {
      stub->page = page;
      AppendArray(stub->record, reinterpret_cast<const std::byte*>(&node),
                  node_bytes_);
      AppendArray(stub->stat, static_cast<const std::byte*>(stat), stat_bytes_);
    }
  }
  pairs_.push({priority, stub, query});
}

}  // namespace copse::internal
