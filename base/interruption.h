#pragma once

#include "copse/base/error.h"

namespace copse {

// For long work that runs no parallel loop and no traversal. Throws Error if
// the present call has been interrupted, as by Ctrl-C in Python. It does
// nothing on several ranks, where that would take them out of step. Not
// collective.
void ThrowIfInterrupted();

}  // namespace copse
