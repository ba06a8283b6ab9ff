#pragma once

#include "copse/framework/results/histogram.h"
#include "copse/framework/results/region_tally.h"

// The kind of result for ByRegion.
namespace copse::internal {

// The `histogram` that such a rule is given.
template <class Axes, bool kWeighted>
class RegionHandle {
  using Plain = HistogramHandle<Axes, kWeighted>;

  // It has a histogram's methods, for the pairs with one region's references.
  struct ToRegion {
    void Add(const auto&... values) const {
      if (has_layers) [[likely]] {
        handle.plain_.SetLayers(layers);
        return handle.plain_.Add(values...);
      }
      AddMany(1, values...);
    }
    void AddIf(const Mask& condition, const auto&... values) const {
      if (has_layers) [[likely]] {
        handle.plain_.SetLayers(layers);
        return handle.plain_.AddIf(condition, values...);
      }
      AddMany(CountIf(condition), values...);
    }
    void AddMany(const Integers& count, const auto&... values) const {
      handle.tally_.AddMany(region, count,
                            handle.plain_.OnLanes(values...).data(),
                            handle.plain_.active_ && count != 0);
    }

    RegionHandle& handle;
    std::int64_t region;
    bool has_layers;
    Reals layers;
  };

  struct FromRegions {
    // What it returns serves until the next call.
    ToRegion To(std::int64_t region) const {
      const bool has_layers = handle.OpenLayers(region);
      return {handle, region, has_layers, handle.tally_.recent(region).layers};
    }

    RegionHandle& handle;
  };

 public:
  RegionHandle(Tally& tally, const Mask& active)
      : tally_(static_cast<RegionTally&>(tally)), plain_(tally, active) {}

  // What it returns serves until the next call.
  FromRegions From(const Integers& regions) {
    tally_.SetQueries(regions, plain_.active_);
    return {*this};
  }

  // For the engine.
  void Close() { plain_.Close(); }

 private:
  bool OpenLayers(std::int64_t region) {
    if (tally_.recent(region).reference == region) [[likely]] {
      return true;
    }
    plain_.Close();
    const bool is_open = tally_.Open(region);
    plain_.Reopen();
    return is_open;
  }

  RegionTally& tally_;
  Plain plain_;
};

template <class Axes, bool kWeighted>
class ByRegionKind : public Tallies {
 public:
  using Store = TallyStore<RegionHandle<Axes, kWeighted>>;

  ByRegionKind(const auto& rule, ResultSetting& setting)
      : Tallies(TablesOf(AsAxes(rule.HistogramBins()), setting.on_sphere()),
                kWeighted, setting, rule.RegionCount()) {}

  RegionTotals Collect() { return CollectByRegion(); }
};

// A rule without its bins or regions is given stand-ins, to get one clear
// error.
template <class Rule, bool kWeighted>
struct ByRegionKindFor {
  using Type = ByRegionKind<std::tuple<Bins>, kWeighted>;
  static consteval bool Fits() {
    // clang-format off
    COPSE_REQUIRE((!std::is_class_v<Rule>),
        "has a histogram by region, so it needs `auto HistogramBins() const` and `std::int64_t RegionCount() const`.")
    return true;
    // clang-format on
  }
};
template <class Rule, bool kWeighted>
requires requires(const Rule& rule) {
  AsAxes(rule.HistogramBins());
  rule.RegionCount();
}
struct ByRegionKindFor<Rule, kWeighted>
    : PlainKind<ByRegionKind<AxesOf<Rule>, kWeighted>> {};

template <class Rule>
struct KindFor<ByRegion<Histogram>, Rule> : ByRegionKindFor<Rule, false> {};
template <class Rule>
struct KindFor<ByRegion<WeightedHistogram>, Rule>
    : ByRegionKindFor<Rule, true> {};

}  // namespace copse::internal
