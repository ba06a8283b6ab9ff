#pragma once

#include "copse/base/error.h"
#include "copse/cli/inputs.h"
#include "copse/io/internal/array.h"
#include "copse/io/internal/result_folder.h"
#include "copse/io/internal/words.h"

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
        unit_name(common.sphere ? internal::Lowered(common.unit.value_or("deg"))
                                : ""),
        rows_stay(common.rows_stay()),
        joins_shares(common.joins_shares),
        standardizes_(common.standardize) {}

  // Collective. Builds a tree with the set's weights, and frees its points.
  // Under `rows_stay` the tree is in tree order, and the results get the ids of
  // the queries.
  KdTree Build(Input& input);

  // With one set, they are the input.
  Input& queries() { return inputs.query ? *inputs.query : inputs.input; }

  // The tree of the queries if there are any, else `references`.
  KdTree BuildQueries(const KdTree& references);

  // Collective. The rows of the results are the points that `owner` owns.
  void SetIds(const KdTree& owner);

  // Headers under which coordinates are found again when they are read back.
  Words AxisNames(const std::string& prefix = "") const;

  // This rank's rows of a result.
  template <class Dense>
  internal::Array& Add(std::string name, Dense values, Words headers = {}) {
    return results.emplace_back(std::move(name), std::move(values),
                                std::move(headers));
  }

  // Collective. A result with a row for each point of `set`. Rows that were
  // dropped get their places back.
  template <class Dense>
  internal::Array& AddFor(const Input& set, std::string name, Dense values,
                          Words headers = {}) {
    if (set.kept && !rows_stay) values = set.kept->Widened(context, values);
    if (&set == &queries()) listed.push_back(name);
    return Add(std::move(name), std::move(values), std::move(headers));
  }
  // The same, for each query.
  template <class Dense>
  internal::Array& AddRows(std::string name, Dense values, Words headers = {}) {
    return AddFor(queries(), std::move(name), std::move(values),
                  std::move(headers));
  }

  // Collective. A kernel's ids of the input's points, as rows of its files.
  template <class Dense>
  Dense AsInputRows(Dense ids) const {
    if (inputs.input.kept) inputs.input.kept->Renumber(context, ids);
    return ids;
  }

  const internal::Array& result(const std::string& name) const;

  // A result of which every rank has the whole. See Array for `last_axis`.
  template <class Dense>
  void AddShared(std::string name, Dense values, std::int64_t last_axis = 0) {
    if (joins_shares && context.rank() > 0) values.resize(0, values.cols());
    Add(std::move(name), std::move(values));
    results.back().last_axis = last_axis;
  }

  const Context& context;
  Inputs inputs;
  TreeOptions tree;
  RunOptions run;
  LengthUnit unit;
  std::string unit_name;  // Of lengths, if it is known.
  bool rows_stay;
  bool joins_shares;
  internal::ResultFolder* folder = nullptr;  // With --output.

  std::vector<internal::Array> results;
  Words remarks;  // Lines for the summary.
  Words notes;    // For standard error, beside those on the inputs.
  Words listed;   // The results that are columns of --table.
  // Instead, its columns for results that are by bin. Each rank has them whole.
  std::vector<internal::Array> by_bin;
  std::vector<internal::Array> by_cluster;  // The columns of --group-table.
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
