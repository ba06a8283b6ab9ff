#pragma once

#include <limits>
#include <optional>

#include "copse/framework/run_options.h"
#include "copse/trees/kd_tree.h"

namespace copse {
namespace internal {

// The default value of a parameter that the caller must set. Kernels refuse it.
inline constexpr double kRequired = std::numeric_limits<double>::quiet_NaN();

// For a short pass beside a kernel's main one.
inline RunOptions WithoutProgress(RunOptions options) {
  options.progress = nullptr;
  return options;
}

}  // namespace internal

// Kernels that take weights or masses read them from this column of a tree. If
// the tree does not have it, each point weighs 1. Other kernels ignore it.
inline constexpr Column<"weight"> kWeight;

// The options for calling a kernel with points, from which it builds its own
// trees.
struct KernelOptions {
  TreeOptions tree{};
  RunOptions run{};
  // A weight for each row. Set it on all ranks or on none. A kernel that takes
  // no weights refuses it. With two sets, these are the weights of the
  // references, or of the randoms.
  std::optional<Eigen::VectorXd> weights{};
  // The weights of the first of two sets. Only pair counts take them.
  std::optional<Eigen::VectorXd> query_weights{};
};

}  // namespace copse
