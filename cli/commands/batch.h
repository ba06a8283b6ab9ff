#pragma once

#include "copse/cli/help.h"

namespace copse::cli {

Synopsis BatchSynopsis();

// Returns the exit status.
int RunBatchFile(const Words& arguments, const Words& command_line);

}  // namespace copse::cli
