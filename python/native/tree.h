#pragma once

#include "copse/python/native/ranks.h"
#include "copse/trees/kd_tree.h"

namespace copse::python {

// It never changes. A new column makes a new one.
struct KeptTree {
  Ranks* ranks;
  KdTree tree;
  std::string note;  // What an index remembers of its points.
};

}  // namespace copse::python
