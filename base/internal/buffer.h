#pragma once

#include <cstddef>
#include <new>
#include <utility>
#include <vector>

namespace copse::internal {

inline constexpr std::size_t kCacheLine = 64;

// Blocks are aligned to a cache line. Large ones come straight from the system,
// on huge pages, and all but a few go back to it when they are freed.
void* AllocateBlock(std::size_t bytes);
void FreeBlock(void* block, std::size_t bytes);

// Asks for huge pages under memory that has not been touched yet, or else for
// small ones, which suit memory of which little will be.
void AdviseHugePages(void* data, std::size_t bytes, bool are_wanted = true);

template <class T>
struct BlockAllocator {
  using value_type = T;

  BlockAllocator() = default;
  template <class U>
  explicit BlockAllocator(const BlockAllocator<U>& /*other*/) {}

  T* allocate(std::size_t count) {
    return static_cast<T*>(AllocateBlock(count * sizeof(T)));
  }
  void deallocate(T* data, std::size_t count) {
    FreeBlock(data, count * sizeof(T));
  }
  template <class U>
  void construct(U* at) {
    ::new (static_cast<void*>(at)) U;
  }
  bool operator==(const BlockAllocator&) const = default;
};

// A vector for bulk data. Growing it leaves the new elements uninitialised, so
// that the thread that fills them is the first to touch them.
template <class T>
using Buffer = std::vector<T, BlockAllocator<T>>;

}  // namespace copse::internal
