#include "copse/formulas/internal/sources.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <variant>

#include "copse/comm/collectives.h"
#include "copse/formulas/internal/kept_references.h"

namespace copse::internal {
namespace {

using enum Operation;

bool IsWide(const Formula& formula) { return formula->is(kWideInteger); }

Formula HighOf(const Formula& x) { return IsWide(x) ? x->operands[0] : 0; }
Formula LowOf(const Formula& x) { return IsWide(x) ? x->operands[1] : x; }
Formula Rounded(const Formula& x) {
  return IsWide(x) ? HighOf(x) + LowOf(x) : x;
}

// An operation on integers of which one is wide, if it can be done exactly.
std::optional<Formula> ApplyToParts(Operation operation,
                                    const std::vector<Formula>& operands) {
  const auto on_each = [&](Formula (*part_of)(const Formula&)) {
    std::vector<Formula> parts = operands;
    for (std::size_t i = operation == kSelect ? 1 : 0; i < parts.size(); ++i)
      parts[i] = part_of(parts[i]);
    return Apply(operation, parts);
  };
  // It is rounded, but its sign is exact.
  const auto difference = [&] {
    return Rounded(*ApplyToParts(kSubtract, operands));
  };
  switch (operation) {
    case kAdd:
    case kSubtract:
    case kNegate:
    case kSelect:
      return WideInteger(on_each(HighOf), on_each(LowOf));
    case kAbs:
      return ApplyToParts(
          kSelect, {Rounded(operands[0]) < 0, *ApplyToParts(kNegate, operands),
                    operands[0]});
    case kMin:
    case kMax:
      return ApplyToParts(
          kSelect,
          {CountIf(operation == kMin ? difference() < 0 : difference() > 0),
           operands[0], operands[1]});
    case kLess:
    case kLessOrEqual:
    case kEqual:
      return Apply(operation, {difference(), 0});
    default:
      return {};
  }
}

}  // namespace

double PointValues::operator[](std::int64_t point) const {
  if (kind == Kind::kReal) return static_cast<const double*>(values)[point];
  const std::int64_t whole = static_cast<const std::int64_t*>(values)[point];
  if (kind == Kind::kInteger) return static_cast<double>(whole);
  return kind == Kind::kHighPart ? HighPart(whole) : LowPart(whole);
}

std::vector<Formula> Sources::Resolve(const std::vector<Formula>& formulas) {
  FormulaMap<Formula> resolved;
  const auto all_of = [&](std::vector<Formula> parts) {
    for (Formula& part : parts) part = resolved.at(part);
    return parts;
  };
  for (const Formula& part : PartsOf(formulas, IsWide)) {
    resolved[part] =
        part->is_constant() || IsWide(part) ? part
        : part->operands.empty()
            ? ResolveInput(part)
            : ApplyExactly(part->operation, all_of(part->operands));
  }
  std::vector<Formula> results = all_of(formulas);
  std::ranges::transform(results, results.begin(), Rounded);
  return results;
}

Formula Sources::distance() const {
  static const Formula arc = Apply(kArc, {Input(kSquaredDistance)});
  static const Formula root = Apply(kSqrt, {Input(kSquaredDistance)});
  return queries_.space().on_sphere() ? arc : root;
}

PointValues Sources::Find(Operation operation, PairRole role, int index) const {
  if (operation == kSource) return sources_[index];
  return {tree(role).owned_coordinates().col(index).data(),
          PointValues::Kind::kReal};
}

Formula Sources::ResolveInput(const Formula& input) {
  if (input->is(kDistance)) return distance();
  if (input->is(kColumn)) return ResolveColumn(input);
  if (input->is(kId)) {
    return Add(input->role, {tree(input->role).owned_ids().data(),
                             PointValues::Kind::kInteger});
  }
  if (input->index < 0 || input->index >= queries_.dimensions()) {
    throw InputError(fmt::format(
        "the formula reads axis {}, but the points have the axes 0 to {}",
        input->index, queries_.dimensions() - 1));
  }
  return input;
}

Formula Sources::ResolveColumn(const Formula& input) {
  const PairRole role = input->role;
  const Context& context = queries_.context();
  const int component = std::max(input->index, 0);
  const auto resolve = [&]<class Table>(const Table& table) {
    if (input->index == kWholeColumn ? table.cols() != 1
                                     : component >= table.cols()) {
      throw InputError(fmt::format(
          "the column '{}' has {} numbers for each point, but the formula "
          "reads {}",
          input->name, table.cols(),
          input->index == kWholeColumn ? "it as one"
                                       : fmt::format("number {}", component)));
    }
    const auto values = table.col(component);
    if constexpr (std::is_same_v<typename Table::Scalar, double>) {
      return Add(role, {values.data(), PointValues::Kind::kReal});
    } else {
      const auto are_narrow = [&] {
        return AllReduce(context,
                         CountIf(!std::ranges::all_of(values, IsNarrow))) == 0;
      };
      if (kept(role) != nullptr
              ? kept(role)->are_narrow.Get(values.data(), are_narrow)
              : are_narrow())
        return Add(role, {values.data(), PointValues::Kind::kInteger});
      const Formula high =
          Add(role, {values.data(), PointValues::Kind::kHighPart});
      return WideInteger(
          high, Add(role, {values.data(), PointValues::Kind::kLowPart}));
    }
  };
  Together(context, [&] {
    try {
      tree(role).owned_column(input->name);
    } catch (const InputError&) {
      throw InputError(fmt::format(
          "the formula reads the column '{}' of the {}, but that tree had none "
          "of that name when it was given to Over",
          input->name, role == PairRole::kQuery ? "queries" : "references"));
    }
  });
  return std::visit(resolve, tree(role).owned_column(input->name));
}

Formula Sources::Add(PairRole role, PointValues source) {
  const auto index = std::ranges::find(sources_, source) - sources_.begin();
  if (index == std::ssize(sources_)) sources_.push_back(source);
  Formula input = Input(kSource, role, static_cast<int>(index));
  if (source.kind != PointValues::Kind::kReal) integers_.insert(input);
  return input;
}

// A distance is compared with a constant by its square, as with a Radius. The
// result has the form `squared <= limit`, or is the negation of that.
std::optional<Formula> Sources::CompareSquares(
    Operation operation, const std::vector<Formula>& sides) const {
  const bool is_limit_first = sides[0]->is_constant();
  const Formula& length = sides[is_limit_first ? 1 : 0];
  const Formula& limit = sides[is_limit_first ? 0 : 1];
  const Formula squared = Input(kSquaredDistance);
  const bool is_root = AreSame(length, distance());
  if (!limit->is_constant() || !(is_root || AreSame(length, squared)))
    return {};
  if (std::isnan(limit->number)) return 0;
  const bool includes_limit = (operation == kLessOrEqual) != is_limit_first;
  double most = includes_limit ? limit->number
                               : std::nextafter(limit->number, -kInfinity);
  if (is_root && most >= 0)
    most = Radius(most).squared(queries_.space().on_sphere());
  return CountIf(is_limit_first ? !(squared <= most) : squared <= most);
}

Formula Sources::ApplyExactly(Operation operation,
                              std::vector<Formula> operands) {
  const bool are_integers =
      std::all_of(operands.begin() + (operation == kSelect ? 1 : 0),
                  operands.end(), [&](auto& x) { return IsInteger(x); });
  if (are_integers && std::ranges::any_of(operands, IsWide)) {
    if (auto exact = ApplyToParts(operation, operands)) return *exact;
  }
  std::ranges::transform(operands, operands.begin(), Rounded);
  if (operation == kLess || operation == kLessOrEqual) {
    if (auto by_squares = CompareSquares(operation, operands))
      return *by_squares;
  }
  Formula result = Apply(operation, operands);
  constexpr std::array kKeepWhole = {kAdd, kSubtract, kNegate, kAbs,
                                     kMin, kMax,      kSelect};
  if (are_integers && std::ranges::count(kKeepWhole, operation) > 0)
    integers_.insert(result);
  return result;
}

bool Sources::IsInteger(const Formula& formula) const {
  if (formula->is_constant()) {
    return std::abs(formula->number) <= kMostNarrow &&
           formula->number == std::round(formula->number);
  }
  return IsWide(formula) || GivesCondition(formula->operation) ||
         integers_.contains(formula);
}

}  // namespace copse::internal
