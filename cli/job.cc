#include "copse/cli/job.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "copse/cli/file_loader.h"
#include "copse/cli/parse_options.h"
#include "copse/cli/stored_counts.h"
#include "copse/io/internal/file_list.h"
#include "copse/io/internal/open_table.h"
#include "copse/io/internal/words.h"
#include "copse/io/tables/table_file.h"

namespace copse::cli {

namespace {

bool Gives(const Words& arguments, const std::string& option) {
  return std::ranges::any_of(arguments, [&](const std::string& word) {
    return word.substr(0, word.find('=')) == "--" + option;
  });
}

void CheckTableNames(const Abilities& abilities, const CommonOptions& common) {
  const bool has_file = common.input.is_given() || common.query.is_given();
  if (common.table) {
    internal::TableFile::CheckName(
        *common.table,
        abilities.table_of_points && (has_file || !common.index));
  }
  if (common.group_table)
    internal::TableFile::CheckName(*common.group_table, false);
}

}  // namespace

Job::Job(std::unique_ptr<KernelCommand> kernel)
    : KernelCall(std::move(kernel), FromFiles()) {}

void Job::Parse(const Words& arguments, const std::vector<Option>& more) {
  RefuseWhatItCannotHonour(arguments);
  std::vector<Option> all = options();
  all.insert(all.end(), more.begin(), more.end());
  ParseOptions(arguments, all);
  Prepare();
  CheckTableNames(kernel().abilities(), common());
}

Words Job::files() const {
  Words files;
  for (const std::string& result : results()) files.push_back(FileOf(result));
  return files;
}

Words Job::tables() const {
  Words paths;
  for (const auto& path : {common().table, common().group_table}) {
    if (path) paths.push_back(*path);
  }
  return paths;
}

std::string Job::FileOf(const std::string& result) const {
  if (result == kStoredCountsName) return result;
  const std::string format = internal::Lowered(common().format.value_or(""));
  return result + '.' + (format == "hdf5" ? "h5" : format);
}

Words Job::InputNames() const {
  Words names;
  for (const Option& option : options()) {
    if (!option.value.starts_with("FILE") || !option.is_set() ||
        internal::IsAmong(option.name, "trace output table group-table"))
      continue;
    if (Words* const* patterns = std::get_if<Words*>(&option.target)) {
      names.insert(names.end(), (*patterns)->begin(), (*patterns)->end());
    } else {
      names.push_back(
          std::get<std::optional<std::string>*>(option.target)->value_or(""));
    }
  }
  return names;
}

Words Job::InputFiles() const {
  Words files;
  std::set<std::string> behind;
  for (const std::string& name : InputNames()) {
    try {
      for (const std::string& match : internal::ExpandGlobs({name})) {
        files.push_back(internal::SplitName(match).file);
        const Words more = internal::FilesBehind(match);
        behind.insert(more.begin(), more.end());
      }
    } catch (const InputError&) {
      files.push_back(name);  // It may name columns. Reading it will tell.
    }
  }
  for (const std::string& file : files) behind.erase(file);
  files.insert(files.end(), behind.begin(), behind.end());
  return files;
}

bool Job::HasPointFiles() const {
  return common().has_points() || common().input.has_weights() ||
         common().query.is_given() || common().randoms.is_given() ||
         std::ranges::any_of(options(), [](const Option& option) {
           return option.name == "regions-file" && option.is_set();
         });
}

void Job::RefuseAny(const Words& arguments, const Words& names,
                    const std::string& reason) {
  for (const std::string& name : names) {
    if (Gives(arguments, name))
      throw InputError(fmt::format("--{} {}", name, reason));
  }
}

void Job::RefuseWhatItCannotHonour(const Words& arguments) const {
  CommonOptions unused;
  for (const Option& option : unused.Options({.query = true,
                              .randoms = true,
                              .weights = true,
                              .sphere = true,
                              .metric = true,
                              .groups = true,
                              .neighbors = true})) {
    if (Gives(arguments, option.name) &&
        std::ranges::count(options(), option.name, &Option::name) == 0) {
      throw InputError(
          fmt::format("{} cannot honour --{}", name(), option.name));
    }
  }
}

}  // namespace copse::cli
