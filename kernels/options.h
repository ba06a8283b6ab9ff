#pragma once

#include "copse/framework/run_options.h"
#include "copse/trees/kd_tree.h"

namespace copse {

// Kernels that take weights or masses find them in this column of a tree.
inline constexpr Column<"weight"> kWeight;

// For the form of a kernel that takes points, and builds its own trees.
struct KernelOptions {
  TreeOptions tree{};
  RunOptions run{};
};

}  // namespace copse
