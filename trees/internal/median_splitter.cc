#include "copse/trees/internal/median_splitter.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>
#include <numeric>

#include "copse/base/internal/hash.h"
#include "copse/base/lanes.h"

namespace copse::internal {
namespace {

constexpr PartTag<double> kTag;
constexpr std::int64_t kStep = kPartLanes;

// Up to here, comparing every key with every other beats partitioning.
constexpr std::int64_t kFewKeys = 16;

constexpr unsigned kAllLanes = (1U << kStep) - 1;

// For each set of lanes, their numbers in order.
constexpr auto kChosenLanes = [] {
  std::array<std::array<std::int64_t, kStep>, kAllLanes + 1> table{};
  for (unsigned lanes = 0; lanes <= kAllLanes; ++lanes) {
    int place = 0;
    for (int lane = 0; lane < kStep; ++lane) {
      if ((lanes >> lane & 1) != 0) table[lanes][place++] = lane;
    }
  }
  return table;
}();

unsigned LanesOf(hn::Mask<PartTag<double>> mask) {
  std::array<std::uint8_t, 8> bits{};
  hn::StoreMaskBits(kTag, mask, bits.data());
  return bits[0];
}

// Writes a whole vector that starts with the chosen lanes, and counts those.
// Highway's own Compress copies its table at each call under g++ 12, and the
// instruction behind its CompressStore is very slow on Zen 4.
template <class T>
int StoreChosen(hn::Vec<PartTag<T>> values, unsigned lanes, T* to) {
  constexpr PartTag<T> kValues;
  const auto order = hn::SetTableIndices(kValues, kChosenLanes[lanes].data());
  hn::StoreU(hn::TableLookupLanes(values, order), kValues, to);
  return std::popcount(lanes);
}

// The highest of the keys that have at most `nth` others below them. Overwrites
// the places after the keys.
double NthOfFew(double* keys, std::int64_t count, std::int64_t nth) {
  for (std::int64_t at = 0; at < kFewKeys; at += kStep) {
    hn::StoreU(hn::Set(kTag, kInfinity), kTag, keys + count + at);
  }
  Reals highest = -kInfinity;
  for (std::int64_t at = 0; at < kFewKeys; at += kLanes) {
    const Reals some = Reals::Load(keys + at);
    Integers below = 0;
    for (int i = 0; i < kFewKeys; ++i) below += CountIf(keys[i] < some);
    highest = Max(highest, Select(below <= nth, some, -kInfinity));
  }
  return HighestLane(highest);
}

}  // namespace

MedianSplitter::MedianSplitter(const PointArrays& points, std::int64_t capacity)
    : points_(points),
      room_(capacity + 2 * kFewKeys),
      scratch_(2 * room_),
      marks_(capacity / kStep + 2 * kLanes) {}

void MedianSplitter::Enclose(std::int64_t begin, std::int64_t count,
                             double* box) const {
  for (int axis = 0; axis < points_.dimensions; ++axis) {
    const double* values = points_.along(axis) + begin;
    if (count < kLanes) {
      const auto [low, high] = std::minmax_element(values, values + count);
      *box++ = *low;
      *box++ = *high;
      continue;
    }
    Reals low = Reals::Load(values + count - kLanes);
    Reals high = low;
    for (std::int64_t at = 0; at + kLanes < count; at += kLanes) {
      low = Min(low, Reals::Load(values + at));
      high = Max(high, Reals::Load(values + at));
    }
    for (int i = 1; i < kParts; ++i) {
      low.parts[0] = hn::Min(low.parts[0], low.parts[i]);
      high.parts[0] = hn::Max(high.parts[0], high.parts[i]);
    }
    *box++ = hn::GetLane(hn::MinOfLanes(kTag, low.parts[0]));
    *box++ = hn::GetLane(hn::MaxOfLanes(kTag, high.parts[0]));
  }
}

int MedianSplitter::BroadestAxis(std::int64_t begin, std::int64_t count) const {
  constexpr std::int64_t kMostVectors = 8;
  const std::int64_t half = count / 2;
  const std::int64_t step = std::max<std::int64_t>(kLanes, half / kMostVectors);
  return ArgMax(points_.dimensions, [&](int axis) {
    const double* values = points_.along(axis) + begin;
    Reals sum = 0;
    for (std::int64_t at = 0; at + kLanes <= half; at += step) {
      sum += Breadth(Reals::Load(values + at), Reals::Load(values + at + half));
    }
    const auto lanes = sum.ToArray();
    return std::accumulate(lanes.begin(), lanes.end(), 0.0);
  });
}

std::int64_t MedianSplitter::CountBelow(std::int64_t begin, std::int64_t count,
                                        int axis, double place) const {
  const double* values = points_.along(axis) + begin;
  std::int64_t below = 0;
  for (std::int64_t at = 0; at < count; ++at)
    below += CountIf(values[at] < place);
  return below;
}

void MedianSplitter::Split(std::int64_t begin, std::int64_t count,
                           std::int64_t left, int axis) {
  MarkLeft(points_.along(axis) + begin, count, left);
  for (int other = 0; other < points_.dimensions; ++other) {
    Partition(points_.along(other) + begin, count);
  }
  Partition(points_.ids + begin, count);
}

double MedianSplitter::NthLowest(const double* keys, std::int64_t count,
                                 std::int64_t nth) {
  // Either array may also be the one being read: writing never runs ahead.
  double* const lower = scratch_.data();
  double* const higher = lower + room_;
  if (count <= kFewKeys) {
    std::copy_n(keys, count, lower);
    return NthOfFew(lower, count, nth);
  }
  while (true) {
    const std::uint64_t bits = SplitMix(0, pivots_++);
    const auto pick = [&](int shift) {
      return keys[((bits >> shift) & 0x1fffff) * count >> 21];
    };
    const double a = pick(0);
    const double b = pick(21);
    const double pivot = Max(Min(a, b), Min(Max(a, b), pick(42)));
    const auto pivots = hn::Set(kTag, pivot);
    std::int64_t below = 0;
    std::int64_t above = 0;
    const auto deal = [&](auto some) {
      below += StoreChosen(some, LanesOf(some < pivots), lower + below);
      above += StoreChosen(some, LanesOf(some > pivots), higher + above);
    };
    // The last vector ends with the keys, and its repeated lanes are dropped.
    const auto last =
        hn::IfThenElse(hn::FirstN(kTag, kStep - count % kStep), pivots,
                       hn::LoadU(kTag, keys + count - kStep));
    for (std::int64_t at = 0; at + kStep <= count; at += kStep) {
      deal(hn::LoadU(kTag, keys + at));
    }
    deal(last);
    if (nth >= below && nth < count - above) return pivot;
    double* const rest = nth < below ? lower : higher;
    nth -= nth < below ? 0 : count - above;
    count = rest == lower ? below : above;
    if (count <= kFewKeys) return NthOfFew(rest, count, nth);
    keys = rest;
  }
}

void MedianSplitter::MarkLeft(const double* keys, std::int64_t count,
                              std::int64_t left) {
  const double last = NthLowest(keys, count, left - 1);
  std::uint8_t* const marks = marks_.data();
  std::int64_t marked = 0;
  std::int64_t at = 0;
  for (; at + kStep <= count; at += kStep) {
    const auto goes_left = hn::LoadU(kTag, keys + at) <= hn::Set(kTag, last);
    hn::StoreMaskBits(kTag, goes_left, marks + at / kStep);
    marked += static_cast<std::int64_t>(hn::CountTrue(kTag, goes_left));
  }
  marks[at / kStep] = 0;
  for (; at < count; ++at) {
    marks[at / kStep] |= int{keys[at] <= last} << at % kStep;
    marked += int{keys[at] <= last};
  }
  // Of the points that tie with the last on the left, the later ones go right.
  for (at = count - 1; marked > left; --at) {
    marks[at / kStep] ^= int{keys[at] == last} << at % kStep;
    marked -= int{keys[at] == last};
  }
}

template <class T>
void MedianSplitter::Partition(T* values, std::int64_t count) {
  constexpr PartTag<T> kValues;
  const std::uint8_t* marks = marks_.data();
  T* const spare = reinterpret_cast<T*>(scratch_.data());
  T* left = values;
  T* right = spare;
  std::int64_t at = 0;
  for (; at + kStep <= count; at += kStep) {
    const auto some = hn::LoadU(kValues, values + at);
    const unsigned mark = *marks++;
    left += StoreChosen(some, mark, left);
    right += StoreChosen(some, mark ^ kAllLanes, right);
  }
  for (; at < count; ++at) {
    T*& side = (*marks >> at % kStep & 1) != 0 ? left : right;
    std::memmove(side++, values + at, sizeof(T));
  }
  std::memcpy(left, spare, (right - spare) * sizeof(T));
}

}  // namespace copse::internal
