#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "copse/formulas/formula.h"

// A formula is a graph of expressions. Equal expressions are one object, so a
// part that is written twice is computed once. Nothing here recurses, so a
// graph may have any depth.
namespace copse::internal {

// Which points of the pair an expression depends on.
enum Reads : std::uint8_t {
  kReadsNothing = 0,
  kReadsQuery = 1,
  kReadsReference = 2,
  kReadsBoth = 3,
};

// The index of a column that is read as one number.
inline constexpr int kWholeColumn = -1;

struct Expression {
  bool is(Operation other) const { return operation == other; }
  bool is_constant() const { return is(Operation::kConstant); }
  bool equals(double value) const { return is_constant() && number == value; }
  bool reads_one_point() const {
    return reads == kReadsQuery || reads == kReadsReference;
  }

  Operation operation = Operation::kConstant;
  std::vector<Formula> operands{};
  double number = 0;  // Of a constant.
  // Of an input: whose it is, and which axis, component or term.
  PairRole role = PairRole::kQuery;
  int index = 0;
  std::string name{};  // Of a column.

  // These follow from the above. The hash is the same on all ranks.
  Reads reads = kReadsNothing;
  std::uint64_t hash = 0;
};

// The one formula for that expression, as it stands.
Formula Intern(Expression expression);

Formula Input(Operation operation, PairRole role = PairRole::kQuery,
              int index = 0, std::string_view name = {});

Formula Apply(Operation operation, std::vector<Formula> operands);

// `a == b` would be a Condition.
inline bool AreSame(const Formula& a, const Formula& b) {
  return a.operator->() == b.operator->();
}

// The order differs between ranks, so nothing may go through such a map.
struct ByAddress {
  bool operator()(const Formula& a, const Formula& b) const {
    return std::less()(a.operator->(), b.operator->());
  }
};
template <class T>
using FormulaMap = std::map<Formula, T, ByAddress>;

// Each part of the formulas once, after its operands. A part for which `stops`
// holds is listed, but its operands are not visited.
std::vector<Formula> PartsOf(
    const std::vector<Formula>& formulas,
    const std::function<bool(const Formula&)>& stops = {});

// The formulas, with a part replaced wherever `replace` gives something for it.
// It is asked about a part before that part's operands.
std::vector<Formula> Replace(
    const std::vector<Formula>& formulas,
    const std::function<std::optional<Formula>(const Formula&)>& replace);

// The formula with the roles of the query and the reference exchanged.
Formula Mirrored(const Formula& formula);

}  // namespace copse::internal
