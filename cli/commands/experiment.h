#pragma once

#include "copse/cli/help.h"

// The subcommands that run a kernel in many settings.
namespace copse::cli {

Synopsis ScaleSynopsis();
Synopsis SimulateSynopsis();

// Each returns the exit status.
int RunScale(const Words& arguments);
int RunSimulate(const Words& arguments);

}  // namespace copse::cli
