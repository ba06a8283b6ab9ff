#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "copse/framework/internal/result_stores.h"

// The stores of a rule that emits records. Such a rule is run twice: to count
// each query's records, and then to write them straight to their final places.
namespace copse::internal {

template <class Record>
struct Emitted {};

template <class Record>
struct Counted {};

template <class Record>
class ResultStore<Emitted<Record>> {
  using Form = Shape<Record>;

  struct Entry {
    std::int64_t id;
    Record record;
  };

 public:
  static constexpr bool kValid = true;
  static constexpr bool kNeedsWidth = false;
  using Output = Lists<typename Form::Output>;

  class Handle {
   public:
    Handle(std::vector<Entry>* lists, const Mask& active)
        : lists_(lists), active_(active) {}

    // Gives each query for which the condition holds a record for the pair's
    // reference. At most once a pair.
    template <class Pair>
    void EmitIf(const Mask& condition, const Pair& pair,
                const typename Form::OnLanes& record) {
      ForEachLane(condition && active_, [&](int lane) {
        Entry& entry = lists_[lane].emplace_back();
        entry.id = pair.reference.id();
        WriteLane<typename Form::Element>(
            Form::Elements(record), lane,
            reinterpret_cast<std::byte*>(&entry.record));
      });
    }

   private:
    std::vector<Entry>* lists_;
    Mask active_;
  };

  // Here the width is the mean number of records a query.
  static std::size_t BytesPerQuery(int width) { return width * sizeof(Entry); }

  // The offsets are set already.
  static Destination Allocate(Output& output, std::int64_t rows,
                              int /*width*/) {
    AllocateDense(output.indices, output.offsets[rows], 1);
    return {.exists = true,
            .has_ids = true,
            .words_per_entry = Form::kWidth,
            .offsets = output.offsets.data(),
            .ids = output.indices.data(),
            .words = AllocateDense(output.values, output.offsets[rows],
                                   Form::kWidth)};
  }

  explicit ResultStore(const StoreShape& shape)
      : lists_(shape.blocks() * kLanes) {}

  template <class Step>
  void Update(std::size_t block, const Mask& active, Step step) {
    Handle records(&lists_[block * kLanes], active);
    step(records);
  }

  void Write(std::size_t block, int lane, std::int64_t id,
             Delivery::Writer& writer) {
    std::vector<Entry> list = std::move(lists_[block * kLanes + lane]);
    std::ranges::sort(list, {}, &Entry::id);
    RowSlots row = writer.Open(id, std::ssize(list));
    for (const Entry& entry : list) {
      *row.ids++ = entry.id;
      std::memcpy(row.words, &entry.record, sizeof(Record));
      row.words += sizeof(Record);
    }
  }

 private:
  std::vector<std::vector<Entry>> lists_;
};

template <class Record>
class ResultStore<Counted<Record>> : public ResultStore<std::int64_t> {
 public:
  struct Handle {
    template <class Pair>
    void EmitIf(const Mask& condition, const Pair& /*pair*/,
                const typename Shape<Record>::OnLanes& /*record*/) {
      count += CountIf(condition);
    }

    Integers& count;
  };

  using ResultStore<std::int64_t>::ResultStore;

  template <class Step>
  void Update(std::size_t block, const Mask& active, Step step) {
    ResultStore<std::int64_t>::Update(block, active, [&](Integers& count) {
      Handle records{count};
      step(records);
    });
  }
};

}  // namespace copse::internal
