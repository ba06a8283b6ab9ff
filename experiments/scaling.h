#pragma once

#include <map>
#include <string>
#include <vector>

#include "copse/experiments/trial.h"

// Measures or predicts how a program scales. `Scale` and `Simulate` each print
// a table, and write scaling.csv and report.json. docs/experiments.md describes
// them.
//
// Call them from a single process that was not started by an MPI launcher, and
// before making a context. They throw InputError if the plan is not valid.
namespace copse {

// Says what to run. Each combination of a number of ranks, a number of threads
// and a scheduler is called a setting.
struct ScalingPlan {
  std::string name = "experiment";
  // The folder in which to write the results.
  std::string output{};
  std::vector<int> ranks = {1};
  std::vector<int> threads = {1};
  std::vector<Scheduler> schedulers = {Scheduler::kCentroid};
  // Supplies the granularity and the size of the cache.
  RunOptions run{};
  int repeats = 5;
  int warm_ups = 1;
  // If true, the number of points grows in proportion to ranks x threads.
  bool weak = false;
  // A shell command that starts the ranks, in which {ranks} and {threads} are
  // replaced by their numbers. By default, the ranks are started on this host.
  std::string launcher{};
  double timeout_seconds = ContextOptions().timeout_seconds;
  // If true, `Scale` runs only the settings for which the folder has no row
  // yet. It throws InputError if the rows there are from another experiment.
  bool resume = false;
  // Anything else that distinguishes this experiment from others, such as
  // {"radius", "0.1"}.
  std::map<std::string, std::string> conditions{};
};

// Measures each setting, by starting this program again with the same
// arguments. In each new process, this call runs the experiment and then exits.
// Until the last setting is done, the finished rows are kept in the subfolder
// `unfinished`.
//
// Throws Error if a setting fails. It also throws Error, after writing the
// table, if two settings disagree on the answer.
void Scale(const ScalingPlan& plan, const Experiment& experiment);

// Describes the network that `Simulate` assumes.
struct Network {
  double latency_seconds = 2e-6;  // One way.
  double bytes_per_second = 5e9;  // For each rank.
};

// Runs the experiment in this process, on one thread, and from that predicts
// the time of each setting.
void Simulate(const ScalingPlan& plan, const Network& network,
              const Experiment& experiment);

}  // namespace copse
