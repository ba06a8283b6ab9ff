#include "copse/cli/inputs.h"

#include <fmt/format.h>

#include "copse/cli/input_notes.h"
#include "copse/cli/loader.h"
#include "copse/comm/collectives.h"
#include "copse/io/sky.h"

namespace copse::cli {
namespace {

void ConvertFromSky(const Context& context, const CommonOptions& options,
                    Input& input) {
  Matrix<double>& points = input.OwnPoints(context);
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
      input.points().array().isFinite().rowwise().all() &&
      set.extras.array().isFinite().rowwise().all();
  if (input.weights) is_valid = is_valid && input.weights->array().isFinite();
  input.kept = KeptRows::Of(context, is_valid);
  if (!input.kept) return;
  set.points = input.kept->Narrowed(context, input.OwnPoints(context));
  set.extras = input.kept->Narrowed(context, set.extras);
  if (input.weights)
    input.weights = input.kept->Narrowed(context, *input.weights);
}

Input LoadSet(const Context& context, const std::string& role,
              const SetOptions& set, const CommonOptions& options,
              Words extra_columns) {
  Input input{.role = role,
              .name = options.generate.value_or(""),
              .set = {},
              .drops_invalid = options.drop_invalid};
  if (!set.is_given()) {
    input.set.points = Generate(context, options.ForSample());
    input.set.extras.resize(input.set.points.rows(), 0);
  }
  options.loader->LoadSet(context, set, options, std::move(extra_columns),
                          input);
  if (options.drop_invalid) DropInvalid(context, input);
  input.size = AllReduce(context, input.points().rows());
  NoteDropped(input);
  if (options.sky) ConvertFromSky(context, options, input);
  input.dimensions = input.points().cols();
  if (options.sphere && input.dimensions > 0) {
    input.has_negative_longitudes =
        AllReduce(context, (input.points().col(0).array() < 0).count()) > 0;
  }
  NoteWrapping(context, options.ForTree().space, input);
  if (!input.set.columns.empty() && !set.columns && !options.input.columns)
    NoteScanAttributes(context, input);
  if (set.weights_file) input.name += " with " + *set.weights_file;
  return input;
}

Input LoadIndex(const Context& context, const CommonOptions& options) {
  const std::string& file = options.index.value();
  const IndexFacts& facts = options.indexed.value();
  const KdTree tree = options.loader->LoadIndex(context, file);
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
        AsResultRows(
            tree, Eigen::VectorX<std::int64_t>(tree.owned_values(kInputRow))),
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

PointsView Input::points() const {
  const Points all = borrowed ? *borrowed : Points(set.points);
  return {
      all.data(), all.rows(), all.cols(), {all.row_stride(), all.col_stride()}};
}

Matrix<double>& Input::OwnPoints(const Context& context) {
  if (!borrowed) return set.points;
  Together(context, [&] { set.points = points(); });
  borrowed.reset();
  return set.points;
}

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
                load("query-randoms", options.query_randoms), options.loader};
  for (const Input* other : inputs.all()) {
    if (other->dimensions == inputs.input.dimensions) continue;
    throw InputError(fmt::format(
        "{}: it has {} coordinates, but {} has {}: choose them with {}",
        other->name, other->dimensions, inputs.input.name,
        inputs.input.dimensions, other->OptionFor("columns")));
  }
  return inputs;
}

Matrix<double> Inputs::LoadBeside(const Context& context, Input& set,
                                  const SideArray& array) const {
  Matrix<double> rows = loader->LoadBeside(context, set, array);
  if (set.kept) rows = set.kept->Narrowed(context, rows);
  Together(context, [&] {
    if (rows.allFinite()) return;
    throw InputError(
        array.name +
        ": it has a missing or infinite value in a row that was not dropped. "
        "Rows are dropped for their coordinates and weights");
  });
  return rows;
}

}  // namespace copse::cli
