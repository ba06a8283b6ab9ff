#pragma once

#include <memory>

#include "copse/cli/help.h"
#include "copse/cli/kernel_run.h"
#include "copse/experiments/trial.h"

namespace copse::cli {

// For sums whose order depends on the setting.
inline constexpr Tolerance kRounding = {1e-9, 1e-12};

// The subcommand of one kernel.
class KernelCommand {
 public:
  virtual ~KernelCommand() = default;

  virtual Synopsis synopsis() const = 0;
  virtual Abilities abilities() const = 0;

  // What it runs on when it is given no points.
  virtual std::string sample() const { return "clustered:100000"; }

  // Its own options, whose values it holds.
  virtual std::vector<Option> Options() = 0;

  // Throws InputError for values that are wrong, and else names the results
  // that `Compute` will give.
  virtual Words Prepare(const CommonOptions& common) = 0;

  // For `batch --resume`: if it writes checkpoints, it is to go on from one.
  virtual void Resume() {}

  // Columns of the input that it needs beside coordinates and weights.
  virtual Words extra_columns() const { return {}; }

  // How far a result may differ between settings. Nothing if there is no bound.
  virtual std::optional<Tolerance> ToleranceOf(
      const std::string& /*result*/) const {
    return Tolerance();
  }

  // How many columns its results add to --table and to --group-table, so that
  // too many are refused before the work.
  virtual std::int64_t TableWidth(std::int64_t /*dimensions*/) const {
    return 1;
  }
  virtual std::int64_t ClusterTableWidth(std::int64_t /*dimensions*/) const {
    return 2;
  }

  // Collective.
  virtual void Compute(KernelRun& work) const = 0;

  // Collective, and not timed. Adds remarks on the results, and `by_cluster`.
  virtual void Describe(KernelRun& /*work*/) const {}
};

using KernelCommands = std::vector<std::unique_ptr<KernelCommand>>;

// A fresh one of each, in the order of the help.
KernelCommands MakeKernelCommands();

// Throws InputError if there is no such kernel, and suggests a near one or one
// of `other_names`.
std::unique_ptr<KernelCommand> KernelNamed(const std::string& name,
                                           Words other_names = {});

std::unique_ptr<KernelCommand> MakeKnnCommand();
std::unique_ptr<KernelCommand> MakeRangeCommand();
std::unique_ptr<KernelCommand> MakePairsCommand();
std::unique_ptr<KernelCommand> MakeTriplesCommand();
std::unique_ptr<KernelCommand> MakeKdeCommand();
std::unique_ptr<KernelCommand> MakeGravityCommand();
std::unique_ptr<KernelCommand> MakeFofCommand();
std::unique_ptr<KernelCommand> MakeDbscanCommand();
std::unique_ptr<KernelCommand> MakeEmstCommand();
std::unique_ptr<KernelCommand> MakeHdbscanCommand();
std::unique_ptr<KernelCommand> MakeNormalsCommand();
std::unique_ptr<KernelCommand> MakeOutliersCommand();
std::unique_ptr<KernelCommand> MakePointsCommand();
// It writes no folder of results, so batches and experiments do not take it.
std::unique_ptr<KernelCommand> MakeIndexCommand();

}  // namespace copse::cli
