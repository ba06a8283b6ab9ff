#pragma once

#include "copse/base/error.h"
#include "copse/cli/inputs.h"
#include "copse/io/internal/array.h"

namespace copse::cli {

// Runs a step whose only InputErrors are faults in the set's data.
template <class Step>
auto NamingTheFile(const Input& input, Step step) {
  try {
    return step();
  } catch (const InputError& error) {
    throw InputError(input.name + ": " + error.what());
  }
}

// What a kernel's subcommand works with, and where it leaves its results.
class KernelRun {
 public:
  KernelRun(const Context& context, Inputs inputs, TreeOptions tree,
            RunOptions run)
      : context(context),
        inputs(std::move(inputs)),
        tree(std::move(tree)),
        run(std::move(run)) {}

  // Collective. Builds a tree with the set's weights, and frees its points.
  KdTree Build(Input& input);

  // The tree of the queries if there are any, else `references`.
  KdTree BuildQueries(const KdTree& references);

  // Headers under which coordinates are found again when they are read back.
  Words AxisNames(const std::string& prefix = "") const;

  // Collective. Notes for the summary how many clusters the labels have.
  void RemarkOnClusters(const Eigen::VectorX<std::int64_t>& labels);

  // This rank's rows of a result.
  template <class Dense>
  void Add(std::string name, Dense values, Words headers = {}) {
    results.emplace_back(std::move(name), std::move(values),
                         std::move(headers));
  }

  // A result of which every rank has the whole.
  template <class Dense>
  void AddShared(std::string name, Dense values) {
    if (context.rank() > 0) values.resize(0, values.cols());
    Add(std::move(name), std::move(values));
  }

  const Context& context;
  Inputs inputs;
  TreeOptions tree;
  RunOptions run;

  std::vector<internal::Array> results;
  Words remarks;  // Lines for the summary.
  double build_seconds = 0;
  std::int64_t owned_points = 0;
};

}  // namespace copse::cli
