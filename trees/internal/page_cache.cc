#include "copse/trees/internal/page_cache.h"

#include <algorithm>

namespace copse::internal {

void PageCache::StartPass(std::int64_t budget_bytes) {
  const std::lock_guard lock(mutex_);
  ++pass_;
  budget_ = budget_bytes;
  MakeRoom(0);
}

PageCache::Claim PageCache::ClaimPage(const PagedTree& paged, PageId id,
                                      bool urgent) {
  const std::lock_guard lock(mutex_);
  const std::pair key(paged.tree().epoch, id);
  Claim claim;
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    by_last_use_.splice(by_last_use_.end(), by_last_use_, found->second);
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
  if (!MakeRoom(reserved) && !urgent) return {};
  if (!claim.page) {
    claim.page = std::make_shared<Page>();
    claim.page->key_ = key;
    by_key_[key] = by_last_use_.insert(by_last_use_.end(), claim.page);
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
  const std::lock_guard lock(mutex_);
  Finish(paged, *claim.page);
}

void PageCache::ForgetTree(std::uint64_t epoch) {
  const std::lock_guard lock(mutex_);
  for (auto page = by_last_use_.begin(); page != by_last_use_.end();) {
    page = (*page)->key_.first == epoch ? Erase(page) : std::next(page);
  }
}

std::int64_t PageCache::bytes() const {
  const std::lock_guard lock(mutex_);
  return bytes_;
}

std::int64_t PageCache::evictions() const {
  const std::lock_guard lock(mutex_);
  return evictions_;
}

bool PageCache::MakeRoom(std::int64_t bytes) {
  auto page = by_last_use_.begin();
  while (bytes_ + bytes > budget_ && page != by_last_use_.end()) {
    if (page->use_count() > 1) {
      ++page;
    } else {
      page = Erase(page);
      ++evictions_;
    }
  }
  return bytes_ + bytes <= budget_;
}

PageCache::Pages::iterator PageCache::Erase(Pages::iterator page) {
  bytes_ -= (*page)->bytes_;
  by_key_.erase((*page)->key_);
  return by_last_use_.erase(page);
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
