#pragma once

#include <optional>

#include "copse/framework/run_options.h"
#include "copse/trees/kd_tree.h"

namespace copse {

// Kernels that take weights or masses find them in this column of a tree.
// Without it, each point weighs 1.
inline constexpr Column<"weight"> kWeight;

// For the form of a kernel that takes points, and builds its own trees.
struct KernelOptions {
  TreeOptions tree{};
  RunOptions run{};
  // For kernels that take them: one a row, on all ranks or on none.
  std::optional<Eigen::VectorXd> weights{};
};

}  // namespace copse
