#include "copse/framework/results/tally.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <utility>

#include "copse/framework/results/bin_search.h"

namespace copse::internal {
namespace {

// Up to so many bins, a pass over the queue for each is quicker than looking up
// each value.
constexpr int kMostBinsToCount = kParts <= 2 ? 12 : 6;
constexpr int kMostBinsToWeigh = kParts <= 2 ? 6 : 3;

// So many fit in the fastest cache, beside the queue.
constexpr std::int64_t kMostSumsWithCopies = 2048;

template <class T>
T SumOf(const Lanes<T>& lanes) {
  auto sum = lanes.parts[0];
  for (int i = 1; i < kParts; ++i) sum = hn::Add(sum, lanes.parts[i]);
  return hn::GetLane(hn::SumOfLanes(PartTag<T>(), sum));
}

// A range that holds every lane of some entries, and is wider than it need be
// by at most a millionth. Its top may be NaN in place of infinity. If a lane is
// negative, it is the whole line.
//
// The bits of other numbers rise with them, and processors compare their halves
// as integers much faster than they compare doubles.
std::pair<double, double> RangeAround(const Reals* entries, int size) {
  const hn::Repartition<std::uint32_t, Reals::Tag> halves;
  auto least = hn::Set(halves, ~0U);
  auto most = hn::Zero(halves);
#pragma GCC unroll 4
  for (int i = 0; i < size; ++i) {
    auto low = hn::BitCast(halves, entries[i].parts[0]);
    auto high = low;
    for (int part = 1; part < kParts; ++part) {
      low = hn::Min(low, hn::BitCast(halves, entries[i].parts[part]));
      high = hn::Max(high, hn::BitCast(halves, entries[i].parts[part]));
    }
    least = hn::Min(least, low);
    most = hn::Max(most, high);
  }
  const PartTag<std::uint64_t> whole;
  const auto top = std::bit_cast<double>(
      hn::GetLane(hn::MaxOfLanes(whole, hn::BitCast(whole, most))));
  if (std::signbit(top)) return {-kInfinity, kInfinity};
  const Reals::Tag reals;
  return {hn::GetLane(hn::MinOfLanes(reals, hn::BitCast(reals, least))), top};
}

// One lane, as a pointer. The compiler may not put the read off.
template <class Pointer>
Pointer ReadNow(const Integers& lanes, int lane) {
  return std::bit_cast<Pointer>(std::int64_t{
      reinterpret_cast<const volatile std::int64_t*>(&lanes)[lane]});
}

}  // namespace

Tally::Tally(const BinTables& axes, std::int64_t bins, bool is_weighted,
             bool has_layers)
    : axes_(axes),
      bins_(bins),
      is_weighted_(is_weighted),
      has_layers_(has_layers),
      queue_((axes.size() + 2) * kCapacity, 0),
      copies_(static_cast<int>(std::bit_floor<std::size_t>(
          std::clamp<std::int64_t>(kMostSumsWithCopies / bins, 1, kLanes)))) {
  ReserveLayers(1);
}

void Tally::Flush() {
  const int entries = std::exchange(queued_, 0);
  flushed_entries_ += entries;
  is_counting_bin_by_bin_ = AddBinByBin(entries);
  if (!is_counting_bin_by_bin_) AddOneByOne(entries);
}

// Does nothing, and returns false, unless the entries fall in a few bins of one
// axis, in one layer.
HWY_FLATTEN bool Tally::AddBinByBin(int entries) {
  if (axes_.size() > 1 || flushes_before_retry_-- > 0) return false;
  std::int64_t start = 0;
  if (has_layers_) {
    const Reals* const layers = Layers();
    start = GetLane(BitsOf(layers[0]), 0);
    Mask differs = false;
    for (int i = 0; i < entries; ++i)
      differs = differs || BitsOf(layers[i]) != start;
    if (Any(differs)) return false;
  }
  const auto [least, most] = RangeAround(Row(0), entries);
  const std::int64_t lowest = axis(0).BinOf(least);
  const std::int64_t highest = axis(0).BinOf(most);
  const std::int64_t excess =
      highest - lowest + 1 -
      (is_weighted_ ? kMostBinsToWeigh : kMostBinsToCount);
  // The further it misses by, the less likely the next try is to pay.
  flushes_before_retry_ =
      static_cast<int>(std::clamp<std::int64_t>(2 * (excess - 1), 0, 64));
  if (excess > 0) return false;
  is_weighted_ ? WeighBinByBin(entries, start, lowest, highest)
               : CountBinByBin(entries, start, lowest, highest);
  return true;
}

// Either bin may be just outside the histogram, as in the next function.
void Tally::CountBinByBin(int entries, std::int64_t start, std::int64_t lowest,
                          std::int64_t highest) {
  const Reals* const values = Row(0);
  std::int64_t before = 0;
  for (std::int64_t bin = lowest; bin < highest; ++bin) {
    const Reals edge = axis(0).edges()[bin + 1];
    Integers counts = 0;
#pragma GCC unroll 4
    for (int i = 0; i < entries; ++i)
      counts = CountUp(counts, values[i] < edge);
    const std::int64_t below = SumOf(counts);
    counts_[SlotOf(start + bin)] += below - before;
    before = below;
  }
  counts_[SlotOf(start + highest)] += std::int64_t{entries} * kLanes - before;
}

// A difference of two sums would lose the weight of a light bin to rounding, so
// each bin is summed by itself.
void Tally::WeighBinByBin(int entries, std::int64_t start, std::int64_t lowest,
                          std::int64_t highest) {
  const Reals* const values = Row(0);
  const Reals* const weights = Row(1);
  for (std::int64_t bin = Max(lowest, 0); bin <= Min(highest, bins_ - 1);
       ++bin) {
    const Reals low = axis(0).edges()[bin];
    const Reals high = axis(0).edges()[bin + 1];
    Integers counts = 0;
    Reals weight = 0;
#pragma GCC unroll 4
    for (int i = 0; i < entries; ++i) {
      const Mask inside = values[i] >= low && values[i] < high;
      counts = CountUp(counts, inside);
      weight += ZeroUnless(inside, weights[i]);
    }
    counts_[SlotOf(start + bin)] += SumOf(counts);
    weighed_[SlotOf(start + bin)][1] += SumOf(weight);
  }
}

// Calls add(sum, entry, lane) for each value, with the sum of its bin.
// slots_of(entry) gives the bins.
template <class Sum>
void Tally::Scatter(int entries, auto slots_of, std::vector<Sum>& sums,
                    auto add) const {
  std::array<std::int64_t, kLanes> firsts;
  for (int lane = 0; lane < kLanes; ++lane) {
    firsts[lane] =
        std::bit_cast<std::int64_t>(&sums[SlotOf(0) + (lane & (copies_ - 1))]);
  }
  const Integers first = Integers::Load(firsts.data());
  const int bits = std::countr_zero(sizeof(Sum) * copies_);
  std::array<Integers, kCapacity> addresses;
  const Reals* const layers = has_layers_ ? Layers() : nullptr;
  const auto locate = [&](int entry) {
    Integers slots = slots_of(entry);
    if (layers != nullptr) slots += BitsOf(layers[entry]);
    addresses[entry] = first + ShiftLeft(slots, bits);
  };
  const auto add_entry = [&](int entry) {
    // All eight are read before a sum is written. Otherwise the processor may
    // make each read wait for the last write, which takes three times as long.
    std::array<Sum*, kLanes> to;
    for (int lane = 0; lane < kLanes; ++lane)
      to[lane] = ReadNow<Sum*>(addresses[entry], lane);
    for (int lane = 0; lane < kLanes; ++lane) add(*to[lane], entry, lane);
  };
  // The two steps use different parts of the processor, so they are made to
  // overlap.
  const int ahead = std::min(entries, 8);
  for (int entry = 0; entry < ahead; ++entry) locate(entry);
  for (int entry = ahead; entry < entries; ++entry) {
    locate(entry);
    add_entry(entry - ahead);
  }
  for (int entry = entries - ahead; entry < entries; ++entry) add_entry(entry);
}

HWY_FLATTEN void Tally::AddOneByOne(int entries) {
  const auto scatter = [&](auto slots_of) {
    if (is_weighted_) {
      Scatter(entries, slots_of, weighed_,
              [weights = Row(axes_.size())](Weighed& sum, int entry, int lane) {
                sum += Weighed{1, GetLane(weights[entry], lane)};
              });
    } else {
      Scatter(
          entries, slots_of, counts_,
          [](std::int64_t& count, int /*entry*/, int /*lane*/) { ++count; });
    }
  };
  std::array<std::int32_t, std::size_t{kCapacity} * kLanes> bins;
  std::int32_t earlier = 0;
  for (std::size_t row = 0; row < axes_.size(); ++row) {
    SearchAxis(axis(row), Row(row), entries, earlier, bins.data());
    earlier = std::max(earlier, 1) * axis(row).bins();
  }
  scatter([&](int entry) {
    const hn::Rebind<std::int32_t, Integers::Tag> narrow;
    return FromParts<Integers>([&](int part) {
      return hn::PromoteTo(
          Integers::Tag(),
          hn::LoadU(narrow, &bins[entry * kLanes + part * kPartLanes]));
    });
  });
}

void Tally::AddMany(const Integers& count, const Reals* values,
                    const Mask& active) {
  ForEachSum(count, values, active,
             [&](int /*lane*/, std::int64_t bin, const BinSum& sum) {
               counts_[SlotOf(bin)] += sum.count;
               if (is_weighted_) weighed_[SlotOf(bin)][1] += sum.weight;
             });
}

std::int64_t Tally::bytes_per_layer() const {
  return StartOf(1) * copies_ * std::int64_t{sizeof(std::int64_t)} *
         (is_weighted_ ? 3 : 1);
}

void Tally::ReserveLayers(std::int64_t layers) {
  const std::int64_t slots = StartOf(layers) * copies_;
  if (slots <= std::ssize(counts_)) return;
  counts_.resize(slots);
  if (is_weighted_) weighed_.resize(slots);
}

void Tally::AddLayerTo(std::int64_t layer, std::span<BinSum> totals) {
  if (queued_ > 0) Flush();
  std::int64_t slot = SlotOf(StartOf(layer));
  for (BinSum& total : totals) {
    for (int copy = 0; copy < copies_; ++copy, ++slot) {
      total.count += counts_[slot];
      if (!is_weighted_) continue;
      const Weighed sum = weighed_[slot];
      total = total + BinSum{static_cast<std::int64_t>(sum[0]), sum[1]};
    }
  }
}

void Tally::ClearLayers(std::int64_t layers) {
  const std::int64_t slots = StartOf(layers) * copies_;
  std::fill_n(counts_.begin(), slots, 0);
  if (is_weighted_) std::fill_n(weighed_.begin(), slots, Weighed{});
}

}  // namespace copse::internal
