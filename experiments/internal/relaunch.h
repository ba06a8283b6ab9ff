#pragma once

#include <string>
#include <vector>

#include "copse/experiments/internal/setting.h"

namespace copse::internal {

// This program's path, and then its arguments.
std::vector<std::string> OwnCommand();

// Runs that command on the setting's ranks, with the NAME=VALUE `variables`
// set, and waits. Throws Error if it fails. See `ScalingPlan::launcher`.
void Relaunch(const std::string& launcher, const Setting& setting,
              const std::vector<std::string>& variables);

}  // namespace copse::internal
