#pragma once

#include <limits>
#include <optional>

#include "copse/framework/run_options.h"
#include "copse/trees/kd_tree.h"

namespace copse {
namespace internal {

// The default of a parameter that has no natural one. It is refused.
inline constexpr double kRequired = std::numeric_limits<double>::quiet_NaN();

}  // namespace internal

// Kernels that take weights or masses find them in this column of a tree.
// Without it, each point weighs 1. Other kernels do not read it.
inline constexpr Column<"weight"> kWeight;

// For the form of a kernel that takes points, and builds its own trees.
struct KernelOptions {
  TreeOptions tree{};
  RunOptions run{};
  // One for each row, on all ranks or on none. A kernel that takes none refuses
  // them. With two sets, they are those of the references, or of the randoms.
  std::optional<Eigen::VectorXd> weights{};
  // The same for the first of two sets. Only pair counts take them.
  std::optional<Eigen::VectorXd> query_weights{};
};

}  // namespace copse
