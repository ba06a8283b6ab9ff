#pragma once

#include "copse/cli/report.h"

namespace copse::cli {

// On what was passed over or looks misread, to the standard error.
void PrintNotes(const KernelRun& work);

// Collective. Rank 0, which has all ranks' figures, prints what was run, how
// long it took, and the kernel's table or else the first rows of each result.
void PrintSummary(const Job& job, const KernelRun& work,
                  const std::vector<RankFigures>& ranks);

}  // namespace copse::cli
