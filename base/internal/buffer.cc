#include "copse/base/internal/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <mutex>
#include <span>

namespace copse::internal {
namespace {

// The size of a huge page, which must also start at a multiple of it.
constexpr std::size_t kLargeBlock = std::size_t{2} << 20;

// A last huge page is taken whole if that adds under an eighth.
std::size_t MappedBytes(std::size_t bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t rest = -bytes % kLargeBlock;
  return bytes + (rest < bytes / 8 ? rest : -bytes % page);
}

constexpr std::align_val_t kAlignment{kCacheLine};

// A thread keeps the last few blocks that it freed, of the sizes that messages
// and grains have: they are still in its processor's cache, and malloc's next
// block seldom is. Sizes go up to a power of two.
class SpareBlocks {
 public:
  static bool Covers(std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
    bytes = 0;  // Kept blocks would hide overruns, and uses after freeing.
#endif
    return bytes > kSmallest / 2 && bytes <= kSmallest << (kSizes - 1);
  }

  void* Take(std::size_t bytes) {
    Shelf& shelf = ShelfFor(bytes);
    return shelf.count > 0 ? shelf.blocks[--shelf.count]
                           : ::operator new(std::bit_ceil(bytes), kAlignment);
  }

  void Give(void* block, std::size_t bytes) {
    thread_local const std::unique_ptr<SpareBlocks, Closer> at_exit(this);
    Shelf& shelf = ShelfFor(bytes);
    if (is_closed_ || shelf.count == shelf.blocks.size())
      return ::operator delete(block, kAlignment);
    shelf.blocks[shelf.count++] = block;
  }

 private:
  static constexpr std::size_t kSmallest = 128 << 10;
  static constexpr int kSizes = 3;

  struct Shelf {
    std::array<void*, 3> blocks;
    std::size_t count;
  };

  // Not a destructor, since static objects free their blocks later still.
  struct Closer {
    void operator()(SpareBlocks* spares) const {
      for (const Shelf& shelf : std::exchange(spares->shelves_, {})) {
        for (void* block : std::span(shelf.blocks).first(shelf.count))
          ::operator delete(block, kAlignment);
      }
      spares->is_closed_ = true;
    }
  };

  Shelf& ShelfFor(std::size_t bytes) {
    return shelves_[std::bit_width((bytes - 1) / kSmallest)];
  }

  std::array<Shelf, kSizes> shelves_{};
  bool is_closed_ = false;
};

thread_local SpareBlocks spare_blocks;

// The last few large blocks that were freed. An algorithm that works in rounds
// asks for the same sizes again, and the system would clear each page anew. A
// request for another size frees them, so they seldom add to the peak.
class SpareMappings {
 public:
  void* Take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    for (auto& mapping : kept_) {
      if (mapping.size() == bytes) return std::exchange(mapping, {}).data();
    }
    for (auto& mapping : kept_) Unmap(std::exchange(mapping, {}));
    return nullptr;
  }

  void Give(std::span<std::byte> mapping) {
    if (mapping.size() <= kLargest) {
      const std::lock_guard lock(mutex_);
      // An empty place is the least.
      std::swap(mapping,
                *std::ranges::min_element(kept_, {}, std::ranges::size));
    }
    Unmap(mapping);
  }

 private:
  static constexpr std::size_t kLargest = 16 << 20;

  static void Unmap(std::span<std::byte> mapping) {
    if (!mapping.empty()) munmap(mapping.data(), mapping.size());
  }

  std::mutex mutex_;
  std::array<std::span<std::byte>, 4> kept_{};
};

constinit SpareMappings spare_mappings;

// malloc keeps small blocks at hand for each thread, but not if it must align
// them. So such a block is aligned here, and the byte before it says by how
// much it was moved.
bool IsSmall(std::size_t bytes) {
#ifdef __SANITIZE_ADDRESS__
  bytes = kLargeBlock;  // The spare bytes would hide overruns.
#endif
  return bytes < 4096;
}

void* AllocateSmall(std::size_t bytes) {
  auto* block = static_cast<std::uint8_t*>(::operator new(bytes + kCacheLine));
  const std::size_t shift =
      kCacheLine - reinterpret_cast<std::uintptr_t>(block) % kCacheLine;
  block[shift - 1] = static_cast<std::uint8_t>(shift);
  return block + shift;
}

void FreeSmall(void* block) {
  auto* const bytes = static_cast<std::uint8_t*>(block);
  ::operator delete(bytes - bytes[-1]);
}

}  // namespace

void* AllocateBlock(std::size_t bytes) {
  if (IsSmall(bytes)) return AllocateSmall(bytes);
  if (SpareBlocks::Covers(bytes)) return spare_blocks.Take(bytes);
  if (bytes < kLargeBlock) return ::operator new(bytes, kAlignment);
  bytes = MappedBytes(bytes);
  if (void* spare = spare_mappings.Take(bytes)) return spare;
  void* mapped = mmap(nullptr, bytes + kLargeBlock, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const std::size_t skip =
      -reinterpret_cast<std::uintptr_t>(mapped) % kLargeBlock;
  char* const block = static_cast<char*>(mapped) + skip;
  if (skip > 0) munmap(mapped, skip);
  munmap(block + bytes, kLargeBlock - skip);
  AdviseHugePages(block, bytes);
  return block;
}

void FreeBlock(void* block, std::size_t bytes) {
  if (IsSmall(bytes)) {
    FreeSmall(block);
  } else if (SpareBlocks::Covers(bytes)) {
    spare_blocks.Give(block, bytes);
  } else if (bytes < kLargeBlock) {
    ::operator delete(block, kAlignment);
  } else {
    spare_mappings.Give({static_cast<std::byte*>(block), MappedBytes(bytes)});
  }
}

void AdviseHugePages(void* data, std::size_t bytes, bool are_wanted) {
  if (bytes < kLargeBlock) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t skip = -reinterpret_cast<std::uintptr_t>(data) % page;
  // Only advice: where it is refused, the memory works all the same.
  madvise(static_cast<char*>(data) + skip, bytes - skip,
          are_wanted ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

}  // namespace copse::internal
