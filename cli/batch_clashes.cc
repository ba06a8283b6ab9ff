#include "copse/cli/batch_clashes.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "copse/cli/planned_files.h"
#include "copse/io/internal/file_list.h"
#include "copse/io/internal/open_table.h"
#include "copse/io/internal/result_folder.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

// The changes that reading `name` would meet. Whether it is a glob, and where a
// dataset's name starts, depend on which files exist, so each reading is tried.
PlannedFiles::Changes ChangesMetBy(const std::string& name,
                                   PlannedFiles& planned) {
  PlannedFiles::Changes met;
  const std::string file = internal::SplitName(name).file;
  const std::string inner = name.substr(file.size());
  Words matches = {file};
  planned.Follow(file, met);
  if (access(file.c_str(), F_OK) != 0) {
    matches = planned.Expand(file, met);
    if (inner.empty()) planned.Follow(name.substr(0, name.rfind(':')), met);
  }
  for (const std::string& match : matches) {
    for (const std::string& behind : internal::FilesBehind(match + inner))
      planned.Follow(behind, met);
  }
  return met;
}

std::string Verb(const PlannedFiles::Change& change) {
  return change.is_removal ? "removes" : "writes";
}

}  // namespace

void ClashFinder::Add(int line, const Job& job) {
  if (const auto& folder = job.common().output)
    outputs_.push_back({line, *folder, job.files()});
  for (const std::string& table : job.tables())
    tables_.emplace_back(line, table);
  for (const std::string& name : job.InputNames())
    readers_[name].push_back(line);
}

std::map<int, std::string> ClashFinder::Clashes() const {
  using internal::Quoted;
  std::map<int, std::string> clashes;
  PlannedFiles planned;
  for (auto [line, folder, files] : outputs_) {
    files.emplace_back(internal::kReportName);
    const int first =
        planned.Add(line, folder, files, internal::EarlierFilesIn(folder));
    if (first == line) continue;
    clashes[line] =
        fmt::format("line {} writes in {} too", first, Quoted(folder));
  }
  for (const auto& [line, table] : tables_) {
    const int first = planned.AddFile(line, table);
    if (first != line)
      clashes[line] =
          fmt::format("line {} writes or removes {} too", first, Quoted(table));
  }
  for (const auto& [line, folder, files] : outputs_) {
    PlannedFiles::Changes met;
    planned.Follow(folder, met);
    for (const auto& [writer, change] : met) {
      clashes[line] = fmt::format(
          "its folder {} would be in {}, which line {} {}", Quoted(folder),
          Quoted(change.name), writer, Verb(change));
    }
  }
  for (const auto& [name, lines] : readers_) {
    const PlannedFiles::Changes met = ChangesMetBy(name, planned);
    for (const int line : lines) {
      // A job's glob is expanded before its own results are there.
      const auto found = std::ranges::find_if(met, [&](const auto& entry) {
        return entry.first != line || !entry.second.is_future_match;
      });
      if (found == met.end()) continue;
      const auto& [writer, change] = *found;
      clashes[line] = fmt::format(
          "it reads {}{}, which line {} {}, and jobs run in no set order",
          Quoted(name),
          name.ends_with(change.name) ? "" : ", and so " + Quoted(change.name),
          writer, Verb(change));
    }
  }
  return clashes;
}

}  // namespace copse::cli
