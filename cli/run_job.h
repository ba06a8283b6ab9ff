#pragma once

#include "copse/cli/job.h"

namespace copse::cli {

// Collective. Reads, computes and writes, and rank 0 prints the summary.
void RunJob(const Context& context, const Job& job);

}  // namespace copse::cli
