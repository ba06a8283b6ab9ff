#pragma once

// These set Highway up, so they come first.
// clang-format off
#include "copse/base/internal/language.h"
#include "copse/base/internal/vector_layout.h"
// clang-format on

#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>
#include <utility>

// Eight numbers at once, with the operators of one. Each function here also
// takes plain numbers, so one expression serves a block of queries and a node.
//
// Nothing here is always_inline. Hot functions are flattened instead, and g++
// 12 stops flattening at such a function, which leaves a rule's methods as
// calls.
namespace copse {

inline constexpr int kLanes = 8;

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

namespace internal {

namespace hn = hwy::HWY_NAMESPACE;

// Lanes are held in as many of the machine's vectors as they need.
template <class T>
using PartTag = hn::CappedTag<T, kLanes>;
inline constexpr int kPartLanes = hn::MaxLanes(PartTag<double>());
inline constexpr int kParts = kLanes / kPartLanes;

// With no loop, which would keep the parts out of registers for longer.
template <int kFirst = 0, class Step>
void ForEachPart(Step step) {
  step(kFirst);
  if constexpr (kFirst + 1 < kParts) ForEachPart<kFirst + 1>(step);
}

template <class Result, class Make>
Result FromParts(Make make) {
  Result result;
  ForEachPart([&](int i) { result.parts[i] = make(i); });
  return result;
}

}  // namespace internal

// A truth value for each lane. It is no condition for `if`: see `Select`.
struct Mask {
  Mask() = default;
  Mask(const Mask& other) { *this = other; }
  Mask& operator=(const Mask& other) {  // NOLINT(*-self-assignment)
    internal::ForEachPart([&](int i) { parts[i].raw = other.parts[i].raw; });
    return *this;
  }
  template <std::same_as<bool> Bool>
  Mask(Bool value) : Mask(First(value ? kLanes : 0)) {}  // NOLINT

  // It exists only to explain the mistake.
  template <bool kIsOneValue = false>
  explicit operator bool() const {
    static_assert(
        kIsOneValue,
        "A Mask holds a truth value for each lane, so `if` and `?:` "
        "cannot test it. Write copse::Select(mask, yes, no) to choose "
        "lane by lane, or test copse::Any(mask).");
    return false;
  }

  // For Copse's own use, as is all that follows but the operators. True in the
  // first `count`.
  static Mask First(int count) {
    return internal::FromParts<Mask>([&](int i) {
      return internal::hn::FirstN(internal::PartTag<double>(),
                                  std::clamp(count - i * internal::kPartLanes,
                                             0, internal::kPartLanes));
    });
  }

  static Mask OfBits(unsigned bits) {
    return internal::FromParts<Mask>([&](int i) {
      const std::array<std::uint8_t, 8> stored = {
          static_cast<std::uint8_t>(bits >> (i * internal::kPartLanes) &
                                    ((1U << internal::kPartLanes) - 1))};
      return internal::hn::LoadMaskBits(internal::PartTag<double>(),
                                        stored.data());
    });
  }

  // Bit i tells of lane i.
  unsigned bits() const {
    unsigned all = 0;
    for (int i = 0; i < internal::kParts; ++i) {
      std::array<std::uint8_t, 8> stored{};
      internal::hn::StoreMaskBits(internal::PartTag<double>(), parts[i],
                                  stored.data());
      all |= unsigned{stored[0]} << (i * internal::kPartLanes);
    }
    return all;
  }

  friend Mask operator&&(const Mask& a, const Mask& b) {
    return internal::FromParts<Mask>(
        [&](int i) { return internal::hn::And(a.parts[i], b.parts[i]); });
  }
  friend Mask operator||(const Mask& a, const Mask& b) {
    return internal::FromParts<Mask>(
        [&](int i) { return internal::hn::Or(a.parts[i], b.parts[i]); });
  }
  // Without these, the built-in operators on two bools would match as well.
#define COPSE_WITH_BOOL(op)                        \
  template <std::same_as<bool> Bool>               \
  friend Mask operator op(const Mask& a, Bool b) { \
    return a op Mask(b);                           \
  }                                                \
  template <std::same_as<bool> Bool>               \
  friend Mask operator op(Bool a, const Mask& b) { \
    return Mask(a) op b;                           \
  }
  COPSE_WITH_BOOL(&&)
  COPSE_WITH_BOOL(||)
#undef COPSE_WITH_BOOL
  friend Mask operator!(const Mask& a) {
    return internal::FromParts<Mask>(
        [&](int i) { return internal::hn::Not(a.parts[i]); });
  }

  internal::hn::Mask<internal::PartTag<double>> parts[internal::kParts];
};

// T is double or std::int64_t. A plain number converts to equal lanes, and
// integers convert to reals.
template <class T>
struct Lanes {
  using Tag = internal::PartTag<T>;

  Lanes() = default;
  // g++ copies a plain struct 16 bytes at a time, and loading a whole vector
  // from such pieces stalls.
  Lanes(const Lanes& other) { *this = other; }
  Lanes& operator=(const Lanes& other) {  // NOLINT(*-self-assignment)
    internal::ForEachPart([&](int i) { parts[i].raw = other.parts[i].raw; });
    return *this;
  }
  template <class Number>
  requires std::integral<Number> ||
      (std::floating_point<Number>&& std::floating_point<T>)
          Lanes(Number value) {  // NOLINT
    for (auto& part : parts) {
      part = internal::hn::Set(Tag(), static_cast<T>(value));
    }
  }
  template <std::integral Integer>
  requires std::floating_point<T>
  // NOLINTNEXTLINE(google-explicit-constructor)
  Lanes(const Lanes<Integer>& other) {
    internal::ForEachPart([&](int i) {
      parts[i] = internal::hn::ConvertTo(Tag(), other.parts[i]);
    });
  }

  // From kLanes numbers that lie side by side.
  static Lanes Load(const T* values) {
    return internal::FromParts<Lanes>([&](int i) {
      return internal::hn::LoadU(Tag(), values + i * internal::kPartLanes);
    });
  }

  void Store(T* values) const {
    internal::ForEachPart([&](int i) {
      internal::hn::StoreU(parts[i], Tag(), values + i * internal::kPartLanes);
    });
  }

  std::array<T, kLanes> ToArray() const {
    std::array<T, kLanes> values;
    Store(values.data());
    return values;
  }

#define COPSE_ARITHMETIC(op, function)                            \
  friend Lanes operator op(const Lanes& a, const Lanes& b) {      \
    return internal::FromParts<Lanes>(                            \
        [&](int i) { return function(a.parts[i], b.parts[i]); }); \
  }                                                               \
  Lanes& operator op##=(const Lanes& b) { return *this = *this op b; }
  COPSE_ARITHMETIC(+, internal::hn::Add)
  COPSE_ARITHMETIC(-, internal::hn::Sub)
  COPSE_ARITHMETIC(*, internal::hn::Mul)
  COPSE_ARITHMETIC(/, internal::hn::Div)
#undef COPSE_ARITHMETIC

  friend Lanes operator-(const Lanes& a) {
    return internal::FromParts<Lanes>(
        [&](int i) { return internal::hn::Neg(a.parts[i]); });
  }

  friend Mask operator<(const Lanes& a, const Lanes& b) {
    return Compare([&](int i) { return a.parts[i] < b.parts[i]; });
  }
  friend Mask operator==(const Lanes& a, const Lanes& b) {
    return Compare([&](int i) { return a.parts[i] == b.parts[i]; });
  }
  friend Mask operator<=(const Lanes& a, const Lanes& b) {
    if constexpr (std::integral<T>) {
      return !(b < a);
    } else {
      return Compare([&](int i) { return a.parts[i] <= b.parts[i]; });
    }
  }
  friend Mask operator>(const Lanes& a, const Lanes& b) { return b < a; }
  friend Mask operator>=(const Lanes& a, const Lanes& b) { return b <= a; }
  friend Mask operator!=(const Lanes& a, const Lanes& b) { return !(a == b); }

  // For Copse's own use, as is `Tag`.
  internal::hn::Vec<Tag> parts[internal::kParts];

 private:
  template <class Test>
  static Mask Compare(Test test) {
    return internal::FromParts<Mask>([&](int i) {
      return internal::hn::RebindMask(internal::PartTag<double>(), test(i));
    });
  }
};

using Reals = Lanes<double>;
using Integers = Lanes<std::int64_t>;

namespace internal {

template <class T>
inline constexpr bool kIsLanes = false;
template <class T>
inline constexpr bool kIsLanes<Lanes<T>> = true;
template <>
inline constexpr bool kIsLanes<Mask> = true;

template <class T>
inline constexpr bool kIsReal =
    std::floating_point<T> || std::same_as<T, Reals>;

// What a mixture of plain numbers and lanes is computed in.
template <class... T>
using CommonNumber =
    std::conditional_t<(kIsReal<T> || ...), double, std::int64_t>;
template <class... T>
using Common =
    std::conditional_t<(kIsLanes<T> || ...), Lanes<CommonNumber<T...>>,
                       CommonNumber<T...>>;

}  // namespace internal

inline bool Any(bool value) { return value; }
inline bool Any(const Mask& mask) {
  auto any = mask.parts[0];
  for (int i = 1; i < internal::kParts; ++i) {
    any = internal::hn::Or(any, mask.parts[i]);
  }
  return !internal::hn::AllFalse(internal::PartTag<double>(), any);
}

// Lane by lane, `condition ? yes : no`.
template <class Condition, class Yes, class No>
auto Select(const Condition& condition, const Yes& yes, const No& no) {
  using Value = internal::Common<Condition, Yes, No>;
  if constexpr (internal::kIsLanes<Condition>) {
    return internal::FromParts<Value>([&](int i) {
      const auto mask =
          internal::hn::RebindMask(typename Value::Tag(), condition.parts[i]);
      return internal::hn::IfThenElse(mask, Value(yes).parts[i],
                                      Value(no).parts[i]);
    });
  } else {
    return condition ? Value(yes) : Value(no);
  }
}

// 1 where the condition holds, else 0.
inline std::int64_t CountIf(bool condition) { return condition ? 1 : 0; }
inline Integers CountIf(const Mask& condition) {
  return -internal::FromParts<Integers>([&](int i) {
    const Integers::Tag tag;
    return internal::hn::VecFromMask(
        tag, internal::hn::RebindMask(tag, condition.parts[i]));
  });
}

template <class A, class B>
auto Min(const A& a, const B& b) {
  using Value = internal::Common<A, B>;
  if constexpr (internal::kIsLanes<Value>) {
    return internal::FromParts<Value>([&](int i) {
      return internal::hn::Min(Value(a).parts[i], Value(b).parts[i]);
    });
  } else {
    return Value(a) < Value(b) ? Value(a) : Value(b);
  }
}

template <class A, class B>
auto Max(const A& a, const B& b) {
  using Value = internal::Common<A, B>;
  if constexpr (internal::kIsLanes<Value>) {
    return internal::FromParts<Value>([&](int i) {
      return internal::hn::Max(Value(a).parts[i], Value(b).parts[i]);
    });
  } else {
    return Value(a) > Value(b) ? Value(a) : Value(b);
  }
}

// a * b + c, rounded once where the machine can. Not for exact results.
inline double MulAdd(double a, double b, double c) {
  return HWY_NATIVE_FMA ? std::fma(a, b, c) : a * b + c;
}
inline Reals MulAdd(const Reals& a, const Reals& b, const Reals& c) {
  return internal::FromParts<Reals>([&](int i) {
    return internal::hn::MulAdd(a.parts[i], b.parts[i], c.parts[i]);
  });
}

inline double Abs(double x) { return std::abs(x); }
inline Reals Abs(const Reals& x) {
  return internal::FromParts<Reals>(
      [&](int i) { return internal::hn::Abs(x.parts[i]); });
}

inline double Sqrt(double x) { return std::sqrt(x); }
inline Reals Sqrt(const Reals& x) {
  return internal::FromParts<Reals>(
      [&](int i) { return internal::hn::Sqrt(x.parts[i]); });
}

// Calls visit(lane) for each lane where the mask is true.
template <class Visit>
void ForEachLane(const Mask& mask, Visit visit) {
  for (unsigned bits = mask.bits(); bits != 0; bits &= bits - 1) {
    visit(std::countr_zero(bits));
  }
}

// Swaps rows and columns: lane j of rows[i] goes to lane i of rows[j].
inline void Transpose(std::array<Reals, kLanes>& rows) {
  using internal::kPartLanes;
  using Part [[gnu::vector_size(sizeof(double) * kPartLanes)]] = double;
  const auto swap_blocks = [&]<int kStep, int... kLane>(
      std::integral_constant<int, kStep>,
      std::integer_sequence<int, kLane...>) {
#pragma GCC unroll 8
    for (int row = 0; row < kLanes; ++row) {
      if ((row & kStep) != 0) continue;
      internal::ForEachPart([&](int i) {
        auto& upper = rows[row].parts[i].raw;
        auto& lower = rows[row + kStep].parts[i].raw;
        if constexpr (kStep >= kPartLanes) {
          if ((i * kPartLanes & kStep) == 0)
            std::swap(lower, rows[row].parts[i + kStep / kPartLanes].raw);
        } else {
          const auto a = std::bit_cast<Part>(upper);
          const auto b = std::bit_cast<Part>(lower);
          upper = std::bit_cast<std::decay_t<decltype(upper)>>(
              __builtin_shufflevector(
                  a, b,
                  (kLane & kStep ? kLane - kStep + kPartLanes : kLane)...));
          lower = std::bit_cast<std::decay_t<decltype(lower)>>(
              __builtin_shufflevector(
                  a, b,
                  (kLane & kStep ? kLane + kPartLanes : kLane + kStep)...));
        }
      });
    }
  };
  constexpr auto kAll = std::make_integer_sequence<int, kPartLanes>();
  swap_blocks(std::integral_constant<int, 1>(), kAll);
  swap_blocks(std::integral_constant<int, 2>(), kAll);
  swap_blocks(std::integral_constant<int, 4>(), kAll);
}

// Any other function, called for one lane after another.
template <class Function>
double Map(double x, Function function) {
  return function(x);
}
template <class Function>
Reals Map(const Reals& x, Function function) {
  std::array<double, kLanes> values = x.ToArray();
  for (double& value : values) value = function(value);
  return Reals::Load(values.data());
}

namespace internal {

// The same bits as the other type.
inline double RealOfBits(std::int64_t x) { return std::bit_cast<double>(x); }
inline Reals RealOfBits(const Integers& x) {
  return FromParts<Reals>(
      [&](int i) { return hn::BitCast(Reals::Tag(), x.parts[i]); });
}
inline std::int64_t BitsOf(double x) { return std::bit_cast<std::int64_t>(x); }
inline Integers BitsOf(const Reals& x) {
  return FromParts<Integers>(
      [&](int i) { return hn::BitCast(Integers::Tag(), x.parts[i]); });
}

inline double KeepBits(double x, std::int64_t bits) {
  return std::bit_cast<double>(BitsOf(x) & bits);
}
inline Reals KeepBits(const Reals& x, std::int64_t bits) {
  const Reals pattern = std::bit_cast<double>(bits);
  return FromParts<Reals>(
      [&](int i) { return hn::And(x.parts[i], pattern.parts[i]); });
}

template <class T>
T GetLane(const Lanes<T>& lanes, int lane) {
  T value;
  std::memcpy(&value, reinterpret_cast<const T*>(&lanes) + lane, sizeof(T));
  return value;
}

template <class T>
void SetLane(Lanes<T>& lanes, int lane, T value) {
  std::memcpy(reinterpret_cast<T*>(&lanes) + lane, &value, sizeof(T));
}

template <class T>
T HighestLane(const Lanes<T>& values) {
  auto highest = values.parts[0];
  ForEachPart([&](int i) { highest = hn::Max(highest, values.parts[i]); });
  return hn::GetLane(hn::MaxOfLanes(PartTag<T>(), highest));
}

// As counts + CountIf(condition), but quicker on some processors.
inline Integers CountUp(const Integers& counts, const Mask& condition) {
  return kParts == 1 ? Select(condition, counts + 1, counts)
                     : counts + CountIf(condition);
}

// As Select(chosen, values, 0), but quicker on some processors.
inline Reals ZeroUnless(const Mask& chosen, const Reals& values) {
  return FromParts<Reals>([&](int i) {
    return hn::IfThenElseZero(chosen.parts[i], values.parts[i]);
  });
}

inline Integers LaneNumbers() {
  return FromParts<Integers>(
      [](int i) { return hn::Iota(Integers::Tag(), i * kPartLanes); });
}

// table[place], lane by lane.
template <class T>
T LookUp(const T* table, std::int64_t place) {
  return table[place];
}
template <class T>
Lanes<T> LookUp(const T* table, const Integers& places) {
  return FromParts<Lanes<T>>([&](int i) {
    return hn::GatherIndex(PartTag<T>(), table, places.parts[i]);
  });
}

// A shift by lanes is quicker than one by a single number, unless that number
// is a constant.
inline Integers ShiftLeft(const Integers& x, int bits) {
  return FromParts<Integers>(
      [&](int i) { return x.parts[i] << Integers(bits).parts[i]; });
}
inline std::int64_t ShiftRightUnsigned(std::int64_t x, int bits) {
  return static_cast<std::int64_t>(static_cast<std::uint64_t>(x) >> bits);
}
inline Integers ShiftRightUnsigned(const Integers& x, int bits) {
  const PartTag<std::uint64_t> tag;
  return FromParts<Integers>([&](int i) {
    return hn::BitCast(Integers::Tag(),
                       hn::BitCast(tag, x.parts[i]) >> hn::Set(tag, bits));
  });
}

inline std::int64_t ShiftRight(std::int64_t x, int bits) { return x >> bits; }
inline Integers ShiftRight(const Integers& x, int bits) {
  return FromParts<Integers>(
      [&](int i) { return hn::ShiftRightSame(x.parts[i], bits); });
}

}  // namespace internal
}  // namespace copse
