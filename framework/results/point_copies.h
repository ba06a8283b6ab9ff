#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "copse/framework/contract/view_types.h"
#include "copse/framework/results/candidates.h"

namespace copse::internal {

// Copies of the references that one block of queries has been offered. They are
// needed because a page may have left the cache by the end of the grain.
//
// A copy is a row of 8-byte words: the point's id, a bit for each lane that it
// was offered to, its coordinates, and the columns that the rule lists.
class PointCopies {
 public:
  template <auto... kColumns>
  static int WordsPerCopy(int dimensions, Columns<kColumns...> /*list*/) {
    return kHeadWords + dimensions +
           (0 + ... + decltype(kColumns)::kName.width);
  }

  // It makes room for the `likely` number of copies when it gets the first.
  PointCopies(int words_per_copy, std::int64_t likely)
      : stride_(words_per_copy), likely_(likely) {}

  std::int64_t size() const {
    return static_cast<std::int64_t>(used_ / stride_);
  }
  bool HasOver(std::int64_t copies) const {
    return static_cast<std::int64_t>(used_) > copies * stride_;
  }
  // A copy is named by the index of its first word.
  std::int64_t IndexOf(std::int64_t copy) const { return copy * stride_; }
  std::int64_t id(std::int64_t index) const { return words()[index]; }
  bool WasOfferedTo(std::int64_t index, int lane) const {
    return (words()[index + 1] >> lane & 1) != 0;
  }

  // With no lanes, the copy is not kept.
  template <auto... kColumns>
  void Add(const auto& point, unsigned lanes, Columns<kColumns...> /*list*/) {
    if (used_ == room_) [[unlikely]] {
      Grow();
    }
    std::byte* next = bytes_.get() + used_ * kWordBytes;
    used_ += lanes != 0 ? stride_ : 0;
    const auto put = [&](const auto& value) {
      std::memcpy(next, &value, sizeof(value));
      next += sizeof(value);
    };
    put(point.id());
    put(std::int64_t{lanes});
    for (int axis = 0; axis < point.dimensions(); ++axis) put(point[axis]);
    (put(point[kColumns]), ...);
  }

  // The copies as a PointView reads them, given the index of one.
  template <auto... kColumns>
  Subtree View(int dimensions, Columns<kColumns...> /*list*/) const {
    Subtree view{
        .coordinates = reinterpret_cast<const double*>(words() + kHeadWords),
        .axis_stride = 1,
        .ids = words(),
        .column_stride = 1};
    [[maybe_unused]] const std::int64_t* next =
        words() + kHeadWords + dimensions;
    [[maybe_unused]] int slot = 0;
    ((view.columns[slot++] = reinterpret_cast<const std::byte*>(next),
      next += decltype(kColumns)::kName.width),
     ...);
    return view;
  }

  // Drops all copies but those at these indices, which may repeat.
  void KeepOnly(std::span<const std::int64_t> indices);

 private:
  static constexpr int kHeadWords = 2;

  const std::int64_t* words() const {
    return reinterpret_cast<const std::int64_t*>(bytes_.get());
  }
  void Grow();

  std::int64_t stride_;
  std::int64_t likely_;
  std::size_t used_ = 0;  // These two are in words.
  std::size_t room_ = 0;
  std::unique_ptr<std::byte[]> bytes_;
};

// Lists a query's neighbours as indices of copies. Each list is valid until the
// next call.
class CopyFinder {
 public:
  // Prepares for the calls of `Best`, by hashing the ids.
  void HashIds(const PointCopies& copies);
  // The copies of one lane's candidates, in their order.
  std::span<const std::int64_t> Best(const PointCopies& copies,
                                     std::span<const Candidates> sorted,
                                     int lane);
  // Drops the copies that are no lane's candidate.
  void DropLosers(PointCopies& copies, std::span<const Candidates> sorted);

  // Prepares for the calls of `Offered`.
  void SortIds(const PointCopies& copies);
  // The copies that were offered to one lane, by id.
  std::span<const std::int64_t> Offered(const PointCopies& copies, int lane);

 private:
  void AppendBest(const PointCopies& copies, std::span<const Candidates> sorted,
                  int lane);

  // A hash table of the copies' numbers, from 1. It is sparse, since a probe
  // that fails is a branch that cannot be predicted.
  std::vector<std::uint32_t> table_;
  std::vector<std::int64_t> by_id_;
  std::vector<std::int64_t> list_;
};

}  // namespace copse::internal
