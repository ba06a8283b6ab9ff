#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>

#include "copse/base/lanes.h"

// Single precision, on the machine's own vectors.
namespace copse::internal {

using FloatTag = hn::CappedTag<float, 16>;
using WordTag = hn::RebindToSigned<FloatTag>;
using Floats = hn::Vec<FloatTag>;
using Words = hn::Vec<WordTag>;

inline constexpr int kFloatLanes = hn::MaxLanes(FloatTag());
inline constexpr float kInfiniteFloat = std::numeric_limits<float>::infinity();

inline Floats AllFloats(float value) { return hn::Set(FloatTag(), value); }
inline Floats LoadFloats(const float& first) {
  return hn::LoadU(FloatTag(), &first);
}

// It never falls if an offset grows, so a box's is a bound on its points'.
template <int kAxes>
Floats SumOfSquares(auto offset) {
  Floats total = offset(0) * offset(0);
#pragma GCC unroll 3
  for (int axis = 1; axis < kAxes; ++axis)
    total = hn::MulAdd(offset(axis), offset(axis), total);
  return total;
}

// Calls test(first) for each vector of kCount lanes. Bit i of the result tells
// of lane i.
template <int kCount>
std::uint32_t BitsWhere(auto test) {
  static_assert(std::endian::native == std::endian::little);
  std::uint32_t all = 0;
#pragma GCC unroll 8
  for (int first = 0; first < kCount; first += kFloatLanes) {
    std::uint64_t bits = 0;
    hn::StoreMaskBits(FloatTag(), hn::RebindMask(FloatTag(), test(first)),
                      reinterpret_cast<std::uint8_t*>(&bits));
    all |= bits << first;
  }
  return all;
}

// For each byte, the numbers of its bits that are set.
inline constexpr auto kBitsOfByte = [] {
  std::array<std::array<std::uint8_t, 8>, 256> table{};
  for (int byte = 0; byte < 256; ++byte) {
    for (int bit = 0, count = 0; bit < 8; ++bit) {
      if ((byte >> bit & 1) != 0) table[byte][count++] = bit;
    }
  }
  return table;
}();

// Writes first + i for each bit i that is set, and returns the new end. It may
// overwrite kFloatLanes numbers beyond that.
inline std::int32_t* AppendBits(std::uint32_t bits, std::int32_t first,
                                std::int32_t* end) {
  constexpr WordTag kTag;
#pragma GCC unroll 32
  for (int at = 0; at < 32; at += kFloatLanes) {
    const std::uint64_t part = bits >> at & ((1U << kFloatLanes) - 1);
    const Words start = hn::Set(kTag, first) + hn::Set(kTag, at);
    // Highway 1.0 compresses narrower vectors very slowly.
    if constexpr (kFloatLanes > 8) {
      const auto mask =
          hn::LoadMaskBits(kTag, reinterpret_cast<const std::uint8_t*>(&part));
      hn::StoreU(hn::Compress(hn::Iota(kTag, 0) + start, mask), kTag, end);
    } else {
      const auto numbers = hn::LoadU(hn::Rebind<std::uint8_t, WordTag>(),
                                     kBitsOfByte[part].data());
      hn::StoreU(hn::PromoteTo(kTag, numbers) + start, kTag, end);
    }
    end += std::popcount(part);
  }
  return end;
}

inline void StoreAsFloats(const Reals& values, float* to) {
  constexpr hn::Rebind<float, PartTag<double>> kTag;
  ForEachPart([&](int i) {
    hn::StoreU(hn::DemoteTo(kTag, values.parts[i]), kTag, to + i * kPartLanes);
  });
}

}  // namespace copse::internal
