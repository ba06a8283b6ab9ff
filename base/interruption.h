#pragma once

#include "copse/base/error.h"

namespace copse {

// Throws Error if the current call has been interrupted, as by Ctrl-C in
// Python. Call it during long work that runs no parallel loop and no traversal.
// It is not collective. With several ranks it does nothing, because throwing on
// only some of them would put them out of step.
void ThrowIfInterrupted();

}  // namespace copse
