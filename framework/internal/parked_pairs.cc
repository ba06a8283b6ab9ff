#include "copse/framework/internal/parked_pairs.h"

namespace copse::internal {

void ParkedPairs::Park(int query, double distance, const Node& node,
                       const void* stat) {
  Link* link = nullptr;
  if (node.is_link()) {
    const PageId page{node.owner, node.child};
    link = &links_[page];
    if (link->record.empty()) {
      link->page = page;
      AppendArray(link->record, reinterpret_cast<const std::byte*>(&node),
                  node_bytes_);
      AppendArray(link->stat, static_cast<const std::byte*>(stat), stat_bytes_);
    }
  }
  pairs_.push({distance, link, query});
}

}  // namespace copse::internal
