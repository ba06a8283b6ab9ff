#pragma once

#include <array>
#include <string_view>

#include "copse/formulas/formula.h"
#include "copse/trees/column.h"

// The placeholder pair from which formulas are built. It stands for every pair
// at once, and has the same members as the pair that a rule is given.
namespace copse {

// The query or the reference of a FormulaPair.
class FormulaPoint {
 public:
  FormulaPoint(internal::PairRole role, int dimensions)
      : role_(role), dimensions_(dimensions) {}

  int dimensions() const { return dimensions_; }
  Formula id() const;
  Formula operator[](int axis) const;

  // These return the point's value in the column of that name, or one component
  // of it if the column holds arrays.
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

  // Returns the reference's coordinate minus the query's. In a periodic box,
  // the nearest image of the reference is used.
  static Formula offset(int axis);

  FormulaPoint query;
  FormulaPoint reference;
  Formula distance;  // On the sphere, in great-circle degrees.
};

}  // namespace copse
