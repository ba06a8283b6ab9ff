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
  // Called on each rank of the job's group, with a context of just those. It
  // fails by throwing on all of them, as Copse's calls and `Together` do.
  std::function<void(const Context& group)> run;
  // Low jobs start after the high ones, and draw fewer helpers.
  Priority priority = Priority::kHigh;
};

struct BatchOptions {
  // No rank helps a job that it did not start.
  bool fixed_groups = false;
  // The fewest ranks that start a job, and hold its points.
  int min_group_size = 1;
};

struct JobOutcome {
  std::optional<std::string> error{};
  bool bad_input = false;  // The error was an InputError.
  double seconds = 0;
  int first_rank = 0;  // Of its group.
  int ranks = 0;
  int helpers = 0;  // Other ranks that ran some of its grains.
  std::int64_t helped_grains = 0;
};

struct BatchOutcome {
  std::vector<JobOutcome> jobs;
  std::vector<WorkerMove> moves;  // Their groups are the jobs' places.
};

// Collective. Runs the jobs side by side on groups of the ranks. A rank that
// becomes free starts a waiting job, or helps in the passes of the running job
// that is most loaded. A job that fails does not stop the others.
//
// The list and the options are equal on all ranks, and so is the outcome.
BatchOutcome RunBatch(const Context& context, const std::vector<BatchJob>& jobs,
                      const BatchOptions& options = {});

}  // namespace copse
