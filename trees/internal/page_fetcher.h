#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "copse/comm/internal/rpc.h"
#include "copse/trees/internal/page_cache.h"

namespace copse::internal {

// For one pass: serves this rank's pages, and brings others' into the cache.
class PageFetcher {
 public:
  // Requests that one thread gathers, to go out as one message an owner.
  class Batch {
   private:
    friend class PageFetcher;
    struct Wanted {
      Bytes request;
      std::vector<PageCache::Claim> claims;
    };
    std::map<int, Wanted> by_owner_;
  };

  // Before the session opens. The budget is raised to a few pages a thread.
  PageFetcher(RpcSession& session, const PagedTree& paged,
              std::int64_t budget_bytes);

  // A hold on the page, which is ready now or some time after the batch is
  // sent. Null if the cache has no room, unless `urgent`. Thread-safe.
  std::shared_ptr<const PageCache::Page> Request(PageId id, bool urgent,
                                                 Batch& batch);
  void Send(Batch& batch);

  std::int64_t bytes_fetched() const { return bytes_fetched_; }

 private:
  RpcSession& session_;
  const PagedTree& paged_;
  PageCache& cache_;
  int procedure_;
  std::atomic<std::int64_t> bytes_fetched_ = 0;
};

}  // namespace copse::internal
