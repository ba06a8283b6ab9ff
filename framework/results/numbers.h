#pragma once

#include <algorithm>
#include <span>
#include <utility>

#include "copse/base/internal/buffer.h"
#include "copse/framework/contract/traits.h"
#include "copse/framework/results.h"
#include "copse/framework/results/shape.h"
#include "copse/framework/results/width.h"

// The kinds of result in which a rule simply keeps numbers for each query.
namespace copse::internal {

// For a rule whose only output is its Global.
class NoResultKind {
 public:
  static constexpr bool kAllowsSymmetry = true;
  static constexpr bool kRowsOnly = true;

  struct Store {
    using Handle = Absent;
    using Scalar = Absent;

    Store(NoResultKind& /*kind*/, const auto& /*grain*/) {}
    void Update(int /*block*/, const Mask& /*active*/, auto step) { step(); }
    void UpdateLane(int /*block*/, int /*lane*/, auto step) { step(); }
  };

  NoResultKind(const auto& /*rule*/, ResultSetting& /*setting*/) {}
  static std::size_t bytes_per_query() { return 0; }
  static Absent Collect() { return {}; }
};

template <class Rule>
struct KindFor<Absent, Rule> : PlainKind<NoResultKind> {};

// For a number, an array or a tuple.
template <class Values>
class FixedKind {
  using Form = Shape<Values>;

 public:
  static constexpr bool kRowsOnly = true;

  class Store {
   public:
    using Handle = typename Form::OnLanes;
    using Scalar = Values;

    Store(const auto& /*kind*/, const auto& grain) : blocks_(grain.blocks()) {
      for (Handle& block : blocks_)
        Form::ForEach([](auto& lanes) { lanes = 0; }, block);
    }

    const Handle& Read(int block) const { return blocks_[block]; }

    // The step changes a copy, which the compiler can keep in registers.
    void Update(int block, const Mask& active, auto step) {
      Handle updated = blocks_[block];
      step(updated);
      Form::ForEach([&](auto& kept,
                        const auto& now) { kept = Select(active, now, kept); },
                    blocks_[block], updated);
    }

    void UpdateLane(int block, int lane, auto step) {
      Values values = LaneOf<Values>(blocks_[block], lane);
      step(values);
      Form::ForEach([lane](auto& kept, auto now) { SetLane(kept, lane, now); },
                    blocks_[block], values);
    }

    void Write(int block, int lane, const OutputRow& row) const {
      Form::Write(LaneOf<Values>(blocks_[block], lane), row, 0, 0);
    }

   private:
    Buffer<Handle> blocks_;
  };

  FixedKind(const auto& /*rule*/, ResultSetting& setting) {
    Form::AddArrays(output_, setting);
  }
  static std::size_t bytes_per_query() { return sizeof(Values); }
  typename Form::Output Collect() { return std::move(output_); }

 private:
  typename Form::Output output_;
};

template <FixedValues Values, class Rule>
struct KindFor<Values, Rule> : PlainKind<FixedKind<Values>> {};

// For a Row.
template <class T>
class RowKind {
 public:
  static constexpr bool kRowsOnly = true;

  class Store {
   public:
    using Handle = std::span<Lanes<T>>;

    Store(const RowKind& kind, const auto& grain)
        : width_(kind.width_),
          values_(grain.blocks() * width_, Lanes<T>(0)),
          updated_(width_) {}

    Handle Read(int block) { return {&values_[block * width_], width_}; }

    void Update(int block, const Mask& active, auto step) {
      const Handle kept = Read(block);
      std::ranges::copy(kept, updated_.begin());
      Handle updated(updated_);
      step(updated);
      for (std::size_t i = 0; i < width_; ++i)
        kept[i] = Select(active, updated_[i], kept[i]);
    }

    void Write(int block, int lane, const OutputRow& row) {
      std::ranges::transform(
          Read(block), row.values<T>(0),
          [lane](const Lanes<T>& lanes) { return GetLane(lanes, lane); });
    }

   private:
    std::size_t width_;
    Buffer<Lanes<T>> values_;
    Buffer<Lanes<T>> updated_;
  };

  RowKind(const auto& rule, ResultSetting& setting)
      : width_(CheckedWidth(rule.ResultWidth(), setting)) {
    setting.AddArray(output_, width_);
  }
  std::size_t bytes_per_query() const { return width_ * sizeof(T); }
  Matrix<T> Collect() { return std::move(output_); }

 private:
  int width_;
  Matrix<T> output_;
};

template <Number T, class Rule>
struct KindFor<Row<T>, Rule> : KindWithWidth<RowKind<T>, Rule> {};

}  // namespace copse::internal
