#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "copse/comm/context.h"
#include "copse/scheduler/phonebook.h"

namespace copse {

struct BatchJob {
  // Runs the job. It is called on each rank of the job's group, with a context
  // of only those ranks. To fail, it must throw on all of them, as Copse's own
  // calls and `Together` do.
  std::function<void(const Context& group)> run;
  // Jobs of low priority start after the others, and attract fewer helpers.
  Priority priority = Priority::kHigh;
};

struct BatchOptions {
  // If true, no rank helps with a job that it did not start.
  bool fixed_groups = false;
  // The smallest number of ranks that start a job and hold its points.
  int min_group_size = 1;
};

struct JobOutcome {
  std::optional<std::string> error{};
  // Whether the error was an InputError.
  bool bad_input = false;
  double seconds = 0;
  // The first rank of the job's group, and the number of ranks in it.
  int first_rank = 0;
  int ranks = 0;
  // How many other ranks ran some of the job's grains, and how many they ran.
  int helpers = 0;
  std::int64_t helped_grains = 0;
};

struct BatchOutcome {
  std::vector<JobOutcome> jobs;
  // In these moves, a group's number is the index of its job.
  std::vector<WorkerMove> moves;
};

// Collective. Runs the jobs side by side on groups of the ranks. A rank that
// becomes free starts a waiting job, or helps the running job with the highest
// load. If a job fails, the others carry on.
//
// All ranks must pass the same jobs and options, and all get the same outcome.
BatchOutcome RunBatch(const Context& context, const std::vector<BatchJob>& jobs,
                      const BatchOptions& options = {});

}  // namespace copse
