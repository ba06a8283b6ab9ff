#include "copse/framework/checker/answer.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <span>

namespace copse::internal {
namespace {

template <class T, class Agrees>
std::string FirstUnlike(const AnswerPart& part, const std::vector<T>& found,
                        const std::vector<T>& expected, Agrees agrees) {
  if (found.size() != expected.size()) {
    return fmt::format("{} has {} values, but by brute force {}", part.name,
                       found.size(), expected.size());
  }
  for (std::int64_t i = 0; i < std::ssize(found); ++i) {
    if (found[i] == expected[i] || agrees(i)) continue;
    return fmt::format(
        "{} in row {}{} is {}, but by brute force {}", part.name,
        i / part.width,
        part.width > 1 ? fmt::format(", place {},", i % part.width) : "",
        found[i], expected[i]);
  }
  return "";
}

}  // namespace

std::string FirstDifference(const Answer& found, const Answer& expected,
                            Tolerance tolerance) {
  for (std::size_t index = 0; index < expected.size(); ++index) {
    const AnswerPart& mine = found[index];
    const AnswerPart& right = expected[index];
    const auto is_close = [&](std::int64_t i) {
      double largest = 0;
      for (const double value :
           std::span(right.reals).subspan(i - i % right.width, right.width)) {
        if (std::isfinite(value)) largest = std::max(largest, std::abs(value));
      }
      return (std::isnan(mine.reals[i]) && std::isnan(right.reals[i])) ||
             std::abs(mine.reals[i] - right.reals[i]) <=
                 tolerance.relative * largest + tolerance.absolute;
    };
    std::string difference = FirstUnlike(right, mine.integers, right.integers,
                                         [](auto /*i*/) { return false; });
    if (difference.empty())
      difference = FirstUnlike(right, mine.reals, right.reals, is_close);
    if (!difference.empty()) return difference;
  }
  return "";
}

void AddParts(const BinTotals& totals, Answer& answer) {
  const auto& [counts, weights] = totals;
  answer.push_back({"the histogram's count",
                    counts.cols(),
                    {counts.data(), counts.data() + counts.size()}});
  answer.push_back({"the histogram's weight",
                    weights.cols(),
                    {},
                    {weights.data(), weights.data() + weights.size()}});
}

void AddParts(const Context& context, const std::vector<Edge>& edges,
              Answer& answer) {
  AnswerPart ends{"the edge's key or id", 3};
  AnswerPart lengths{"the edge's length"};
  for (const Edge& edge : AllGather(context, edges)) {
    ends.integers.insert(ends.integers.end(),
                         {edge.key, edge.query_id, edge.reference_id});
    lengths.reals.push_back(edge.length);
  }
  answer.insert(answer.end(), {lengths, ends});
}

}  // namespace copse::internal
