#pragma once

#include <bit>
#include <cstdint>

#include "copse/base/lanes.h"

// A tag is 32 bits that stand for a candidate. Its *grade* is the top bits of
// the candidate's square, and the other bits tell where the candidate is kept.
// Sorting tags is much quicker than sorting the candidates.
namespace copse::internal {

static_assert(std::endian::native == std::endian::little);
using LaneTags
    [[gnu::vector_size(4 * kLanes), gnu::aligned(8), gnu::may_alias]] =
        std::uint32_t;

// This tag and any higher one stand for no candidate.
inline constexpr std::uint32_t kEmptyTag =
    std::bit_cast<std::uint64_t>(kInfinity) >> 32;

inline LaneTags TopsOf(const Reals& squares) {
  const auto* const halves = reinterpret_cast<const LaneTags*>(&squares);
  return __builtin_shufflevector(halves[0], halves[1], 1, 3, 5, 7, 9, 11, 13,
                                 15);
}

inline bool AnyOf(const LaneTags& flags) {
  constexpr PartTag<std::uint32_t> kTag;
  const auto* const words = reinterpret_cast<const std::uint32_t*>(&flags);
  auto any = hn::LoadU(kTag, words);
  for (int at = hn::MaxLanes(kTag); at < kLanes; at += hn::MaxLanes(kTag)) {
    any = hn::Or(any, hn::LoadU(kTag, words + at));
  }
  return !hn::AllFalse(kTag, hn::MaskFromVec(any));
}

// Puts the entry in the place of the first of k + 1 falling tags, and keeps
// them in order. A 0 must follow them.
inline void Sift(LaneTags* tags, int k, const LaneTags& entry) {
  LaneTags here = ~LaneTags{};
#pragma GCC unroll 32
  for (int i = 0; i <= k; ++i) {
    const LaneTags next = tags[i + 1];
    const LaneTags higher = next > entry ? next : entry;
    tags[i] = here < higher ? here : higher;
    here = next;
  }
}

}  // namespace copse::internal
