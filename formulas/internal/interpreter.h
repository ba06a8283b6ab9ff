#pragma once

#include "copse/formulas/internal/steps.h"

namespace copse::internal {

// Runs one step. The cost of choosing the operation is shared by the entries.
void Interpret(const Step& step, Reals* workspace, const Reals* constants,
               int entries);

// One operation on plain numbers, with the bits that a step would give.
double Compute(Operation operation, double a, double b, double c);

}  // namespace copse::internal
