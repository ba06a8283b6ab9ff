#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "copse/base/internal/sharded.h"
#include "copse/trees/internal/page.h"

namespace copse::internal {

// Other ranks' pages, shared by this rank's threads and kept from pass to pass.
// It sends nothing itself: see `PageFetcher`. Thread-safe.
//
// A page stays while anyone holds it. Others are evicted to keep within the
// budget: each shard in turn gives up the one that it has used least recently.
// A hit locks only the page's shard.
class PageCache {
 public:
  class Page {
   public:
    bool ready() const { return ready_.load(std::memory_order_acquire); }
    const Subtree& view() const { return view_; }  // Once it is ready.

   private:
    friend class PageCache;

    std::pair<std::uint64_t, PageId> key_;
    std::map<std::uint64_t, Bytes> parts_;  // By epoch.
    std::int64_t bytes_ = 0;
    std::uint64_t pass_ = 0;  // The last that asked for it.
    Subtree view_;
    std::atomic<bool> ready_ = false;
  };

  struct Claim {
    std::shared_ptr<Page> page;        // Null if there is no room.
    std::uint32_t parts_to_fetch = 0;  // The claimant fetches these and fills.
  };

  // No page may be held, or on its way, at the start of a pass.
  void StartPass(std::int64_t budget_bytes);

  // Finds a page, or reserves room for it. An `urgent` claim is granted even
  // over the budget, so that every grain can always go on.
  Claim ClaimPage(const PagedTree& paged, PageId id, bool urgent);

  // Takes the parts that were claimed from `bytes`, and moves `at` past them.
  void Fill(const PagedTree& paged, const Claim& claim, const Bytes& bytes,
            std::size_t& at);

  void ForgetTree(std::uint64_t epoch);

  std::int64_t bytes() const { return bytes_; }
  std::int64_t evictions() const { return evictions_; }

 private:
  using Key = std::pair<std::uint64_t, PageId>;
  using Pages = std::list<std::shared_ptr<Page>>;
  struct Shard {
    Pages by_last_use;
    std::map<Key, Pages::iterator> by_key;
  };

  // With `only_if_free`, it gives nothing where it would have to reserve room.
  Claim ClaimIn(Shard& shard, const PagedTree& paged, const Key& key,
                bool only_if_free);
  bool MakeRoom(std::int64_t bytes);
  Pages::iterator Erase(Shard& shard, Pages::iterator page);
  void Finish(const PagedTree& paged, Page& page);

  Sharded<Shard> shards_;
  std::int64_t budget_ = 0;
  std::uint64_t pass_ = 0;
  std::atomic<std::int64_t> bytes_ = 0;
  std::atomic<std::int64_t> evictions_ = 0;
  std::atomic<std::uint64_t> next_to_evict_ = 0;  // A shard.
};

}  // namespace copse::internal
