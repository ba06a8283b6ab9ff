#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "copse/kernels/internal/slab.h"

// A sample sort, for items of which few are equal. Each has a `key()`, which
// never falls along their order and seldom ties.
namespace copse::internal {

using SortKey = __uint128_t;

// By the highest bits in which the keys differ, and then each bucket likewise.
template <class T>
void RadixSort(std::span<T> items, T* spare) {
  constexpr std::size_t kFew = 16;
  constexpr std::size_t kMostBuckets = 1024;
  SortKey least = ~SortKey{0};
  SortKey most = 0;
  if (items.size() > kFew) {
    for (const T& item : items) {
      least = std::min(least, item.key());
      most = std::max(most, item.key());
    }
  }
  if (least >= most) return std::sort(items.begin(), items.end());
  const std::size_t buckets = std::min(items.size(), kMostBuckets);
  int shift = 0;
  while ((most - least) >> shift >= buckets) ++shift;
  std::vector<std::size_t> starts(buckets + 1);
  for (const T& item : items) ++starts[(item.key() - least) >> shift];
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  std::ranges::copy(items, spare);
  for (const T& item : std::span(spare, items.size()))
    items[--starts[(item.key() - least) >> shift]] = item;
  for (std::size_t bucket = 0; bucket < buckets; ++bucket) {
    if (const std::size_t size = starts[bucket + 1] - starts[bucket]; size > 1)
      RadixSort(items.subspan(starts[bucket], size), spare);
  }
}

// One item from each stretch of `step`, at a place that follows no pattern.
template <class T>
std::vector<T> SampleOf(const Slab<T>& items, std::int64_t step) {
  std::vector<T> sample;
  for (std::int64_t first = 0; first < items.size(); first += step) {
    const std::int64_t i = first + Scramble(first + items.size(), step);
    if (i < items.size()) sample.push_back(items[i]);
  }
  return sample;
}

// parts - 1 of the sample that cut it evenly, or none of an empty one.
template <class T>
std::vector<T> CutsOf(std::vector<T> sample, std::int64_t parts) {
  std::sort(sample.begin(), sample.end());
  std::vector<T> cuts;
  for (std::int64_t part = 1; part < parts && !sample.empty(); ++part) {
    cuts.push_back(sample[std::ssize(sample) * part / parts]);
  }
  return cuts;
}

// For each item, how many of the cuts are below it.
template <class T>
Slab<std::int64_t> PartsOf(const Context& context, const Slab<T>& items,
                           const std::vector<T>& cuts) {
  Slab<std::int64_t> part_of(context, items.size());
  // The high words of the keys seldom tie, and need no branch to mispredict.
  const auto high = [](const T& item) {
    return std::uint64_t(item.key() >> 64);
  };
  std::vector<std::uint64_t> highs(std::bit_ceil(cuts.size() + 1),
                                   ~std::uint64_t{0});
  std::ranges::transform(cuts, highs.begin(), high);
  ForEachIndex(context, items.size(), [&](auto i) {
    const std::uint64_t key = high(items[i]);
    std::size_t below = 0;
    for (std::size_t step = highs.size() / 2; step > 0; step /= 2)
      below += step & -std::size_t{highs[below + step - 1] < key};
    if (highs[below] == key) [[unlikely]]
      below =
          std::lower_bound(cuts.begin(), cuts.end(), items[i]) - cuts.begin();
    part_of[i] = static_cast<std::int64_t>(below);
  });
  return part_of;
}

// Collective. About an even share of all the items, above those of lower ranks.
template <class T>
Slab<T> ShareByOrder(const Context& context, const Slab<T>& items) {
  const std::int64_t ranks = context.size();
  const std::int64_t even = AllReduce(context, items.size()) / ranks;
  const std::vector<T> cuts = Broadcast(
      context, CutsOf(Gather(context, SampleOf(items, even / 128 + 1)), ranks));
  const Slab<std::int64_t> rank_of = PartsOf(context, items, cuts);
  std::vector<std::int64_t> counts(ranks);
  const auto count_some = [&](std::int64_t begin, std::int64_t end) {
    std::vector<std::int64_t> some(ranks);
    for (std::int64_t i = begin; i < end; ++i) ++some[rank_of[i]];
    return some;
  };
  for (const auto& some :
       MapRanges(context, items.size(), items.size() / context.threads() + 1,
                 count_some)) {
    std::ranges::transform(counts, some, counts.begin(), std::plus());
  }
  Slab<T> share(context, AllReduce(context, counts)[context.rank()]);
  T* next = share.data();
  // In rounds, since what travels is copied several times.
  const std::int64_t rounds = std::min<std::int64_t>(even >> 16, 3) + 1;
  for (std::int64_t round = 0; round < rounds; ++round) {
    const std::int64_t first = items.size() * round / rounds;
    const Slab<T> some = Delivered(
        context, InParts(
                     context, items.size() * (round + 1) / rounds - first,
                     ranks, [&](auto i) { return rank_of[first + i]; },
                     [&](auto i) { return items[first + i]; }));
    ForEachIndex(context, some.size(), [&](auto i) { next[i] = some[i]; });
    next += some.size();
  }
  return share;
}

// Collective. This rank's share, about an even one, of all the items in order.
template <class T>
Slab<T> Sorted(const Context& context, Slab<T> items) {
  if (context.size() > 1) items = ShareByOrder(context, items);
  const std::int64_t parts =
      std::min<std::int64_t>(items.size() / 8192, 1023) + 1;
  std::vector<T> cuts;
  Together(context, [&] {
    cuts = CutsOf(SampleOf(items, items.size() / (4 * parts) + 1), parts);
  });
  const Slab<std::int64_t> part_of = PartsOf(context, items, cuts);
  Parted<T> parted = InParts(
      context, items.size(), parts, [&](auto i) { return part_of[i]; },
      [&](auto i) { return items[i]; });
  items = {};
  Together(context, [&] {
    ForRanges(context, parts, 1, [&](auto part, auto next) {
      std::vector<T> spare(parted.starts[next] - parted.starts[part]);
      RadixSort(
          std::span(parted.items.data() + parted.starts[part], spare.size()),
          spare.data());
    });
  });
  return std::move(parted.items);
}

}  // namespace copse::internal
