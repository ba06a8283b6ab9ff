#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "copse/framework/bins.h"
#include "copse/framework/contract/calls.h"
#include "copse/framework/contract/traits.h"
#include "copse/framework/results.h"
#include "copse/framework/results/tally.h"

// The kind of result for Histogram and WeightedHistogram.
namespace copse::internal {

// A rank's tallies. Each grain borrows one, so that its cost does not grow with
// the number of bins.
class Tallies {
 public:
  static constexpr bool kAllowsSymmetry = true;

  Tallies(BinTables axes, bool is_weighted, ResultSetting& setting);

  // These are thread-safe.
  std::unique_ptr<Tally> Borrow();
  void Return(std::unique_ptr<Tally> tally);
  void Absorb(const std::vector<BinSum>& findings);

  static std::size_t bytes_per_query() { return 0; }
  std::vector<BinSum> Findings();
  BinTotals Collect();

 private:
  const Context& context_;
  const BinTables axes_;
  const bool is_weighted_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Tally>> returned_;
  std::vector<BinSum> totals_;
};

// The `histogram` that a rule is given. Its methods take a value for each axis,
// and then a weight if the histogram has them. `Axes` is a tuple of the bins'
// types.
template <class Axes, bool kWeighted>
class HistogramHandle {
  static constexpr std::size_t kAxes = std::tuple_size_v<Axes>;
  static constexpr std::size_t kValues = kAxes + (kWeighted ? 1 : 0);

 public:
  using Waiting = std::array<Reals, kValues * Tally::kBatch>;

  HistogramHandle(Tally& tally, Waiting& waiting, const Mask& active)
      : tally_(tally), waiting_(waiting), active_(active) {}

  // Counts one for each query. A value outside the bins, or NaN, is dropped.
  void Add(const auto&... values) { Queue(OnLanes(values...)); }

  void AddIf(const Mask& condition, const auto&... values) {
    auto lanes = OnLanes(values...);
    lanes[0] = Select(condition, lanes[0], kInfinity);
    Queue(lanes);
  }

  // Counts `count` for each query, or once in SummarizeNodes. The weight is
  // that of them all.
  void AddMany(const Integers& count, const auto&... values) {
    tally_.AddMany(count, OnLanes(values...).data(), active_);
  }

  // For the engine.
  void Flush() {
    if (size_ > 0) tally_.Add({waiting_.data(), size_, active_, least_, most_});
    size_ = 0;
    least_ = kInfinity;
    most_ = -kInfinity;
  }

 private:
  template <std::size_t kPlace, class Value>
  static Reals OnLanesAt(const Value& value) {
    if constexpr (kPlace >= kAxes) {
      return value;
    } else if constexpr (std::is_same_v<std::tuple_element_t<kPlace, Axes>,
                                        DistanceBins>) {
      static_assert(!std::is_convertible_v<Value, Reals>,
                    "An axis of DistanceBins takes a Distance, such as "
                    "pair.distance. Numbers go in Bins.");
      return value.squared();
    } else {
      static_assert(
          std::is_convertible_v<Value, Reals>,
          "An axis of Bins takes numbers. A Distance goes in DistanceBins.");
      return value;
    }
  }

  template <class... Value>
  static std::array<Reals, kValues> OnLanes(const Value&... values) {
    static_assert(sizeof...(Value) == kValues,
                  "A histogram takes a value for each axis, and then a weight "
                  "if it is a WeightedHistogram.");
    return [&]<std::size_t... kPlace>(std::index_sequence<kPlace...>) {
      return std::array<Reals, kValues>{OnLanesAt<kPlace>(values)...};
    }
    (std::index_sequence_for<Value...>());
  }

  void Queue(const std::array<Reals, kValues>& values) {
    // This turns NaN into infinity, which is outside all bins.
    const Reals first = MinOrSecond(values[0], kInfinity);
    waiting_[size_] = first;
    for (std::size_t i = 1; i < kValues; ++i)
      waiting_[i * Tally::kBatch + size_] = values[i];
    if constexpr (kAxes == 1) {
      least_ = Min(least_, first);
      most_ = Max(most_, first);
    }
    if (++size_ == Tally::kBatch) [[unlikely]] {
      Flush();
    }
  }

  Tally& tally_;
  Waiting& waiting_;
  int size_ = 0;
  Mask active_;
  Reals least_ = kInfinity;
  Reals most_ = -kInfinity;
};

template <class T>
concept AxisOfBins = std::is_same_v<T, Bins> || std::is_same_v<T, DistanceBins>;

// What HistogramBins() gives, as a tuple of copies.
template <AxisOfBins Axis>
std::tuple<Axis> AsAxes(const Axis& axis) {
  return {axis};
}
template <class... Axis>
requires(sizeof...(Axis) > 0 && (AxisOfBins<std::remove_cvref_t<Axis>> && ...))
    std::tuple<std::remove_cvref_t<Axis>...> AsAxes(
        const std::tuple<Axis...>& axes) {
  return axes;
}

template <class Axes, bool kWeighted>
class HistogramKind : public Tallies {
 public:
  class Store {
   public:
    using Handle = HistogramHandle<Axes, kWeighted>;
    using Scalar = Handle;

    Store(Tallies& kind, const auto& /*grain*/)
        : kind_(kind), tally_(kind.Borrow()) {}

    void Update(int /*block*/, const Mask& active, auto step) {
      typename Handle::Waiting waiting;
      Handle histogram(*tally_, waiting, active);
      step(histogram);
      histogram.Flush();
    }
    void UpdateTotals(auto step) { Update(0, Mask::First(1), step); }
    void UpdateLane(int /*block*/, int /*lane*/, auto step) {
      UpdateTotals(step);
    }

    void Finish() { kind_.Return(std::move(tally_)); }

   private:
    Tallies& kind_;
    std::unique_ptr<Tally> tally_;
  };

  HistogramKind(const auto& rule, ResultSetting& setting)
      : Tallies(std::apply(
                    [&](const auto&... axis) {
                      return BinTables{axis.table(setting.on_sphere())...};
                    },
                    AsAxes(rule.HistogramBins())),
                kWeighted, setting) {}
};

// A rule without bins is given a stand-in for them, to get one clear error.
template <class Rule, bool kWeighted>
struct HistogramKindFor {
  using Type = HistogramKind<std::tuple<Bins>, kWeighted>;
  static consteval bool Fits() {
    // clang-format off
    COPSE_REQUIRE((!std::is_class_v<Rule>),
        "has a histogram, so it needs `auto HistogramBins() const`, which gives a copse::Bins or DistanceBins, or a std::tuple of them.")
    return true;
    // clang-format on
  }
};
template <class Rule, bool kWeighted>
requires requires(const Rule& rule) { AsAxes(rule.HistogramBins()); }
struct HistogramKindFor<Rule, kWeighted>
    : PlainKind<HistogramKind<decltype(AsAxes(
                                  std::declval<const Rule&>().HistogramBins())),
                              kWeighted>> {};

template <class Rule>
struct KindFor<Histogram, Rule> : HistogramKindFor<Rule, false> {};
template <class Rule>
struct KindFor<WeightedHistogram, Rule> : HistogramKindFor<Rule, true> {};

}  // namespace copse::internal
