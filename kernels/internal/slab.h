#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <functional>
#include <numeric>
#include <utility>
#include <vector>

#include "copse/comm/threads.h"
#include "copse/framework/rows.h"

// Bulk arrays of plain structs, which threads fill. Whatever makes one is
// collective, only so that all ranks hear of a lack of memory.
namespace copse::internal {

// A number below `bound` that follows no pattern in `value`.
inline std::int64_t Scramble(std::uint64_t value, std::uint32_t bound) {
  value *= 0x9e3779b97f4a7c15;
  return static_cast<std::int64_t>((value >> 32) * bound >> 32);
}

template <class T>
class Slab {
 public:
  Slab() = default;
  // Leaves the items unset.
  Slab(const Context& context, std::int64_t size) {
    constexpr std::int64_t kWordBytes = 8;
    static_assert(sizeof(T) % kWordBytes == 0);
    Together(context, [&] {
      words_ = Unfilled<Matrix<std::int64_t>>(size, sizeof(T) / kWordBytes);
    });
  }
  explicit Slab(Matrix<std::int64_t> words) : words_(std::move(words)) {}

  std::int64_t size() const { return words_.rows(); }
  T* data() { return reinterpret_cast<T*>(words_.data()); }
  const T* data() const { return reinterpret_cast<const T*>(words_.data()); }
  T& operator[](std::int64_t i) { return data()[i]; }
  const T& operator[](std::int64_t i) const { return data()[i]; }
  const Matrix<std::int64_t>& words() const { return words_; }

 private:
  Matrix<std::int64_t> words_;
};

// The same for items of half a word.
template <class T>
class Narrow {
 public:
  Narrow() = default;
  Narrow(const Context& context, std::int64_t size)
      : pairs_(context, size / 2 + 1) {}

  T* data() { return pairs_.data()->data(); }
  const T* data() const { return pairs_.data()->data(); }
  T& operator[](std::int64_t i) { return data()[i]; }
  const T& operator[](std::int64_t i) const { return data()[i]; }

 private:
  Slab<std::array<T, 2>> pairs_;
};

template <class T>
struct Parted {
  Slab<T> items;
  std::vector<std::int64_t> starts;  // Of each part, and last the total.
};

// Each make(i) for i below `count`, by part_of(i) and then by i. One whose part
// is negative is left out. `part_of` is called twice for each.
template <class PartOf, class Make>
auto InParts(const Context& context, std::int64_t count, std::int64_t parts,
             PartOf part_of, Make make) {
  const std::int64_t length = count / (4 * context.threads()) + 1024;
  Parted<decltype(make(count))> parted;
  Matrix<std::int64_t> places;  // For each range and part, a cache line apart.
  Together(context, [&] {
    places.setZero(count / length + 1, parts + 8);
    parted.starts.resize(parts + 1);
  });
  const auto for_each = [&](auto step) {
    ForRanges(context, count, length, [&](auto begin, auto end) {
      std::int64_t* const place = &places(begin / length, 0);
      for (std::int64_t i = begin; i < end; ++i) {
        if (const std::int64_t part = part_of(i); part >= 0)
          step(i, place[part]++);
      }
    });
  };
  for_each([](auto /*i*/, auto /*place*/) {});
  std::int64_t total = 0;
  for (std::int64_t part = 0; part < parts; ++part) {
    for (auto& place : places.col(part)) total += std::exchange(place, total);
    parted.starts[part + 1] = total;
  }
  parted.items = {context, total};
  for_each([&](auto i, auto place) { parted.items[place] = make(i); });
  return parted;
}

// In order, each make(i) for i below `count` for which keep(i) holds. `keep` is
// called once for each.
template <class Keep, class Make = std::identity>
auto Kept(const Context& context, std::int64_t count, Keep keep,
          Make make = {}) {
  constexpr std::int64_t kBits = 64;
  constexpr std::int64_t kRange = 256 * kBits;
  // As bits, so that no branch depends on `keep`.
  Slab<std::uint64_t> masks(context, count / kBits + 1);
  std::vector<std::int64_t> starts(count / kRange + 2);
  Together(context, [&] {
    ForRanges(context, count, kRange, [&](auto begin, auto end) {
      std::int64_t kept = 0;
      for (std::int64_t first = begin; first < end; first += kBits) {
        std::uint64_t mask = 0;
        for (std::int64_t i = first; i < std::min(first + kBits, end); ++i) {
          mask |= std::uint64_t{keep(i)} << (i - first);
        }
        kept += std::popcount(masks[first / kBits] = mask);
      }
      starts[begin / kRange + 1] = kept;
    });
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Slab<std::decay_t<decltype(make(count))>> items(context, starts.back());
  ForRanges(context, count, kRange, [&](auto begin, auto end) {
    std::int64_t place = starts[begin / kRange];
    for (std::int64_t first = begin; first < end; first += kBits) {
      for (auto mask = masks[first / kBits]; mask != 0; mask &= mask - 1) {
        items[place++] = make(first + std::countr_zero(mask));
      }
    }
  });
  return items;
}

// Collective. The items that this rank names, of shares that lie end to end.
// Where it names none, every word is -1.
template <class T>
Slab<T> LookedUp(const Context& context, const Slab<T>& share,
                 const RowNumbers& rows) {
  return Slab<T>(LookUpRows(context, share.words(), rows));
}

// Each make(i) for i below `count`.
template <class Make>
auto Made(const Context& context, std::int64_t count, Make make) {
  Slab<decltype(make(count))> items(context, count);
  ForEachIndex(context, count, [&](auto i) { items[i] = make(i); });
  return items;
}

template <class T>
Slab<T> EndToEnd(const Context& context, std::vector<Slab<T>> lists) {
  std::int64_t count = 0;
  for (const Slab<T>& list : lists) count += list.size();
  Slab<T> all(context, count);
  T* next = all.data();
  for (Slab<T>& list : lists) {
    ForEachIndex(context, list.size(), [&](auto i) { next[i] = list[i]; });
    next += std::exchange(list, {}).size();
  }
  return all;
}

// Sends each part to the rank of its number. Returns what came here.
template <class T>
Slab<T> Delivered(const Context& context, const Parted<T>& parted) {
  return Slab<T>(SendRows(context, parted.items.words(), parted.starts));
}

}  // namespace copse::internal
