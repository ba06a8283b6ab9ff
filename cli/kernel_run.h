#pragma once

#include "copse/base/error.h"
#include "copse/cli/inputs.h"
#include "copse/io/internal/array.h"
#include "copse/io/internal/result_folder.h"

namespace copse::cli {

// What a kernel's subcommand works with, and where it leaves its results.
class KernelRun {
 public:
  KernelRun(const Context& context, Inputs inputs, const CommonOptions& common,
            RunOptions run)
      : context(context),
        inputs(std::move(inputs)),
        tree(common.ForTree()),
        run(std::move(run)),
        unit(common.ForLengths()),
        rows_stay(common.rows_stay()),
        standardizes_(common.standardize) {}

  // Collective. Builds a tree with the set's weights, and frees its points.
  // Under `rows_stay` the tree is in tree order, and the results get the ids of
  // the queries.
  KdTree Build(Input& input);

  // The tree of the queries if there are any, else `references`.
  KdTree BuildQueries(const KdTree& references);

  // Collective. The rows of the results are the points that `owner` owns.
  void SetIds(const KdTree& owner);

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

  // A result of which every rank has the whole. See Array for `last_axis`.
  template <class Dense>
  void AddShared(std::string name, Dense values, std::int64_t last_axis = 0) {
    if (context.rank() > 0) values.resize(0, values.cols());
    Add(std::move(name), std::move(values));
    results.back().last_axis = last_axis;
  }

  const Context& context;
  Inputs inputs;
  TreeOptions tree;
  RunOptions run;
  LengthUnit unit;
  bool rows_stay;
  internal::ResultFolder* folder = nullptr;  // With --output.

  std::vector<internal::Array> results;
  Words remarks;  // Lines for the summary.
  // Vectors of one length, which the summary shows side by side in place of the
  // results' first rows.
  std::vector<internal::Array> table;
  double build_seconds = 0;
  std::int64_t owned_points = 0;

 private:
  KdTree BuildFromPoints(const Input& input);

  bool standardizes_;
};

}  // namespace copse::cli
