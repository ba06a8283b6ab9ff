#pragma once

#include <memory>
#include <string>
#include <vector>

#include "copse/cli/job.h"
#include "copse/scheduler/phonebook.h"

namespace copse::cli {

struct ListedJob {
  int line = 0;  // Where it starts, from 1.
  std::unique_ptr<Job> job;
  Priority priority = Priority::kHigh;
};

// Reads and checks a whole file of jobs. Throws an InputError with a line for
// each one that is wrong.
std::vector<ListedJob> ReadBatchFile(const std::string& name);

}  // namespace copse::cli
