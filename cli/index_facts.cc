#include "copse/cli/index_facts.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "copse/cli/loader.h"
#include "copse/io/internal/index_format.h"
#include "copse/kernels/options.h"
#include "copse/trees/internal/embedding.h"

namespace copse::cli {
namespace {

// A tree that a program has saved has no note, and so none of its entries.
template <class T>
std::optional<T> EntryOfNote(const nlohmann::json& note, const char* name) {
  if (!note.is_object() || !note.contains(name)) return std::nullopt;
  return note[name].get<T>();
}

void RequireOnlyIndex(const CommonOptions& options) {
  for (const auto& [name, is_given] :
       {std::pair("input", options.input.is_given()),
        {"generate", options.generate.has_value()},
        {"weights", options.input.has_weights()},
        {"leaf-size", options.leaf_size.has_value()}}) {
    if (is_given)
      throw InputError(fmt::format("give --index or --{}, not both", name));
  }
}

}  // namespace

IndexSummary SummaryOfIndex(const std::string& path) {
  const internal::IndexHeading heading =
      internal::ReadIndexHeading(internal::File(path));
  return {internal::SpaceOf(heading.geometry), heading.geometry.dimensions,
          std::ranges::count(heading.columns, kWeight.kName.name,
                             &internal::IndexColumn::name) > 0,
          heading.note};
}

std::string NoteForIndex(const CommonOptions& options, const Input& input) {
  nlohmann::json note = {
      {"negative_longitudes", input.has_negative_longitudes}};
  if (input.kept) note["input_rows"] = input.kept->all_rows;
  if (options.input.columns) note["columns"] = *options.input.columns;
  if (options.sky) note["sky"] = options.radial();
  if (options.omega_m) note["omega_m"] = *options.omega_m;
  return note.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

void AdoptIndex(const std::string& kernel, const Abilities& abilities,
                CommonOptions& options) {
  RequireOnlyIndex(options);
  const std::string& name = options.index.value();
  const IndexSummary summary = options.loader->SummarizeIndex(name);
  const Space& space = summary.space;
  const auto note = nlohmann::json::parse(summary.note, nullptr, false);
  const auto sky = EntryOfNote<std::string>(note, "sky");
  const auto columns = EntryOfNote<std::string>(note, "columns");
  const auto omega_m = EntryOfNote<double>(note, "omega_m");

  const Space typed = options.ForTree().space;
  std::vector<double> sides = typed.sides();
  if (sides.size() == 1) sides.resize(summary.dimensions, sides[0]);
  struct Setting {
    const char* option;
    bool is_given;
    bool is_in_index;
    bool is_same;
    bool is_honoured;
  };
  for (const Setting& setting : std::initializer_list<Setting>{
           {"box", options.box.has_value(), !space.sides().empty(),
            sides == space.sides(), abilities.box},
           {"sphere", options.sphere, space.on_sphere(), space.on_sphere(),
            abilities.sphere},
           {"metric", options.metric.has_value(), !space.is_euclidean(),
            typed.metric() == space.metric(), abilities.metric},
           {"standardize", options.standardize, !space.means().empty(),
            !space.means().empty(), abilities.standardize},
           // With a second set, the option is for that.
           {"columns",
            options.input.columns && !options.query.is_given() &&
                !options.randoms.is_given(),
            columns.has_value(), options.input.columns == columns, true},
           {"sky", options.sky.has_value(), sky.has_value(),
            options.radial() == sky, true},
           {"omega-m", options.omega_m.has_value(), omega_m.has_value(),
            options.omega_m == omega_m, true}}) {
    if (setting.is_in_index && !setting.is_honoured) {
      throw InputError(
          fmt::format("{}: it was made with --{}, which {} cannot honour", name,
                      setting.option, kernel));
    }
    if (setting.is_given && !setting.is_same) {
      throw InputError(fmt::format(
          "{}: it was made with {} --{}: leave the option out, or make the "
          "index again",
          name, setting.is_in_index ? "another" : "no", setting.option));
    }
  }

  if (!space.sides().empty())
    options.box = fmt::to_string(fmt::join(space.sides(), ","));
  if (!space.is_euclidean()) options.metric = space.metric();
  options.sphere = space.on_sphere();
  options.standardize = !space.means().empty();
  options.sky = sky;
  options.omega_m = omega_m;
  if (!options.input.columns) options.input.columns = columns;
  options.indexed = {
      space, summary.has_weights && abilities.weights,
      EntryOfNote<bool>(note, "negative_longitudes").value_or(false),
      EntryOfNote<std::int64_t>(note, "input_rows").value_or(0)};
}

}  // namespace copse::cli
