#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "copse/base/internal/buffer.h"

namespace copse::internal {

// A table in several parts, each with its own lock, so that threads which use
// different keys seldom wait for each other.
template <class Part>
class Sharded {
 public:
  static constexpr int kShards = 64;

  // Returns use(the part for the key), with no other thread at that part. The
  // keys from 0 to below kShards name each part once.
  template <class Use>
  decltype(auto) With(std::uint64_t key, Use use) {
    Shard& shard = shards_[key % kShards];
    const std::lock_guard lock(shard.mutex);
    return use(shard.part);
  }

  template <class Use>
  void ForEach(Use use) {
    for (int key = 0; key < kShards; ++key) With(key, use);
  }

 private:
  struct alignas(kCacheLine) Shard {
    std::mutex mutex;
    Part part;
  };

  std::array<Shard, kShards> shards_;
};

}  // namespace copse::internal
