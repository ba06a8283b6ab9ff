#pragma once

#include "copse/framework/run_options.h"
#include "copse/trees/kd_tree.h"

namespace copse {

// For the form of a kernel that takes points, and builds its own trees.
struct KernelOptions {
  TreeOptions tree{};
  RunOptions run{};
};

}  // namespace copse
