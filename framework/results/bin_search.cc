#include "copse/framework/results/bin_search.h"

#include <algorithm>
#include <array>

namespace copse::internal {
namespace {

// Twice as many of these fit in a vector as doubles do.
const hn::Repartition<float, Reals::Tag> kFloats;
const hn::Repartition<std::int32_t, Reals::Tag> kInts;
const hn::Repartition<std::uint32_t, Reals::Tag> kUnsigned;
using Floats = hn::Vec<decltype(kFloats)>;
using Ints = hn::Vec<decltype(kInts)>;
constexpr int kRoughLanes = 2 * kPartLanes;

Floats LoadAsFloats(const double* values) {
  const auto half = [&](int first) {
    return hn::DemoteTo(hn::Rebind<float, Reals::Tag>(),
                        hn::LoadU(Reals::Tag(), values + first));
  };
  return hn::Combine(kFloats, half(kPartLanes), half(0));
}

// To within 5e-7 of itself, or 1e-18.
Floats RoughRoot(Floats x) {
  if (HWY_ARCH_X86 == 0) return hn::Sqrt(x);
  x = hn::Max(x, hn::Set(kFloats, 1e-36F));
  const Floats inverse = hn::ApproximateReciprocalSqrt(x);
  const Floats root = x * inverse;
  return root * hn::NegMulAdd(root, inverse * hn::Set(kFloats, 0.5F),
                              hn::Set(kFloats, 1.5F));
}

// To within 4e-5. Its bits rise with a number's logarithm, and a polynomial of
// its mantissa bends the straight pieces. What is not a positive, finite number
// gives a result beyond 126 on either side.
Floats RoughLog2(Floats x) {
  const Floats one = hn::Set(kFloats, 1);
  const Floats mantissa = hn::Or(
      hn::And(x, hn::BitCast(kFloats, hn::Set(kInts, (1 << 23) - 1))), one);
  constexpr std::array kBend = {0.0430049561F, -0.402513385F, 1.58947432F,
                                -3.48987865F,  4.04785538F,   -1.7879262F};
  Floats bend = hn::Set(kFloats, kBend[0]);
  for (std::size_t i = 1; i < kBend.size(); ++i)
    bend = hn::MulAdd(bend, mantissa, hn::Set(kFloats, kBend[i]));
  return hn::MulAdd(
      hn::ConvertTo(kFloats, hn::BitCast(kInts, x) - hn::BitCast(kInts, one)),
      hn::Set(kFloats, 0x1p-23F), bend);
}

HWY_NOINLINE Ints BinsOneByOne(const BinTable& table, const double* values) {
  std::array<std::int32_t, kRoughLanes> bins;
  for (int i = 0; i < kRoughLanes; ++i)
    bins[i] = static_cast<std::int32_t>(table.BinOf(values[i]));
  return hn::LoadU(kInts, bins.data());
}

// Gives a function from some values to their bins, where along(floats) is what
// the edges are evenly spaced in. Outside the bins, it gives any other number.
auto BinsBySpacing(const BinTable& table, const BinTable::Spacing& spacing,
                   auto along) {
  const auto all = [](double x) {
    return hn::Set(kFloats, static_cast<float>(x));
  };
  return [&table, along, scale = all(spacing.scale),
          least = all(-spacing.offset - 0.5 - spacing.error),
          most = all(-spacing.offset - 0.5 + spacing.error),
          rounder = all(0x1.8p23)](const double* values) {
    const Floats x = along(LoadAsFloats(values));
    const Ints low = hn::BitCast(kInts, hn::MulAdd(x, scale, least) + rounder);
    const Ints high = hn::BitCast(kInts, hn::MulAdd(x, scale, most) + rounder);
    if (hn::AllFalse(kInts, low != high)) [[likely]] {
      return low - hn::BitCast(kInts, rounder);
    }
    return BinsOneByOne(table, values);
  };
}

// The same for any edges, and for whole entries.
void LookUpBins(const BinTable& table, const Reals* values, int entries,
                std::int32_t* bins) {
  const BinTable::Index index = table.index();
  const hn::Rebind<std::int32_t, Reals::Tag> narrow;
  for (int i = 0; i < entries; ++i) {
    const Mask inside = index.Contains(values[i]);
    Integers found = Select(inside, index.Guess(values[i]), -1);
    if (!index.is_exact) {
      ForEachLane(
          inside && values[i] < LookUp(table.edges().data(), Max(found, 0)),
          [&](int lane) {
            SetLane(found, lane, table.BinOf(GetLane(values[i], lane)));
          });
    }
    ForEachPart([&](int part) {
      const auto halves = hn::BitCast(kInts, found.parts[part]);
      hn::StoreU(hn::LowerHalf(narrow, hn::ConcatEven(kInts, halves, halves)),
                 narrow, bins + std::ptrdiff_t{i} * kLanes + part * kPartLanes);
    });
  }
}

}  // namespace

HWY_FLATTEN void SearchAxis(const BinTable& table, const Reals* values,
                            int entries, std::int32_t earlier,
                            std::int32_t* bins) {
  const auto* const flat = reinterpret_cast<const double*>(values);
  const Ints width = hn::Set(kInts, table.bins());
  const Ints dropped = hn::Set(kInts, std::max(earlier, 1) * table.bins()) +
                       hn::And(hn::Iota(kInts, 0), hn::Set(kInts, kLanes - 1));
  const auto add_axis = [&](int first, Ints found) {
    const auto inside = hn::RebindMask(
        kInts, hn::BitCast(kUnsigned, found) < hn::BitCast(kUnsigned, width));
    if (earlier > 0)
      found = hn::Min(hn::LoadU(kInts, bins + first) * width + found, dropped);
    hn::StoreU(hn::IfThenElse(inside, found, dropped), kInts, bins + first);
  };
  if (const auto& spacing = table.spacing()) {
    const auto search = [&](auto along) {
      const auto bins_of = BinsBySpacing(table, *spacing, along);
      for (int first = 0; first < entries * kLanes; first += kRoughLanes)
        add_axis(first, bins_of(flat + first));
    };
    switch (spacing->kind) {
      case BinTable::Spacing::kValues:
        return search([](Floats x) { return x; });
      case BinTable::Spacing::kRoots:
        return search([](Floats x) { return RoughRoot(x); });
      case BinTable::Spacing::kLogarithms:
        return search([](Floats x) { return RoughLog2(x); });
    }
  }
  for (int entry = 0; entry < entries; entry += 2) {
    std::array<std::int32_t, std::size_t{2} * kLanes> found;
    LookUpBins(table, values + entry, 2, found.data());
    for (int first = 0; first < 2 * kLanes; first += kRoughLanes)
      add_axis(entry * kLanes + first, hn::LoadU(kInts, &found[first]));
  }
}

}  // namespace copse::internal
