#pragma once

#include <array>
#include <string_view>

#include "copse/formulas/formula.h"
#include "copse/trees/column.h"

// The pair that a formula is written about. It stands for every pair at once,
// and has the members of a rule's pair.
namespace copse {

class FormulaPoint {
 public:
  FormulaPoint(internal::PairRole role, int dimensions)
      : role_(role), dimensions_(dimensions) {}

  int dimensions() const { return dimensions_; }
  Formula id() const;
  Formula operator[](int axis) const;

  // The column of that name, or one component of a column of arrays.
  Formula operator[](std::string_view name) const;
  Formula column(std::string_view name, int component) const;

  template <internal::Literal kText, class T>
  auto operator[](Column<kText, T> /*column*/) const {
    constexpr internal::ColumnName kName = Column<kText, T>::kName;
    if constexpr (internal::Number<T>) {
      return (*this)[kName.name];
    } else if constexpr (kName.width == internal::kAnyWidth) {
      struct Components {
        Formula operator[](int i) const { return point.column(name, i); }

        FormulaPoint point;
        std::string_view name;
      };
      return Components{*this, kName.name};
    } else {
      std::array<Formula, kName.width> components;
      for (int i = 0; i < kName.width; ++i)
        components[i] = column(kName.name, i);
      return components;
    }
  }

 private:
  internal::PairRole role_;
  int dimensions_;
};

struct FormulaPair {
  explicit FormulaPair(int dimensions);

  // The reference's coordinate minus the query's, at the nearest image.
  static Formula offset(int axis);

  FormulaPoint query;
  FormulaPoint reference;
  Formula distance;  // On the sphere, in great-circle degrees.
};

}  // namespace copse
