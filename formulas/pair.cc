#include "copse/formulas/pair.h"

#include <fmt/format.h>

#include "copse/base/error.h"
#include "copse/formulas/internal/expression.h"

namespace copse {

using internal::Input;
using internal::Operation;

Formula FormulaPoint::id() const { return Input(Operation::kId, role_); }

Formula FormulaPoint::operator[](int axis) const {
  return Input(Operation::kCoordinate, role_, axis);
}

Formula FormulaPoint::operator[](std::string_view name) const {
  return Input(Operation::kColumn, role_, internal::kWholeColumn, name);
}

Formula FormulaPoint::column(std::string_view name, int component) const {
  if (component < 0) {
    throw InputError(
        fmt::format("the column '{}' has no component {}", name, component));
  }
  return Input(Operation::kColumn, role_, component, name);
}

FormulaPair::FormulaPair(int dimensions)
    : query(internal::PairRole::kQuery, dimensions),
      reference(internal::PairRole::kReference, dimensions),
      distance(Input(Operation::kDistance)) {}

Formula FormulaPair::offset(int axis) {
  return Input(Operation::kOffset, internal::PairRole::kQuery, axis);
}

}  // namespace copse
