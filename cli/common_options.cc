#include "copse/cli/common_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "copse/base/internal/workers.h"
#include "copse/io/internal/words.h"
#include "copse/scheduler/internal/policy_names.h"

namespace copse::cli {
namespace {

constexpr double kUnlimited = std::numeric_limits<double>::infinity();

void AddSecondSet(const std::string& name, const std::string& help,
                  SetOptions& set, bool takes_weights,
                  std::vector<Option>& options) {
  options.push_back({name, "FILE", help, &set.files});
  options.push_back(
      Rare({name + "-columns", "A,B",
            "The coordinates of that set (default: --columns)", &set.columns}));
  if (!takes_weights) return;
  options.push_back(Rare(
      {name + "-weights", "COLUMN", "The weights of that set", &set.weights}));
  options.push_back(
      Rare({name + "-weights-file", "FILE",
            "A file with the weights of that set", &set.weights_file}));
}

void CheckSecondSet(const std::string& name, const SetOptions& set) {
  if (set.is_given() || !(set.columns || set.has_weights())) return;
  throw InputError(
      fmt::format("--{0}-columns and --{0}-weights need --{0}", name));
}

void AddTableOptions(const Abilities& abilities, CommonOptions& common,
                     std::vector<Option>& options) {
  options.push_back(
      {"table", "FILE",
       abilities.table_of_points
           ? "Write a table of the input's columns and the results"
           : "Write the results as one table",
       &common.table});
  options.back().is_rare = !abilities.table_of_points;
  if (abilities.table_of_points) {
    options.push_back(Rare({"keep", "A,B",
                            "Input columns to copy into --table (default: all)",
                            &common.keep}));
  }
  if (abilities.neighbors) {
    options.push_back({"match", "A,B",
                       "Add these columns of each neighbour to --table",
                       &common.match});
  }
  if (abilities.groups) {
    options.push_back(Rare({"group-table", "FILE",
                            "Write a table with a row for each cluster",
                            &common.group_table}));
  }
}

void CheckTableOptions(const CommonOptions& common) {
  const bool has_file = common.input.is_given() || common.query.is_given();
  if ((common.keep || common.match) && !common.table)
    throw InputError(
        fmt::format("--{} needs --table FILE", common.keep ? "keep" : "match"));
  if (common.keep && !has_file)
    throw InputError("--keep needs --input or --query");
  if (common.match && !common.input.is_given())
    throw InputError(
        "--match takes columns of --input, which an index or a sample does not "
        "have");
  if (common.table && common.rows_stay())
    throw InputError(
        "a table's rows follow the input: give --table or --row-order any, not "
        "both");
}

}  // namespace

Scheduler SchedulerNamed(const std::string& name) {
  const auto& names = internal::kSchedulerNames;
  return static_cast<Scheduler>(
      ChoiceOf("scheduler", name, {names.begin(), names.end()}));
}

std::vector<Option> RankOptions::Options() {
  return {
      {"ranks", "N", "Run as N processes (MPI ranks) on this host", &ranks},
      {"threads", "T", "Threads per rank (default: its share of the cores)",
       &threads},
      Rare({"timeout", "SECONDS", "Limit on a rank's silence; 0 for none",
            &timeout, "300"}),
      Rare({"trace", "FILE", "Write a timeline of the run, to view in Perfetto",
            &trace}),
  };
}

void RankOptions::Check() const {
  RequireWithin("ranks", ranks, 1, kMaxLocalRanks);
  RequireWithin("threads", threads, 1, internal::kMaxThreads);
  RequireWithin("timeout", timeout, 0, kUnlimited);
}

ContextOptions RankOptions::ForContext() const {
  return {static_cast<int>(threads.value_or(0)), timeout.value_or(0)};
}

std::vector<Option> CommonOptions::Options(const Abilities& abilities) {
  std::vector<Option> options = {
      {"input", "FILE", "The points, one per row; may repeat, or be a glob",
       &input.files},
      {"generate", "KIND:N[:D]",
       "Or use a sample: uniform, clustered, plummer or grid", &generate},
      Rare({"seed", "S", "Random seed of the generated sample", &seed, "1"}),
      {"columns", "A,B", "Coordinate names, or numbers from 0 (default: x,y,z)",
       &input.columns},
  };
  if (abilities.index) {
    options.push_back(
        Rare({"index", "FILE",
              "In place of --input, a tree saved by copse index", &index}));
  }
  if (abilities.weights) {
    options.push_back({"weights", "COLUMN",
                       "Column of weights or masses; A*B multiplies two",
                       &input.weights});
    options.push_back(Rare({"weights-file", "FILE",
                            "A separate file of weights, one for each point",
                            &input.weights_file}));
  }
  if (abilities.query) {
    AddSecondSet("query", "A second set of points, to compare with the input",
                 query, abilities.weights && abilities.randoms, options);
  }
  if (abilities.randoms) {
    AddSecondSet("randoms",
                 "Random points, to estimate the correlation function", randoms,
                 true, options);
  }
  if (abilities.query && abilities.randoms) {
    const std::size_t first = options.size();
    AddSecondSet("query-randoms", "Random points for --query", query_randoms,
                 true, options);
    options[first].is_rare = true;
  }
  if (abilities.box)
    options.push_back({"box", "L[,L]",
                       "Sides of a periodic box; 0 for a non-periodic axis",
                       &box});
  if (abilities.sphere) {
    options.push_back({"sphere", "",
                       "Coordinates are longitude and latitude, in degrees",
                       &sphere});
    options.push_back(
        Rare({"unit", "NAME",
              abilities.results
                  ? "Length unit on --sphere: deg, arcmin, arcsec, rad, km"
                  : "An index keeps none: give it to each search instead",
              &unit}));
  }
  if (abilities.metric) {
    options.push_back(Rare(
        {"metric", "NAME",
         "euclidean, manhattan, chebyshev, minkowski:P, cosine", &metric}));
  }
  if (abilities.standardize) {
    options.push_back(
        Rare({"standardize", "",
              "Scale each column to mean 0 and standard deviation 1",
              &standardize}));
  }
  options.push_back(
      Rare({"sky", "KIND", "Columns are RA, Dec and KIND: redshift or distance",
            &sky}));
  options.push_back(Rare(
      {"omega-m", "M", "The matter density, for --sky redshift", &omega_m}));
  options.push_back(
      Rare({"drop-invalid", "",
            "Leave out rows with a missing or infinite value", &drop_invalid}));
  if (abilities.results) {
    AddTableOptions(abilities, *this, options);
    options.push_back({"output", "DIR",
                       "Write the results and report.json in this folder",
                       &output});
    options.push_back(
        Rare({"format", "NAME", "Save the results as npy, csv or hdf5", &format,
              "npy"}));
  }
  if (abilities.row_order) {
    options.push_back(Rare(
        {"row-order", "NAME",
         "given (default), or any, which is faster and adds ids", &row_order}));
  }
  for (const Option& option : ranks.Options()) options.push_back(option);
  for (const Option& option : std::vector<Option>{
           {"scheduler", "NAME", "centroid, static or simple", &scheduler,
            "centroid"},
           {"granularity", "G", "Minimum pieces of work per thread",
            &granularity, "12"},
           {"leaf-size", "N", "Most points in a leaf of the tree (default: 32)",
            &leaf_size},
           {"cache-mib", "M", "MiB of cache for other ranks' points",
            &cache_mib, "256"},
       }) {
    options.push_back(Rare(option));
  }
  return options;
}

void CommonOptions::Check() const {
  if (input.is_given() && generate)
    throw InputError("give --input or --generate, not both");
  if (!has_points() && (input.weights && !input.weights_file)) {
    throw InputError(
        "--weights names a column of --input, and generated points have none");
  }
  if (!has_points() && input.columns && !query.is_given() &&
      !randoms.is_given()) {
    throw InputError("--columns needs --input");
  }
  if (box && sphere) throw InputError("give --box or --sphere, not both");
  if ((query.is_given() && randoms.is_given()) != query_randoms.is_given()) {
    throw InputError(query_randoms.is_given()
                         ? "--query-randoms needs --query and --randoms"
                         : "give --query or --randoms, not both, unless you "
                           "also give --query-randoms");
  }
  const Space space = ForTree().space;
  if (standardize && (box || sphere || sky))
    throw InputError(
        fmt::format("give --standardize or --{}, not both", box      ? "box"
                                                            : sphere ? "sphere"
                                                                     : "sky"));
  if ((sphere && !space.is_euclidean()) || (box && space.is_cosine())) {
    throw InputError(fmt::format("give --metric {} or --{}, not both",
                                 space.metric(), box ? "box" : "sphere"));
  }
  if (unit && !sphere) throw InputError("--unit needs --sphere");
  if (sky && (box || sphere))
    throw InputError(
        fmt::format("give --sky or --{}, not both", box ? "box" : "sphere"));
  if (sky && !has_points()) throw InputError("--sky needs --input");
  if ((radial() == "redshift") != omega_m.has_value()) {
    throw InputError(omega_m ? "--omega-m needs --sky redshift"
                             : "--sky redshift needs --omega-m, such as 0.31");
  }
  RequireWithin("omega-m", omega_m, 0, 1);
  ForLengths();
  CheckSecondSet("query-randoms", query_randoms);
  CheckSecondSet("query", query);
  CheckSecondSet("randoms", randoms);
  ChoiceOf("format", format.value_or("npy"), {"npy", "csv", "hdf5"});
  rows_stay();
  CheckTableOptions(*this);
  ranks.Check();
  RequireWithin("granularity", granularity, 1, 1e9);
  RequireWithin("leaf-size", leaf_size, 1, 1 << 16);
  RequireWithin("cache-mib", cache_mib, 0, 1e9);
  if (generate) ForSample();
  ForRun();
}

void RequireOneOrder(const CommonOptions& common) {
  if (common.query.is_given() && common.rows_stay())
    throw InputError("give --query or --row-order any, not both");
}

bool CommonOptions::rows_stay() const {
  return ChoiceOf("row-order", row_order.value_or("given"), {"given", "any"}) ==
         1;
}

bool CommonOptions::has_weights() const {
  return input.has_weights() || (indexed && indexed->gives_weights) ||
         query.has_weights() || randoms.has_weights() ||
         query_randoms.has_weights();
}

std::string CommonOptions::radial() const {
  const Words kinds = {"redshift", "distance"};
  return sky ? kinds[ChoiceOf("sky", *sky, kinds)] : "";
}

LengthUnit CommonOptions::ForLengths() const {
  return LengthUnit(unit.value_or("deg"));
}

Sample CommonOptions::ForSample() const {
  const std::string text = generate.value_or("");
  Sample sample = Sample::Parse(text);
  if (sphere && std::ranges::count(text, ':') == 1) sample.dimensions = 2;
  sample.seed = seed.value_or(0);
  sample.points = std::llround(static_cast<double>(sample.points) * growth);
  sample.volume = growth;
  return sample;
}

TreeOptions CommonOptions::ForTree() const {
  TreeOptions options{.leaf_size = static_cast<int>(leaf_size.value_or(0))};
  if (indexed) return {indexed->space};
  const std::string metric_name = metric.value_or("euclidean");
  options.space = (sphere ? Space::Sphere() : Space()).WithMetric(metric_name);
  if (!box) return options;
  std::vector<double> sides;
  for (const std::string& text : internal::SplitAt(',', *box)) {
    sides.push_back(internal::ParseReal(text).value_or(NAN));
    if (sides.back() >= 0 && std::isfinite(sides.back())) continue;
    throw InputError(
        "--box takes sides of 0 or more, such as 100 or 100,100,0, not " +
        internal::Quoted(*box));
  }
  for (double& side : sides) {
    if (growth != 1) side *= std::pow(growth, 1.0 / ForSample().dimensions);
  }
  options.space = Space::Periodic(sides).WithMetric(metric_name);
  return options;
}

RunOptions CommonOptions::ForRun() const {
  return {.scheduler = SchedulerNamed(scheduler.value_or("")),
          .granularity = static_cast<int>(granularity.value_or(0)),
          .cache_bytes = std::llround(cache_mib.value_or(0) * (1 << 20))};
}

}  // namespace copse::cli
