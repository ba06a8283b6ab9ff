#include "copse/trees/internal/page_cache.h"

#include <algorithm>

#include "copse/base/internal/hash.h"

namespace copse::internal {

void PageCache::StartPass(std::int64_t budget_bytes) {
  ++pass_;
  budget_ = budget_bytes;
  MakeRoom(0);
}

PageCache::Claim PageCache::ClaimPage(const PagedTree& paged, PageId id,
                                      bool urgent) {
  const auto claim = [&](bool only_if_free) {
    return shards_.With(SplitMix(id.owner, id.handle), [&](Shard& shard) {
      return ClaimIn(shard, paged, {paged.tree().epoch, id}, only_if_free);
    });
  };
  Claim hit = claim(true);
  if (hit.page || (!MakeRoom(paged.page_bytes()) && !urgent)) return hit;
  return claim(false);
}

PageCache::Claim PageCache::ClaimIn(Shard& shard, const PagedTree& paged,
                                    const Key& key, bool only_if_free) {
  Pages& pages = shard.by_last_use;
  Claim claim;
  if (const auto found = shard.by_key.find(key); found != shard.by_key.end()) {
    pages.splice(pages.end(), pages, found->second);
    claim.page = *found->second;
    if (claim.page->pass_ == pass_) return claim;
  }

  const std::vector<std::uint64_t>& epochs = paged.epochs();
  for (std::size_t part = 0; part < epochs.size(); ++part) {
    if (!claim.page || !claim.page->parts_.contains(epochs[part])) {
      claim.parts_to_fetch |= 1U << part;
    }
  }
  const std::int64_t reserved =
      claim.parts_to_fetch == 0 ? 0 : paged.page_bytes();
  if (reserved > 0 && only_if_free) return {};
  if (!claim.page) {
    claim.page = std::make_shared<Page>();
    claim.page->key_ = key;
    shard.by_key[key] = pages.insert(pages.end(), claim.page);
  }
  claim.page->pass_ = pass_;
  claim.page->ready_ = false;
  claim.page->bytes_ += reserved;
  bytes_ += reserved;
  if (claim.parts_to_fetch == 0) Finish(paged, *claim.page);
  return claim;
}

void PageCache::Fill(const PagedTree& paged, const Claim& claim,
                     const Bytes& bytes, std::size_t& at) {
  // Until it is ready, the page's parts are the claimant's alone.
  for (std::size_t part = 0; part < paged.epochs().size(); ++part) {
    if ((claim.parts_to_fetch >> part & 1) == 0) continue;
    claim.page->parts_[paged.epochs()[part]] = PackArray(ReadPart(bytes, at));
  }
  Finish(paged, *claim.page);
}

void PageCache::ForgetTree(std::uint64_t epoch) {
  if (bytes_ == 0) return;
  shards_.ForEach([&](Shard& shard) {
    Pages& pages = shard.by_last_use;
    for (auto page = pages.begin(); page != pages.end();)
      page =
          (*page)->key_.first == epoch ? Erase(shard, page) : std::next(page);
  });
}

bool PageCache::MakeRoom(std::int64_t bytes) {
  const auto evict_one = [&](Shard& shard) {
    const auto unheld =
        std::ranges::find_if(shard.by_last_use, [&](const auto& page) {
          return page.use_count() == 1 &&
                 (page->ready() || page->pass_ != pass_);
        });
    if (unheld == shard.by_last_use.end()) return false;
    Erase(shard, unheld);
    ++evictions_;
    return true;
  };
  for (int in_vain = 0; bytes_ + bytes > budget_;) {
    in_vain = shards_.With(next_to_evict_++, evict_one) ? 0 : in_vain + 1;
    if (in_vain == Sharded<Shard>::kShards) return false;
  }
  return true;
}

PageCache::Pages::iterator PageCache::Erase(Shard& shard,
                                            Pages::iterator page) {
  bytes_ -= (*page)->bytes_;
  shard.by_key.erase((*page)->key_);
  return shard.by_last_use.erase(page);
}

void PageCache::Finish(const PagedTree& paged, Page& page) {
  std::erase_if(page.parts_, [&](const auto& part) {
    return std::ranges::count(paged.epochs(), part.first) == 0;
  });
  bytes_ -= std::exchange(page.bytes_, 0);
  std::vector<const std::byte*> parts;
  for (const std::uint64_t epoch : paged.epochs()) {
    const Bytes& part = page.parts_.at(epoch);
    parts.push_back(part.data());
    page.bytes_ += std::ssize(part);
  }
  bytes_ += page.bytes_;
  page.view_ = paged.ViewPage(parts);
  page.ready_.store(true, std::memory_order_release);
}

}  // namespace copse::internal
