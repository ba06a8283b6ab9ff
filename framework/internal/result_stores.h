#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

#include "copse/comm/internal/buffer.h"
#include "copse/framework/internal/delivery.h"
#include "copse/framework/internal/nearest.h"
#include "copse/framework/results.h"
#include "copse/framework/rows.h"
#include "copse/framework/views.h"

// A store holds the running results of a grain's blocks, in the kind that the
// rule declares. Each has:
//
//   Handle                  what the rule's methods take as their result
//   Output, Allocate        the rank's results, and the Destination in them
//   Update(block, active, step)   runs step(handle), and keeps the active lanes
//   Write(block, lane, row, writer)
//
// A kind whose results are not kept for each query has, in place of the last, a
// `Pool` that a rank's grains share, from which the Output is collected.
namespace copse::internal {

// A fixed number of values: one, or a std::array.
template <class Values>
struct Shape {
  static constexpr bool kValid = false;
};

template <Number T>
struct Shape<T> {
  static constexpr bool kValid = true;
  static constexpr int kWidth = 1;
  using Element = T;
  using OnLanes = Lanes<T>;
  using Output = Eigen::VectorX<T>;
  template <class Value>
  static auto Elements(Value& value) {
    return std::span<Value, 1>(&value, 1);
  }
};

template <Number T, std::size_t N>
struct Shape<std::array<T, N>> {
  static constexpr bool kValid = true;
  static constexpr int kWidth = N;
  using Element = T;
  using OnLanes = std::array<Lanes<T>, N>;
  using Output = Matrix<T>;
  template <class Array>
  static auto Elements(Array& values) {
    return std::span(values);
  }
};

template <class T>
void WriteLane(std::span<const Lanes<T>> values, int lane, std::byte* words) {
  for (const Lanes<T>& value : values) {
    std::memcpy(words, reinterpret_cast<const T*>(&value) + lane, kWordBytes);
    words += kWordBytes;
  }
}

// Up to eight queries of a leaf.
struct QueryBlock {
  std::int64_t first;  // A position.
  int size;
  int leaf;
};

struct StoreShape {
  std::size_t blocks() const { return spans.size(); }

  std::span<const QueryBlock> spans;
  int width;
  bool on_sphere;
  const Subtree& queries;
};

template <class Result>
class ResultStore {
 public:
  static constexpr bool kValid = false;
};

template <>
class ResultStore<Absent> {
 public:
  static constexpr bool kValid = true;
  static constexpr bool kNeedsWidth = false;
  using Output = Absent;

  static std::size_t BytesPerQuery(int /*width*/) { return 0; }
  static Destination Allocate(Output& /*output*/, std::int64_t /*rows*/,
                              int /*width*/) {
    return {};
  }

  explicit ResultStore(const StoreShape& /*shape*/) {}

  template <class Step>
  void Update(std::size_t /*block*/, const Mask& /*active*/, Step step) {
    step();
  }
};

template <class Result>
requires Shape<Result>::kValid class ResultStore<Result> {
  using Form = Shape<Result>;
  using Element = typename Form::Element;

 public:
  static constexpr bool kValid = true;
  static constexpr bool kNeedsWidth = false;
  using Handle = typename Form::OnLanes;
  using Output = typename Form::Output;

  static std::size_t BytesPerQuery(int /*width*/) { return sizeof(Result); }
  static Destination Allocate(Output& output, std::int64_t rows,
                              int /*width*/) {
    return {.exists = true,
            .words_per_entry = Form::kWidth,
            .entries_per_row = 1,
            .words = AllocateDense(output, rows, Form::kWidth)};
  }

  explicit ResultStore(const StoreShape& shape) : blocks_(shape.blocks()) {
    for (Handle& block : blocks_) std::ranges::fill(Form::Elements(block), 0);
  }

  const Handle& Read(std::size_t block) const { return blocks_[block]; }

  // On a copy, which the compiler can keep in registers.
  template <class Step>
  void Update(std::size_t block, const Mask& active, Step step) {
    Handle updated = blocks_[block];
    step(updated);
    const auto kept = Form::Elements(blocks_[block]);
    for (int i = 0; i < Form::kWidth; ++i) {
      kept[i] = Select(active, Form::Elements(updated)[i], kept[i]);
    }
  }

  // Runs step on one lane of a handle, as plain numbers.
  template <class Step>
  static void UpdateLane(Handle& handle, int lane, Step step) {
    const auto lanes = Form::Elements(handle);
    Result result;
    for (int i = 0; i < Form::kWidth; ++i) {
      Form::Elements(result)[i] = GetLane(lanes[i], lane);
    }
    step(result);
    const Mask only = Mask::First(lane + 1) && !Mask::First(lane);
    for (int i = 0; i < Form::kWidth; ++i) {
      lanes[i] = Select(only, Form::Elements(result)[i], lanes[i]);
    }
  }

  void Write(std::size_t block, int lane, std::int64_t id,
             Delivery::Writer& writer) const {
    WriteLane<Element>(Form::Elements(blocks_[block]), lane,
                       writer.Open(id, 1).words);
  }

 private:
  Buffer<Handle> blocks_;
};

template <Number T>
class ResultStore<Row<T>> {
 public:
  static constexpr bool kValid = true;
  static constexpr bool kNeedsWidth = true;
  using Handle = std::span<Lanes<T>>;
  using Output = Matrix<T>;

  static std::size_t BytesPerQuery(int width) { return width * kWordBytes; }
  static Destination Allocate(Output& output, std::int64_t rows, int width) {
    return {.exists = true,
            .words_per_entry = width,
            .entries_per_row = 1,
            .words = AllocateDense(output, rows, width)};
  }

  explicit ResultStore(const StoreShape& shape)
      : width_(shape.width),
        values_(shape.blocks() * width_, Lanes<T>(0)),
        updated_(width_) {}

  Handle Read(std::size_t block) { return {&values_[block * width_], width_}; }

  template <class Step>
  void Update(std::size_t block, const Mask& active, Step step) {
    const Handle kept = Read(block);
    std::ranges::copy(kept, updated_.begin());
    Handle updated(updated_);
    step(updated);
    for (std::size_t i = 0; i < width_; ++i) {
      kept[i] = Select(active, updated_[i], kept[i]);
    }
  }

  void Write(std::size_t block, int lane, std::int64_t id,
             Delivery::Writer& writer) {
    WriteLane<T>(Read(block), lane, writer.Open(id, 1).words);
  }

 private:
  std::size_t width_;
  Buffer<Lanes<T>> values_;
  Buffer<Lanes<T>> updated_;
};

template <>
class ResultStore<Nearest> {
 public:
  static constexpr bool kValid = true;
  static constexpr bool kNeedsWidth = true;
  using Handle = NearestLanes;
  using Output = Neighbors;

  static std::size_t BytesPerQuery(int width) { return 2 * kWordBytes * width; }
  static std::size_t StateBytesPerQuery(int width) {
    return NearestLanes::SlotsFor(width) * sizeof(NearestSlot) / kLanes;
  }
  static Destination Allocate(Output& output, std::int64_t rows, int width) {
    AllocateDense(output.indices, rows, width);
    return {.exists = true,
            .has_ids = true,
            .words_per_entry = 1,
            .entries_per_row = width,
            .ids = output.indices.data(),
            .words = AllocateDense(output.distances, rows, width)};
  }

  explicit ResultStore(const StoreShape& shape)
      : width_(shape.width),
        on_sphere_(shape.on_sphere),
        stride_(NearestLanes::SlotsFor(shape.width)),
        take_(NearestLanes::TakerFor(shape.width)),
        slots_(shape.blocks() * stride_),
        sorted_(shape.width) {
    for (std::size_t block = 0; block < shape.blocks(); ++block) {
      Read(block).Clear();
    }
  }

  Handle Read(std::size_t block) {
    return {&slots_[block * stride_], width_, on_sphere_};
  }

  template <class Step>
  void Update(std::size_t block, const Mask& active, Step step) {
    NearestLanes::Offers offers;
    Handle nearest(&slots_[block * stride_], width_, on_sphere_, active,
                   &offers, take_);
    step(nearest);
    nearest.Settle();
  }

  void Write(std::size_t block, int lane, std::int64_t id,
             Delivery::Writer& writer) {
    const RowSlots row = writer.Open(id, width_);
    auto* const distances = reinterpret_cast<double*>(row.words);
    for (int place = 0; const NearestSlot& slot : Sorted(block, lane)) {
      row.ids[place] = GetLane(slot.id, lane);
      distances[place++] = GetLane(slot.key, lane);
    }
    if (on_sphere_)
      std::transform(distances, distances + width_, distances, DegreesOfChord);
  }

 protected:
  // A block's lanes are written in order.
  std::span<const NearestSlot> Sorted(std::size_t block, int lane) {
    if (lane == 0) Read(block).Sort(sorted_.data());
    return sorted_;
  }
  bool on_sphere() const { return on_sphere_; }

 private:
  int width_;
  bool on_sphere_;
  std::size_t stride_;
  NearestLanes::Taker take_;
  Buffer<NearestSlot> slots_;
  Buffer<NearestSlot> sorted_;
};

template <>
class ResultStore<LastOfNearest> : public ResultStore<Nearest> {
 public:
  using Output = Eigen::VectorXd;

  static Destination Allocate(Output& output, std::int64_t rows, int width) {
    return ResultStore<double>::Allocate(output, rows, width);
  }

  using ResultStore<Nearest>::ResultStore;

  void Write(std::size_t block, int lane, std::int64_t id,
             Delivery::Writer& writer) {
    const double distance =
        ValueOfKey(GetLane(Sorted(block, lane).back().key, lane), on_sphere());
    std::memcpy(writer.Open(id, 1).words, &distance, kWordBytes);
  }
};

// What a running grain keeps, where BytesPerQuery is what is delivered.
template <class Kept>
std::size_t StateBytesPerQuery(int width) {
  if constexpr (requires { ResultStore<Kept>::StateBytesPerQuery(width); }) {
    return ResultStore<Kept>::StateBytesPerQuery(width);
  } else {
    return ResultStore<Kept>::BytesPerQuery(width);
  }
}

template <class Kept>
concept Pooled = requires {
  typename ResultStore<Kept>::Pool;
};

template <class Kept>
struct PoolPart {
  using Type = Absent;
};
template <Pooled Kept>
struct PoolPart<Kept> {
  using Type = typename ResultStore<Kept>::Pool;
};

}  // namespace copse::internal
