#pragma once

#include "copse/cli/index_facts.h"
#include "copse/cli/length_unit.h"
#include "copse/cli/option.h"
#include "copse/comm/context.h"
#include "copse/framework/run_options.h"
#include "copse/io/generate.h"
#include "copse/trees/kd_tree.h"

namespace copse::cli {

class Loader;

// What a kernel can honour, beyond one set of points in open space.
struct Abilities {
  bool query = false;
  bool randoms = false;
  bool weights = false;
  bool box = true;
  bool sphere = false;
  bool row_order = true;  // It has results for each row.
  bool metric = false;
  bool standardize = metric;
  bool index = true;                 // It can take a saved tree.
  bool results = true;               // It has any, for a folder.
  bool table_of_points = row_order;  // Its --table has a row for each.
  bool groups = false;               // It has results for each cluster.
  bool neighbors = false;            // It has `indices`, for --match.
};

// Of building a tree that is to be kept.
inline constexpr Abilities kAbilitiesOfIndex = {.weights = true,
                                                .sphere = true,
                                                .row_order = false,
                                                .metric = true,
                                                .index = false,
                                                .results = false};

// Where one set of points comes from.
struct SetOptions {
  bool is_given() const { return !files.empty(); }
  bool has_weights() const { return weights || weights_file; }

  Words files;
  std::optional<std::string> columns;
  std::optional<std::string> weights;
  std::optional<std::string> weights_file;
};

inline constexpr double kMaxLocalRanks = 4096;

// Throws InputError if there is none.
Scheduler SchedulerNamed(const std::string& name);

// How many ranks and threads there are, how long they wait for each other, and
// where their timeline goes.
struct RankOptions {
  std::vector<Option> Options();
  void Check() const;
  ContextOptions ForContext() const;

  std::optional<std::int64_t> ranks;
  std::optional<std::int64_t> threads;
  std::optional<double> timeout;
  std::optional<std::string> trace;
};

// The options that all kernels share, as they were typed.
struct CommonOptions {
  std::vector<Option> Options(const Abilities& abilities);

  // Throws InputError for values that are wrong, alone or together.
  void Check() const;

  // Whether each rank keeps the rows of the points that it owns.
  bool rows_stay() const;
  bool has_points() const { return input.is_given() || index; }  // In a file.
  bool has_weights() const;                                      // In any set.
  // What --sky says that the third column is, or nothing without it.
  std::string radial() const;
  LengthUnit ForLengths() const;
  Sample ForSample() const;
  TreeOptions ForTree() const;
  RunOptions ForRun() const;

  SetOptions input;
  SetOptions query;
  SetOptions randoms;
  SetOptions query_randoms;
  std::optional<std::string> index;
  std::optional<IndexFacts> indexed;  // What that file says of itself.
  std::optional<std::string> generate;
  std::optional<std::int64_t> seed;
  std::optional<std::string> box;
  bool sphere = false;
  std::optional<std::string> metric;
  bool standardize = false;
  std::optional<std::string> unit;
  std::optional<std::string> sky;
  std::optional<double> omega_m;
  bool drop_invalid = false;

  std::optional<std::string> output;
  std::optional<std::string> format;
  std::optional<std::string> row_order;
  std::optional<std::string> table;
  std::optional<std::string> keep;
  std::optional<std::string> match;
  std::optional<std::string> group_table;

  RankOptions ranks;
  std::optional<std::string> scheduler;
  std::optional<std::int64_t> granularity;
  std::optional<std::int64_t> leaf_size;
  std::optional<double> cache_mib;

  // Of the generated points and their box, in weak scaling.
  double growth = 1;

  // These two are the front's own.
  const Loader* loader = nullptr;
  // Whether the ranks' shares of each result are put end to end, in a file. If
  // not, each rank's results stand by themselves.
  bool joins_shares = true;
};

// For a kernel with results for both its sets. Throws InputError if their rows
// would need two lists of ids.
void RequireOneOrder(const CommonOptions& common);

}  // namespace copse::cli
