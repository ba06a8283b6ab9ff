#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <tuple>
#include <utility>

#include "copse/base/lanes.h"
#include "copse/framework/result_kind.h"

namespace copse::internal {

// How a fixed number of values are held: a number, a std::array of numbers, or
// a std::tuple of those. Each has these members.
//
//   OnLanes    The values of a block of queries.
//   Output     The values of many queries, as `Run` returns them.
//   AddArrays  Asks the engine to fill an Output.
//   ForEach    Calls `visit` for each number, with that number of each
//   argument. Write      Puts values in a row's entry, from the array of some
//   number on.
template <class Values>
struct Shape {};

template <class Values>
concept FixedValues = requires {
  typename Shape<Values>::OnLanes;
};

template <Number T>
struct Shape<T> {
  using OnLanes = Lanes<T>;
  using Output = Eigen::VectorX<T>;

  static void AddArrays(Output& output, ResultSetting& setting) {
    setting.AddArray(output);
  }
  static void ForEach(auto visit, auto&... numbers) { visit(numbers...); }
  static void Write(T value, const OutputRow& row, int array,
                    std::int64_t entry) {
    row.values<T>(array)[entry] = value;
  }
};

template <Number T, std::size_t N>
struct Shape<std::array<T, N>> {
  using OnLanes = std::array<Lanes<T>, N>;
  using Output = Matrix<T>;

  static void AddArrays(Output& output, ResultSetting& setting) {
    setting.AddArray(output, N);
  }
  static void ForEach(auto visit, auto&... arrays) {
    for (std::size_t i = 0; i < N; ++i) visit(arrays[i]...);
  }
  static void Write(const std::array<T, N>& values, const OutputRow& row,
                    int array, std::int64_t entry) {
    std::ranges::copy(values, row.values<T>(array) + entry * N);
  }
};

template <NumberOrArray... Part>
struct Shape<std::tuple<Part...>> {
  using OnLanes = std::tuple<typename Shape<Part>::OnLanes...>;
  using Output = std::tuple<typename Shape<Part>::Output...>;

  static void AddArrays(Output& output, ResultSetting& setting) {
    std::apply(
        [&](auto&... parts) { (Shape<Part>::AddArrays(parts, setting), ...); },
        output);
  }
  template <std::size_t kPart = 0>
  static void ForEach(auto visit, auto&... tuples) {
    if constexpr (kPart < sizeof...(Part)) {
      Shape<std::tuple_element_t<kPart, std::tuple<Part...>>>::ForEach(
          visit, std::get<kPart>(tuples)...);
      ForEach<kPart + 1>(visit, tuples...);
    }
  }
  static void Write(const std::tuple<Part...>& values, const OutputRow& row,
                    int array, std::int64_t entry) {
    std::apply(
        [&](const Part&... parts) {
          (Shape<Part>::Write(parts, row, array++, entry), ...);
        },
        values);
  }
};

// The values of one query of a block.
template <class Values>
Values LaneOf(const typename Shape<Values>::OnLanes& lanes, int lane) {
  Values values;
  Shape<Values>::ForEach(
      [lane](auto& to, const auto& from) { to = GetLane(from, lane); }, values,
      lanes);
  return values;
}

}  // namespace copse::internal
