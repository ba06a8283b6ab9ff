#include "copse/framework/results/point_copies.h"

#include <algorithm>
#include <bit>

namespace copse::internal {

void PointCopies::Grow() {
  constexpr std::size_t kFirstCopies = 32;
  bytes_.resize(
      std::max(2 * bytes_.size(), kFirstCopies * stride_ * kWordBytes));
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

// The place in the table that holds this id's copy, or else a free one.
std::size_t CopyFinder::PlaceOf(const PointCopies& copies,
                                std::int64_t id) const {
  constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;
  std::size_t place = id * kGoldenRatio >> std::countl_zero(table_.size() - 1);
  while (table_[place] >= 0 && copies.id(table_[place]) != id) {
    place = (place + 1) & (table_.size() - 1);
  }
  return place;
}

void CopyFinder::HashIds(const PointCopies& copies) {
  table_.assign(std::bit_ceil<std::size_t>(4 * copies.size() + 2), -1);
  for (std::int64_t copy = 0, count = copies.size(); copy < count; ++copy) {
    const std::int64_t index = copies.IndexOf(copy);
    table_[PlaceOf(copies, copies.id(index))] = index;
  }
}

void CopyFinder::AppendBest(const PointCopies& copies,
                            std::span<const Candidates> sorted, int lane) {
  for (const Candidates& place : sorted) {
    const std::int64_t id = GetLane(place.id, lane);
    if (id < 0) return;
    list_.push_back(table_[PlaceOf(copies, id)]);
  }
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
  table_.resize(copies.size());
  for (std::int64_t copy = 0; copy < std::ssize(table_); ++copy)
    table_[copy] = copies.IndexOf(copy);
  std::ranges::sort(table_, {},
                    [&](std::int64_t index) { return copies.id(index); });
}

std::span<const std::int64_t> CopyFinder::Offered(const PointCopies& copies,
                                                  int lane) {
  list_.resize(table_.size());
  std::size_t count = 0;
  for (const std::int64_t index : table_) {
    list_[count] = index;
    count += copies.WasOfferedTo(index, lane) ? 1 : 0;
  }
  return std::span(list_).first(count);
}

}  // namespace copse::internal
