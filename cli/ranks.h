#pragma once

#include <functional>

#include "copse/cli/common_options.h"

namespace copse::cli {

inline constexpr int kBadInputStatus = 2;
inline constexpr int kFailureStatus = 1;

// Runs `work` on every rank, first starting local ranks if the options ask for
// them: each then runs this program with `command_line`. What it throws is
// printed once. Returns the exit status.
int RunOnRanks(const RankOptions& options, const Words& command_line,
               const std::function<int(const Context&)>& work);

// Prints an error that arose before any context, once however many ranks have
// it. Returns the exit status.
int ReportEarly(const std::exception& error);

}  // namespace copse::cli
