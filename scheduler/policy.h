#pragma once

#include "copse/base/internal/language.h"

namespace copse {

// How grains of queries are dealt to ranks. It changes no exact result.
enum class Scheduler {
  // A rank runs its own grains, from the middle of its domain outwards, and
  // then steals the unstarted grains nearest to those it has run.
  kCentroid,
  // The same with no stealing.
  kStatic,
  // One queue on rank 0, largest grain first, blind to locality.
  kSimple,
};

}  // namespace copse
