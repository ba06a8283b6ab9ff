#pragma once

#include <functional>
#include <random>
#include <string>

#include "copse/tests/formulas/formula_case.h"

namespace copse::test {

// One function of a pair, as a formula and as plain code.
template <class Symbolic, class Plain>
struct TwoWays {
  Symbolic formula;
  std::function<Plain(std::int64_t query, std::int64_t reference)> plain;
  std::string text;
};
using RandomNumber = TwoWays<Formula, double>;
using RandomCondition = TwoWays<Condition, bool>;

// 0, unless --gtest_random_seed asks for other seeds.
inline int FirstSeed(int count) { return count * GTEST_FLAG_GET(random_seed); }

// Draws functions of all that a case's pairs have. They divide by 0, overflow
// and give NaN freely.
class RandomFormulas {
 public:
  RandomFormulas(const FormulaCase& of, std::uint64_t seed)
      : case_(of), pair_(of.dimensions), random_(seed) {}

  RandomNumber Number(int depth);
  RandomCondition Test(int depth);

  // The value at some pair, so that boundaries are tried.
  double SomeValue(const RandomNumber& number);

  int Below(int count) { return static_cast<int>(random_() % count); }

 private:
  RandomNumber Leaf();
  RandomNumber Function(const RandomNumber& x);
  RandomNumber Combination(const RandomNumber& a, const RandomNumber& b);
  RandomCondition Comparison(int depth);

  const FormulaCase& case_;
  FormulaPair pair_;
  std::mt19937_64 random_;
};

}  // namespace copse::test
