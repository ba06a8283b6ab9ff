#pragma once

#include <algorithm>
#include <utility>
#include <vector>

#include "copse/framework/results/numbers.h"

// A rule that emits records is run twice. The first run counts each query's
// records, so that the second can write them straight to their final places.
namespace copse::internal {

template <class Record>
class RecordCountsKind : public FixedKind<std::int64_t> {
 public:
  using FixedKind::FixedKind;

  struct Store : FixedKind::Store {
    struct Handle {
      void EmitIf(const Mask& condition, const auto& /*pair*/,
                  const typename Shape<Record>::OnLanes& /*record*/) {
        count += CountIf(condition);
      }

      Integers& count;
    };

    using FixedKind::Store::Store;

    void Update(int block, const Mask& active, auto step) {
      FixedKind::Store::Update(block, active, [&](Integers& count) {
        Handle records{count};
        step(records);
      });
    }
  };
};

// Collective. Sets where each list begins, and returns the mean length of a
// list over all ranks. Throws InputError if the lists would not fit in memory.
std::int64_t PlaceLists(const Eigen::VectorX<std::int64_t>& lengths,
                        Eigen::VectorX<std::int64_t>& offsets,
                        ResultSetting& setting);

template <class Record>
class RecordsKind {
  using Form = Shape<Record>;

  struct Entry {
    std::int64_t id;
    Record record;
  };

 public:
  static constexpr bool kRowsOnly = true;

  class Store {
   public:
    class Handle {
     public:
      Handle(std::vector<Entry>* lists, const Mask& active)
          : lists_(lists), active_(active) {}

      // Gives a record for the pair's reference to each query for which the
      // condition holds. It may be called once for a pair.
      void EmitIf(const Mask& condition, const auto& pair,
                  const typename Form::OnLanes& record) {
        ForEachLane(condition && active_, [&](int lane) {
          Entry& entry = lists_[lane].emplace_back();
          entry.id = pair.reference.id();
          entry.record = LaneOf<Record>(record, lane);
        });
      }

     private:
      std::vector<Entry>* lists_;
      Mask active_;
    };

    Store(RecordsKind& /*kind*/, const auto& grain)
        : lists_(grain.blocks() * kLanes) {}

    void Update(int block, const Mask& active, auto step) {
      Handle records(&lists_[block * kLanes], active);
      step(records);
    }

    std::int64_t ListLength(int block, int lane) const {
      return std::ssize(lists_[block * kLanes + lane]);
    }

    void Write(int block, int lane, const OutputRow& row) {
      std::vector<Entry> list = std::move(lists_[block * kLanes + lane]);
      std::ranges::sort(list, {}, &Entry::id);
      for (std::int64_t i = 0; i < std::ssize(list); ++i) {
        row.values<std::int64_t>(0)[i] = list[i].id;
        Form::Write(list[i].record, row, 1, i);
      }
    }

   private:
    std::vector<std::vector<Entry>> lists_;
  };

  RecordsKind(const auto& /*rule*/, ResultSetting& setting) {
    setting.AddArray(output_.indices);
    Form::AddArrays(output_.values, setting);
  }

  // Collective. It takes what the first run gave.
  void SetLengths(const Eigen::VectorX<std::int64_t>& lengths,
                  ResultSetting& setting) {
    mean_length_ = PlaceLists(lengths, output_.offsets, setting);
  }

  std::size_t bytes_per_query() const { return mean_length_ * sizeof(Entry); }
  Lists<typename Form::Output> Collect() { return std::move(output_); }

 private:
  std::int64_t mean_length_ = 0;
  Lists<typename Form::Output> output_;
};

template <FixedValues Record, class Rule>
struct KindFor<RecordLists<Record>, Rule> : PlainKind<RecordsKind<Record>> {};

}  // namespace copse::internal
