#pragma once

#include "copse/cli/job.h"

namespace copse::cli {

// Collective. Reads, computes and writes, and rank 0 prints the progress and
// the summary or, if quiet, only the notes on the input.
void RunJob(const Context& context, const Job& job, bool is_quiet);

}  // namespace copse::cli
