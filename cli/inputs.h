#pragma once

#include "copse/base/internal/error_kinds.h"
#include "copse/cli/common_options.h"
#include "copse/cli/kept_rows.h"
#include "copse/io/internal/file_set.h"
#include "copse/io/read_points.h"

namespace copse::cli {

struct SideArray;

using PointsView = Eigen::Map<const Matrix<double>, 0,
                              Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>>;

// One set of points: this rank's rows.
struct Input {
  // This set's form of an option: --columns, or --query-columns.
  std::string OptionFor(const std::string& name) const {
    return "--" + (role == "input" ? name : role + '-' + name);
  }

  // Of all ranks, with those that were dropped.
  std::int64_t all_rows() const { return kept ? kept->all_rows : size; }

  PointsView points() const;
  // Collective. The points as `set.points`, to be changed or moved.
  Matrix<double>& OwnPoints(const Context& context);

  std::string role;  // The option that names it, such as "query".
  std::string name;  // For messages: its first file, or the sample.
  PointSet set;
  std::optional<Eigen::VectorXd> weights{};
  std::string weights_origin{};  // For the summary: their column or file.
  std::int64_t size = 0;         // Over all ranks.
  std::int64_t dimensions = 0;
  bool has_negative_longitudes = false;
  // With --index. `set.points` then has this rank's rows, but no columns.
  std::optional<KdTree> saved{};
  std::optional<KeptRows> kept{};  // If any rows were dropped.
  bool drops_invalid = false;
  // For a table, which reads the rows again.
  std::shared_ptr<internal::FileSet> files{};
  // A caller's own memory, in place of `set.points`.
  std::optional<Points> borrowed{};
};

// Runs a step whose only InputErrors are faults in the set's data.
template <class Step>
auto NamingTheFile(const Input& input, Step step) {
  try {
    return step();
  } catch (const internal::TooLargeError& error) {
    throw internal::TooLargeError(input.name + ": " + error.what());
  } catch (const InputError& error) {
    const std::string cause = error.what();
    throw InputError(input.name + ": " + cause +
                     (input.kept && cause.find("row ") != std::string::npos
                          ? ". That number leaves out the dropped rows"
                          : ""));
  }
}

struct Inputs {
  // Those that are there.
  std::vector<const Input*> all() const;
  std::vector<Input*> all();

  // Collective. The array's rows for this rank's points of one of these sets.
  // Any notes on it join the set's.
  Matrix<double> LoadBeside(const Context& context, Input& set,
                            const SideArray& array) const;

  Input input;
  std::optional<Input> query{};
  std::optional<Input> randoms{};
  std::optional<Input> query_randoms{};
  const Loader* loader = nullptr;
};

// Collective. `extra_columns` of the input are read into its `set.extras`.
Inputs LoadInputs(const Context& context, const CommonOptions& options,
                  const Words& extra_columns);

}  // namespace copse::cli
