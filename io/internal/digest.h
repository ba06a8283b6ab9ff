#pragma once

#include <bit>
#include <cstdint>

#include "copse/base/internal/hash.h"

namespace copse::internal {

// The checksum of stored files, as docs/files.md defines it. The words have 8
// bytes each, and are numbered from `first`, so the digests of parts add up.
template <class Word>
std::uint64_t DigestOfWords(const Word* words, std::int64_t count,
                            std::int64_t first = 0) {
  std::uint64_t sum = 0;
  for (std::int64_t i = 0; i < count; ++i)
    sum += SplitMix(std::bit_cast<std::uint64_t>(words[i]), first + i);
  return sum;
}

}  // namespace copse::internal
