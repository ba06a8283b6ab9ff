#include "copse/framework/results/point_copies.h"

#include <algorithm>
#include <bit>
#include <limits>

namespace copse::internal {

namespace {

std::size_t HomeOf(std::int64_t id, std::size_t places) {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  return id * kGoldenRatio >> std::countl_zero(places - 1);
}

}  // namespace

void PointCopies::Grow() {
  const std::size_t room = std::max<std::size_t>(2 * room_, likely_ * stride_);
  auto larger = std::make_unique_for_overwrite<std::byte[]>(room * kWordBytes);
  std::copy_n(bytes_.get(), used_ * kWordBytes, larger.get());
  bytes_ = std::move(larger);
  room_ = room;
}

void PointCopies::KeepOnly(std::span<const std::int64_t> indices) {
  std::vector<bool> is_kept(used_);
  for (const std::int64_t index : indices) is_kept[index] = true;
  std::size_t end = 0;
  for (std::size_t index = 0; index < used_; index += stride_) {
    if (!is_kept[index]) continue;
    std::memmove(&bytes_[end * kWordBytes], &bytes_[index * kWordBytes],
                 stride_ * kWordBytes);
    end += stride_;
  }
  used_ = end;
}

void CopyFinder::HashIds(const PointCopies& copies) {
  const std::int64_t count = copies.size();
  const std::size_t places = std::bit_ceil<std::size_t>(
      2 * count + 2 + std::min<std::int64_t>(14 * count, 1 << 13));
  table_.assign(places, 0);
  for (std::int64_t copy = 0; copy < count; ++copy) {
    std::size_t place = HomeOf(copies.id(copies.IndexOf(copy)), places);
    while (table_[place] != 0) place = (place + 1) & (places - 1);
    table_[place] = copy + 1;
  }
}

void CopyFinder::AppendBest(const PointCopies& copies,
                            std::span<const Candidates> sorted, int lane) {
  const std::size_t places = table_.size();
  const std::uint32_t* const table = table_.data();
  const std::size_t before = list_.size();
  list_.resize(before + sorted.size());
  std::int64_t* __restrict next = list_.data() + before;
  for (const Candidates& candidate : sorted) {
    const std::int64_t id = GetLane(candidate.id, lane);
    if (id < 0) break;
    std::size_t place = HomeOf(id, places);
    while (copies.id(copies.IndexOf(table[place] - 1)) != id)
      place = (place + 1) & (places - 1);
    *next++ = copies.IndexOf(table[place] - 1);
  }
  list_.resize(next - list_.data());
}

std::span<const std::int64_t> CopyFinder::Best(
    const PointCopies& copies, std::span<const Candidates> sorted, int lane) {
  list_.clear();
  AppendBest(copies, sorted, lane);
  return list_;
}

void CopyFinder::DropLosers(PointCopies& copies,
                            std::span<const Candidates> sorted) {
  HashIds(copies);
  list_.clear();
  for (int lane = 0; lane < kLanes; ++lane) AppendBest(copies, sorted, lane);
  copies.KeepOnly(list_);
}

void CopyFinder::SortIds(const PointCopies& copies) {
  // To count the lower keys takes no branch, and is quicker up to here.
  constexpr std::int64_t kMostCounted = 512;
  const std::int64_t count = copies.size();
  by_id_.resize(count);
  if (count > kMostCounted) {
    for (std::int64_t copy = 0; copy < count; ++copy)
      by_id_[copy] = copies.IndexOf(copy);
    std::ranges::sort(by_id_, {},
                      [&](std::int64_t index) { return copies.id(index); });
    return;
  }
  // An id may have a copy for each of several lanes.
  list_.assign((count + kLanes - 1) / kLanes * kLanes,
               std::numeric_limits<std::int64_t>::max());
  for (std::int64_t copy = 0; copy < count; ++copy)
    list_[copy] = copies.id(copies.IndexOf(copy)) * kMostCounted + copy;
  for (std::int64_t first = 0; first < count; first += kLanes) {
    Integers keys;
    std::memcpy(static_cast<void*>(&keys), &list_[first], sizeof(keys));
    Integers places = 0;
    for (std::int64_t copy = 0; copy < count; ++copy)
      places += CountIf(keys > list_[copy]);
    for (int lane = 0; lane < std::min<std::int64_t>(kLanes, count - first);
         ++lane)
      by_id_[GetLane(places, lane)] = copies.IndexOf(first + lane);
  }
}

std::span<const std::int64_t> CopyFinder::Offered(const PointCopies& copies,
                                                  int lane) {
  list_.resize(by_id_.size());
  std::size_t count = 0;
  for (const std::int64_t index : by_id_) {
    list_[count] = index;
    count += copies.WasOfferedTo(index, lane) ? 1 : 0;
  }
  return std::span(list_).first(count);
}

}  // namespace copse::internal
