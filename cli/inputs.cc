#include "copse/cli/inputs.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "copse/cli/input_notes.h"
#include "copse/comm/collectives.h"
#include "copse/io/internal/file_list.h"
#include "copse/io/internal/open_table.h"
#include "copse/io/internal/point_reader.h"
#include "copse/io/internal/words.h"
#include "copse/io/saved_tree.h"
#include "copse/io/sky.h"

namespace copse::cli {
namespace {

constexpr const char* kDropOption = "--drop-invalid";

// Collective. The columns whose product --weights names. A column may itself
// have a star in its name.
Words FactorsOf(const Context& context, const SetOptions& set) {
  if (!set.weights) return {};
  const std::string& text = *set.weights;
  Words factors = internal::SplitAt('*', text);
  for (std::string& factor : factors)
    factor = std::string(internal::Trimmed(factor));
  if (factors.size() < 2 || std::ranges::count(factors, "") > 0) return {text};
  bool is_one_name = false;
  Together(context, [&] {
    if (context.rank() > 0) return;
    const Words files = internal::ExpandGlobs(
        set.weights_file ? Words{*set.weights_file} : set.files);
    try {
      const auto table = internal::OpenTable(files[0]);
      is_one_name =
          std::ranges::any_of(table->schema().columns, [&](const auto& column) {
            return internal::Lowered(column.name) == internal::Lowered(text) ||
                   internal::Lowered(column.heading) == internal::Lowered(text);
          });
    } catch (const internal::AbsentData&) {
      // This piece is empty, and reading will go on to the next.
    }
  });
  return Broadcast(context, int{is_one_name}) != 0 ? Words{text} : factors;
}

// From left to right, so that the product is the same on any machine.
Eigen::VectorXd ProductOfLast(const Matrix<double>& table,
                              std::int64_t columns) {
  Eigen::VectorXd product = table.col(table.cols() - columns);
  for (std::int64_t i = table.cols() - columns + 1; i < table.cols(); ++i)
    product.array() *= table.col(i).array();
  return product;
}

void ConvertFromSky(const Context& context, const CommonOptions& options,
                    Input& input) {
  Matrix<double>& points = input.set.points;
  if (points.cols() != 3) {
    throw InputError(
        fmt::format("{}: --sky takes three columns, which are RA, Dec and the "
                    "{}, but it has {}: choose them with {}",
                    input.name, options.radial(), points.cols(),
                    input.OptionFor("columns")));
  }
  if (options.omega_m) NoteHighRedshifts(context, input);
  points = NamingTheFile(
      input, [&] { return SkyToCartesian(context, points, options.omega_m); });
}

// Collective. Reads a file with a row for each row of `input`, and returns this
// rank's rows, valid or not.
Matrix<double> ReadAllBeside(const Context& context, Input& input,
                             const Source& source, const std::string& option) {
  const PointSet set = internal::ReadPointsFor(
      {option, false, "", input.drops_invalid || input.kept,
       option.ends_with("weights") ? kDropOption : ""},
      context, source);
  const Matrix<double>& read = set.points;
  Words& notes = input.set.notes;
  notes.insert(notes.end(), set.notes.begin(), set.notes.end());
  // Columns such as x, y and z may be the positions over again.
  if (source.columns.empty() && set.columns.size() > 1 &&
      !internal::ParseInteger(set.columns[0])) {
    notes.push_back(fmt::format("{}: its columns {} were taken", set.files[0],
                                fmt::join(set.columns, ", ")));
  }
  const std::int64_t own_rows =
      input.kept ? input.kept->rows : input.set.points.rows();
  const auto have = ShareOffsets(context, read.rows());
  const auto want = ShareOffsets(context, own_rows);
  if (have.back() != want.back()) {
    throw InputError(
        fmt::format("{}: it has {} rows, but {} has {} points{}",
                    source.files[0], have.back(), input.name, want.back(),
                    notes.empty() ? "" : ". Note that " + notes.back()));
  }
  // Two files need not be divided among the ranks at the same rows.
  const std::int64_t first = have[context.rank()];
  std::map<int, std::vector<double>> outgoing;
  for (int rank = 0; rank < context.size(); ++rank) {
    const std::int64_t begin = std::max(want[rank] - first, std::int64_t{0});
    const std::int64_t end = std::min(want[rank + 1] - first, read.rows());
    if (begin < end)
      outgoing[rank].assign(read.data() + begin * read.cols(),
                            read.data() + end * read.cols());
  }
  Matrix<double> rows(own_rows, read.cols());
  double* next = rows.data();
  for (const auto& [rank, values] : Exchange(context, outgoing))
    next = std::ranges::copy(values, next).out;
  return rows;
}

void NoteDropped(Input& input) {
  if (!input.kept) return;
  const std::int64_t dropped = input.kept->all_rows - input.size;
  input.set.notes.insert(
      input.set.notes.begin(),
      fmt::format(
          "{}: {} of {} rows {} a missing or infinite value, and took no part",
          input.name, dropped, input.kept->all_rows,
          dropped == 1 ? "has" : "have"));
}

void DropInvalid(const Context& context, Input& input) {
  PointSet& set = input.set;
  Eigen::ArrayX<bool> is_valid =
      set.points.array().isFinite().rowwise().all() &&
      set.extras.array().isFinite().rowwise().all();
  if (input.weights) is_valid = is_valid && input.weights->array().isFinite();
  input.kept = KeptRows::Of(context, is_valid);
  if (!input.kept) return;
  set.points = input.kept->Narrowed(context, set.points);
  set.extras = input.kept->Narrowed(context, set.extras);
  if (input.weights)
    input.weights = input.kept->Narrowed(context, *input.weights);
}

void LoadWeights(const Context& context, const SetOptions& set,
                 const Words& factors, Input& input) {
  if (set.weights)
    input.weights_origin =
        (factors.size() > 1 ? "columns " : "column ") + *set.weights;
  if (!set.weights_file) {
    Matrix<double>& extras = input.set.extras;
    input.weights = ProductOfLast(extras, std::ssize(factors));
    extras = extras.leftCols(extras.cols() - std::ssize(factors)).eval();
    return;
  }
  const Matrix<double> weights =
      ReadAllBeside(context, input, {{*set.weights_file}, factors},
                    input.OptionFor("weights"));
  if (weights.cols() != std::max<std::int64_t>(std::ssize(factors), 1)) {
    throw InputError(fmt::format(
        "{}: it has {} columns, so say which has the weights with {}",
        *set.weights_file, weights.cols(), input.OptionFor("weights")));
  }
  input.weights = ProductOfLast(weights, weights.cols());
  input.weights_origin += (set.weights ? " of " : "") + *set.weights_file;
}

Input LoadSet(const Context& context, const std::string& role,
              const SetOptions& set, const CommonOptions& options,
              Words extra_columns) {
  Input input{.role = role,
              .name = options.generate.value_or(""),
              .set = {},
              .drops_invalid = options.drop_invalid};
  const Words factors = FactorsOf(context, set);
  const auto& columns = set.columns ? set.columns : options.input.columns;
  if (set.is_given()) {
    if (!set.weights_file)
      extra_columns.insert(extra_columns.end(), factors.begin(), factors.end());
    input.set = internal::ReadPointsFor(
        {.option = input.OptionFor("columns"),
         .radial = options.radial(),
         .keeps_invalid = options.drop_invalid,
         .option_for_invalid = kDropOption},
        context,
        {set.files, columns ? internal::SplitAt(',', *columns) : Words(),
         extra_columns, options.sphere || options.sky},
        options.table ? &input.files : nullptr);
    const std::size_t more = input.set.files.size() - 1;
    input.name = input.set.files[0] +
                 (more > 0 ? fmt::format(" and {} more", more) : "");
  } else {
    input.set.points = Generate(context, options.ForSample());
    input.set.extras.resize(input.set.points.rows(), 0);
  }
  if (set.has_weights()) LoadWeights(context, set, factors, input);
  if (options.drop_invalid) DropInvalid(context, input);
  input.size = AllReduce(context, input.set.points.rows());
  NoteDropped(input);
  if (options.sky) ConvertFromSky(context, options, input);
  input.dimensions = input.set.points.cols();
  if (options.sphere && input.dimensions > 0) {
    input.has_negative_longitudes =
        AllReduce(context, (input.set.points.col(0).array() < 0).count()) > 0;
  }
  NoteWrapping(context, options.ForTree().space, input);
  if (set.is_given() && !columns) NoteScanAttributes(context, input);
  if (set.weights_file) input.name += " with " + *set.weights_file;
  return input;
}

Input LoadIndex(const Context& context, const CommonOptions& options) {
  const std::string& file = options.index.value();
  const IndexFacts& facts = options.indexed.value();
  const KdTree tree = OpenTree(context, file);
  Input input{.role = "input",
              .name = file,
              .set = {.files = {file}},
              .weights_origin = facts.gives_weights ? "the index" : "",
              .size = tree.size(),
              .dimensions = options.sphere ? 2 : tree.dimensions(),
              .has_negative_longitudes = facts.has_negative_longitudes,
              .saved = tree};
  input.set.points.resize(tree.given_points(), 0);
  if (facts.input_rows > tree.size() && tree.HasColumn(kInputRow)) {
    input.kept = KeptRows::OfIds(
        context,
        InRowOrder(tree,
                   Eigen::VectorX<std::int64_t>(tree.owned_values(kInputRow))),
        facts.input_rows);
    NoteDropped(input);
  }
  return input;
}

template <class Self>
auto SetsOf(Self& inputs) {
  std::vector sets = {&inputs.input};
  for (auto* set : {&inputs.query, &inputs.randoms, &inputs.query_randoms}) {
    if (*set) sets.push_back(&set->value());
  }
  return sets;
}

}  // namespace

std::vector<const Input*> Inputs::all() const { return SetsOf(*this); }
std::vector<Input*> Inputs::all() { return SetsOf(*this); }

Inputs LoadInputs(const Context& context, const CommonOptions& options,
                  const Words& extra_columns) {
  const auto load = [&](const std::string& role, const SetOptions& set) {
    return set.is_given()
               ? std::optional(LoadSet(context, role, set, options, {}))
               : std::nullopt;
  };
  // Braces make the sets load in this order on every rank.
  Inputs inputs{options.index ? LoadIndex(context, options)
                              : LoadSet(context, "input", options.input,
                                        options, extra_columns),
                load("query", options.query), load("randoms", options.randoms),
                load("query-randoms", options.query_randoms)};
  for (const Input* other : inputs.all()) {
    if (other->dimensions == inputs.input.dimensions) continue;
    throw InputError(fmt::format(
        "{}: it has {} coordinates, but {} has {}: choose them with {}",
        other->name, other->dimensions, inputs.input.name,
        inputs.input.dimensions, other->OptionFor("columns")));
  }
  return inputs;
}

Matrix<double> ReadBeside(const Context& context, Input& input,
                          const Source& source, const std::string& option) {
  Matrix<double> rows = ReadAllBeside(context, input, source, option);
  if (input.kept) rows = input.kept->Narrowed(context, rows);
  Together(context, [&] {
    if (rows.allFinite()) return;
    throw InputError(
        source.files[0] +
        ": it has a missing or infinite value in a row that was not dropped. "
        "Rows are dropped for their coordinates and weights");
  });
  return rows;
}

}  // namespace copse::cli
