#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <vector>

#include "copse/base/internal/language.h"

namespace copse {
namespace internal {

template <std::size_t N>
struct Literal {
  constexpr Literal(const char (&literal)[N]) {  // NOLINT
    std::copy_n(literal, N, text);
  }
  char text[N];
};

template <class T>
concept Number = std::same_as<T, double> || std::same_as<T, std::int64_t>;

// Describes a Number, or a std::array of Numbers of one type.
template <class T>
struct NumbersIn {};
template <Number T>
struct NumbersIn<T> {
  using Element = T;
  static constexpr int kWidth = 1;
};
template <Number T, std::size_t N>
requires(N > 0) struct NumbersIn<std::array<T, N>> {
  using Element = T;
  static constexpr int kWidth = N;
};

template <class T>
concept NumberOrArray = requires {
  NumbersIn<T>::kWidth;
};

inline constexpr int kAnyWidth = -1;

// Describes what a column may hold. That includes a std::vector, whose length
// is known only to the tree.
template <class T>
struct NumbersInColumn : NumbersIn<T> {};
template <Number T>
struct NumbersInColumn<std::vector<T>> {
  using Element = T;
  static constexpr int kWidth = kAnyWidth;
};

template <class T>
concept ColumnValue = requires {
  NumbersInColumn<T>::kWidth;
};

struct ColumnName {
  std::string_view name;
  bool is_integer = false;
  int width = 1;  // How many numbers a point has in it.
};

}  // namespace internal

// Names a column, which is a value that every point of a tree has. The value is
// a double, a std::int64_t, or a std::array or std::vector of either. The
// length of a std::vector is chosen when the column is set, and is the same for
// all points.
//
//   inline constexpr copse::Column<"mass"> kMass;
//   inline constexpr copse::Column<"velocity", std::array<double, 3>>
//   kVelocity;
template <internal::Literal kText, internal::ColumnValue T = double>
struct Column {
  using Value = T;
  // For Copse's own use.
  using Element = typename internal::NumbersInColumn<T>::Element;
  static constexpr internal::ColumnName kName = {
      kText.text, std::integral<Element>, internal::NumbersInColumn<T>::kWidth};
};

// Lists the columns that a rule reads, as in
// `using ReferenceColumns = Columns<kMass>;`
template <auto... kColumns>
struct Columns {};

}  // namespace copse
