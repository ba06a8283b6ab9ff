#pragma once

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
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

// A rank's tallies. A thread's grains share one, so that the cost of a grain
// does not grow with the number of bins.
class Tallies {
 public:
  static constexpr bool kAllowsSymmetry = true;

  Tallies(BinTables axes, bool is_weighted, ResultSetting& setting,
          std::optional<std::int64_t> regions = {});

  // These are thread-safe.
  Tally& OfThisThread();
  void Absorb(const std::vector<BinSum>& findings);

  static std::size_t bytes_per_query() { return 0; }
  std::size_t bytes_per_rank() const;
  std::vector<BinSum> Findings();
  BinTotals Collect();

 protected:
  RegionTotals CollectByRegion();

 private:
  std::size_t TotalCount() const { return Max(2 * regions_, 1) * bins_; }
  BinTotals TotalsOf(std::span<const BinSum> sums, std::int64_t rows) const;

  const Context& context_;
  const BinTables axes_;
  const bool is_weighted_;
  const std::int64_t regions_;  // 0 for a plain histogram.
  std::int64_t bins_ = 1;
  std::mutex mutex_;
  std::map<std::thread::id, std::unique_ptr<Tally>> by_thread_;
  std::vector<BinSum> totals_;
};

[[noreturn]] void ThrowWrongNumberOfValues(std::size_t given,
                                           std::size_t needed);

template <class Axes, bool kWeighted>
class RegionHandle;

// The `histogram` that a rule is given. Its methods take a value for each axis,
// and then a weight if the histogram has them. `Axes` is a tuple of the bins'
// types, or a vector of Bins.
template <class Axes, bool kWeighted>
class HistogramHandle {
  static constexpr bool kHasAnyAxes = std::is_same_v<Axes, std::vector<Bins>>;
  static constexpr bool kMayHaveOneAxis = [] {
    if constexpr (kHasAnyAxes) {
      return true;
    } else {
      return std::tuple_size_v<Axes> == 1;
    }
  }();

 public:
  HistogramHandle(Tally& tally, const Mask& active)
      : tally_(tally),
        next_(tally.next()),
        full_(tally.queue_end()),
        begin_(tally.axis(0).index().first_edge),
        end_(tally.axis(0).index().last_edge),
        values_(tally.axes() + (kWeighted ? 1 : 0)),
        active_(active),
        keeps_all_(tally.is_counting_bin_by_bin()) {}

  // Counts one for each query. A value that is outside the bins, or is NaN, is
  // dropped.
  void Add(const auto& first, const auto&... others) {
    if constexpr (requires { first.is_measured(); }) {
      // Such a square is never negative or NaN, which allows a shorter way.
      if (first.is_measured()) {
        const auto lanes = OnLanes(first, others...);
        return keeps_all_ ? Queue(true, lanes)
                          : Queue(Any(lanes[0] < end_), lanes);
      }
    }
    AddIf(true, first, others...);
  }

  void AddIf(const Mask& condition, const auto&... values) {
    auto lanes = OnLanes(values...);
    Mask kept = condition && lanes[0] < end_;
    if (kMayHaveOneAxis) kept = kept && lanes[0] >= begin_;
    lanes[0] = Select(kept, lanes[0], kInfinity);
    Queue(Any(kept), lanes);
  }

  void AddIf(const Mask& condition,
             std::span<const Reals> values) requires kHasAnyAxes {
    RequireValues(values.size());
    const Mask kept = condition && values[0] >= begin_ && values[0] < end_;
    for (std::size_t row = 1; row < values.size(); ++row)
      next_[row * Tally::kCapacity] = values[row];
    Queue(Any(kept), std::array{Select(kept, values[0], kInfinity)});
  }

  // Counts `count` for each query, or once in SummarizeNodes. The weight is
  // that of them all.
  void AddMany(const Integers& count, const auto&... values) {
    tally_.AddMany(count, OnLanes(values...).data(), active_);
  }

  void AddMany(const Integers& count,
               std::span<const Reals> values) requires kHasAnyAxes {
    RequireValues(values.size());
    tally_.AddMany(count, values.data(), active_);
  }

  // For the engine.
  void Close() { tally_.Accept(next_, active_); }

 private:
  friend class RegionHandle<Axes, kWeighted>;

  void Reopen() { next_ = tally_.next(); }
  // Of the next entry.
  void SetLayers(const Reals& layers) { next_[-Tally::kCapacity] = layers; }

  template <std::size_t kPlace, class Value>
  static Reals OnLanesAt(const Value& value) {
    if constexpr (kHasAnyAxes) {
      if constexpr (std::is_convertible_v<Value, Reals>) {
        return value;
      } else {
        return value.squared();
      }
    } else if constexpr (kPlace >= std::tuple_size_v<Axes>) {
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

  void RequireValues(std::size_t count) const {
    if (count != values_) [[unlikely]] {
      ThrowWrongNumberOfValues(count, values_);
    }
  }

  template <class... Value>
  auto OnLanes(const Value&... values) const {
    constexpr std::size_t kValues = sizeof...(Value);
    if constexpr (kHasAnyAxes) {
      RequireValues(kValues);
    } else {
      static_assert(
          kValues == std::tuple_size_v<Axes> + (kWeighted ? 1 : 0),
          "A histogram takes a value for each axis, and then a weight "
          "if it is a WeightedHistogram.");
    }
    return [&]<std::size_t... kPlace>(std::index_sequence<kPlace...>) {
      return std::array<Reals, kValues>{OnLanesAt<kPlace>(values)...};
    }
    (std::index_sequence_for<Value...>());
  }

  // An entry that is not kept is overwritten by the next. That takes no branch.
  template <std::size_t kValues>
  void Queue(bool is_kept, const std::array<Reals, kValues>& values) {
    for (std::size_t row = 0; row < kValues; ++row)
      next_[row * Tally::kCapacity] = values[row];
    next_ =
        __builtin_expect_with_probability(is_kept, 1, 0.5) ? next_ + 1 : next_;
    if (next_ == full_) [[unlikely]] {
      Close();
      Reopen();
    }
  }

  Tally& tally_;
  Reals* next_;  // The place in the queue for the next entry.
  const Reals* full_;
  // The first and last edge of the first axis.
  double begin_;
  double end_;
  std::size_t values_;  // That an entry has.
  Mask active_;
  // Whether an entry costs the tally less than it costs to test it here.
  bool keeps_all_;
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

inline std::vector<Bins> AsAxes(const std::vector<Bins>& axes) { return axes; }

template <class... Axis>
BinTables TablesOf(const std::tuple<Axis...>& axes, bool on_sphere) {
  return std::apply(
      [&](const auto&... axis) { return BinTables{axis.table(on_sphere)...}; },
      axes);
}
// Throws InputError if there is no axis.
BinTables TablesOf(const std::vector<Bins>& axes, bool on_sphere);

template <class Rule>
using AxesOf = decltype(AsAxes(std::declval<const Rule&>().HistogramBins()));

template <class HandleOfTally>
class TallyStore {
 public:
  using Handle = HandleOfTally;
  using Scalar = Handle;

  TallyStore(Tallies& kind, const auto& /*grain*/)
      : tally_(kind.OfThisThread()) {}

  void Update(int /*block*/, const Mask& active, auto step) {
    Handle histogram(tally_, active);
    step(histogram);
    histogram.Close();
  }
  void UpdateTotals(auto step) { Update(0, Mask::First(1), step); }
  void UpdateLane(int /*block*/, int /*lane*/, auto step) {
    UpdateTotals(step);
  }

 private:
  Tally& tally_;
};

template <class Axes, bool kWeighted>
class HistogramKind : public Tallies {
 public:
  using Store = TallyStore<HistogramHandle<Axes, kWeighted>>;

  HistogramKind(const auto& rule, ResultSetting& setting)
      : Tallies(TablesOf(AsAxes(rule.HistogramBins()), setting.on_sphere()),
                kWeighted, setting) {}
};

// A rule without bins is given a stand-in for them, to get one clear error.
template <class Rule, bool kWeighted>
struct HistogramKindFor {
  using Type = HistogramKind<std::tuple<Bins>, kWeighted>;
  static consteval bool Fits() {
    // clang-format off
    COPSE_REQUIRE((!std::is_class_v<Rule>),
        "has a histogram, so it needs `auto HistogramBins() const`, which gives a copse::Bins or DistanceBins, a std::tuple of them, or a std::vector of Bins.")
    return true;
    // clang-format on
  }
};
template <class Rule, bool kWeighted>
requires requires(const Rule& rule) { AsAxes(rule.HistogramBins()); }
struct HistogramKindFor<Rule, kWeighted>
    : PlainKind<HistogramKind<AxesOf<Rule>, kWeighted>> {};

template <class Rule>
struct KindFor<Histogram, Rule> : HistogramKindFor<Rule, false> {};
template <class Rule>
struct KindFor<WeightedHistogram, Rule> : HistogramKindFor<Rule, true> {};

}  // namespace copse::internal
