#pragma once

#include "copse/base/internal/language.h"

namespace copse {

// Says how grains are shared among the ranks. A grain is a subtree of queries
// that one thread runs. The choice never changes an exact result.
enum class Scheduler {
  // A rank runs its own grains, from the middle of its domain outwards. It then
  // steals the unstarted grains that are nearest to those it has run.
  kCentroid,
  // Like kCentroid, but no grain is stolen.
  kStatic,
  // All ranks take from one queue on rank 0, largest grain first, regardless of
  // where the grains lie.
  kSimple,
};

}  // namespace copse
