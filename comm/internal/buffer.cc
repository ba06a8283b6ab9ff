#include "copse/comm/internal/buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>

namespace copse::internal {
namespace {

constexpr std::size_t kLargeBlock = std::size_t{2} << 20;

}  // namespace

void* AllocateBlock(std::size_t bytes) {
  if (bytes < kLargeBlock) {
    return ::operator new(bytes, std::align_val_t(kCacheLine));
  }
  void* block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (block == MAP_FAILED) throw std::bad_alloc();
  AdviseHugePages(block, bytes);
  return block;
}

void FreeBlock(void* block, std::size_t bytes) {
  if (bytes < kLargeBlock) {
    ::operator delete(block, std::align_val_t(kCacheLine));
  } else {
    munmap(block, bytes);
  }
}

void AdviseHugePages(void* data, std::size_t bytes) {
  if (bytes < kLargeBlock) return;
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t skip = -reinterpret_cast<std::uintptr_t>(data) % page;
  // Only advice: where it is refused, the memory works all the same.
  madvise(static_cast<char*>(data) + skip, bytes - skip, MADV_HUGEPAGE);
}

}  // namespace copse::internal
