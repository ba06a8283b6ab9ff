#pragma once

#include <cstdint>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "copse/framework/results.h"
#include "copse/framework/rows.h"

// What a rule gave, over all ranks and in one form, so that it can be compared.
namespace copse::internal {

struct AnswerPart {
  std::string name;
  std::int64_t width = 1;
  std::vector<std::int64_t> integers{};  // These, or else the reals.
  std::vector<double> reals{};
};

using Answer = std::vector<AnswerPart>;

// As in CheckOptions.
struct Tolerance {
  double relative;
  double absolute;
};

// Empty if they agree.
std::string FirstDifference(const Answer& found, const Answer& expected,
                            Tolerance tolerance);

void AddParts(const BinTotals& totals, Answer& answer);

// Collective, as are those below.
void AddParts(const Context& context, const std::vector<Edge>& edges,
              Answer& answer);

template <RowArray Dense>
void AddRows(const Context& context, std::string name, const Dense& share,
             Answer& answer) {
  AnswerPart& part =
      answer.emplace_back(AnswerPart{std::move(name), share.cols()});
  auto all = AllGather(context,
                       std::vector(share.data(), share.data() + share.size()));
  if constexpr (std::integral<typename Dense::Scalar>) {
    part.integers = std::move(all);
  } else {
    part.reals = std::move(all);
  }
}

template <class... Dense>
void AddRows(const Context& context, const std::string& name,
             const std::tuple<Dense...>& shares, Answer& answer) {
  int part = 0;
  std::apply(
      [&](const auto&... share) {
        (AddRows(context, "part " + std::to_string(part++) + " of " + name,
                 share, answer),
         ...);
      },
      shares);
}

template <class T>
inline constexpr bool kIsTuple = false;
template <class... T>
inline constexpr bool kIsTuple<std::tuple<T...>> = true;

template <class Value>
void AddNumbers(const Value& value, AnswerPart& part) {
  if constexpr (std::integral<Value>) {
    part.integers.push_back(value);
  } else if constexpr (std::floating_point<Value>) {
    part.reals.push_back(value);
  } else {
    static_assert(
        std::ranges::range<Value>,
        "CheckRule cannot compare this Global or result: give it a `view` that "
        "turns the rule's outcome into a vector of numbers.");
    for (const auto& element : value) AddNumbers(element, part);
  }
}

template <class Output>
void AddParts(const Context& context, const Output& output, Answer& answer) {
  if constexpr (RowArray<Output> || kIsTuple<Output>) {
    AddRows(context, "the result", output, answer);
  } else if constexpr (std::is_same_v<Output, Neighbors>) {
    AddRows(context, "the nearest's distance", output.distances, answer);
    AddRows(context, "the nearest's id", output.indices, answer);
  } else if constexpr (std::is_same_v<Output, BinTotals>) {
    AddParts(output, answer);
  } else if constexpr (std::is_same_v<Output, RegionTotals>) {
    AddParts(output.inside, answer);
    AddParts(output.crossing, answer);
  } else if constexpr (requires { output.offsets; }) {
    const std::int64_t rows = output.offsets.size() - 1;
    AddRows(context, "the number of records",
            (output.offsets.tail(rows) - output.offsets.head(rows)).eval(),
            answer);
    AddRows(context, "the record's id", output.indices, answer);
    AddRows(context, "the record", output.values, answer);
  } else if constexpr (requires { output.global; }) {
    AddParts(context, output.results, answer);
    AddParts(context, output.global, answer);
  } else {
    AddNumbers(output, answer.emplace_back(AnswerPart{"the Global"}));
  }
}

template <class Output>
Answer AnswerOf(const Context& context, const Output& output) {
  Answer answer;
  AddParts(context, output, answer);
  return answer;
}

}  // namespace copse::internal
