#pragma once

#include <string>

#include "copse/cli/kernel_run.h"

// Sentences for the summary, on results that several kernels have. All these
// are collective.
namespace copse::cli {

// On the result `labels`: how many clusters there are, and how large. Also
// starts `by_cluster`. `advice` is given if there are none.
void RemarkOnClusters(KernelRun& work, const std::string& advice);

// How many queries have a value of `least` or more in the result's first
// column, as in "12 of 20".
std::string CountOfRows(KernelRun& work, const std::string& result,
                        std::int64_t least);

// The mean and the greatest of the result's values that are finite and not
// negative, if there are any. `what` is such as "distance".
void RemarkOnMean(KernelRun& work, const std::string& result,
                  const std::string& what);

}  // namespace copse::cli
