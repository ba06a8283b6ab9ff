#include "copse/cli/planned_files.h"

#include <fnmatch.h>
#include <unistd.h>

#include <climits>
#include <utility>
#include <vector>

#include "copse/io/internal/file_list.h"

namespace copse::cli {
namespace {

constexpr int kMostSymbolicLinks = 40;  // Linux follows no more in one path.
constexpr const char* kGlobMarks = "*?[\\";

void Meet(int line, const PlannedFiles::Change& change,
          PlannedFiles::Changes& met) {
  if (met.size() < 2) met.try_emplace(line, change);
}

// With a leading ~ or ~user replaced, as a glob does it.
std::string WithHome(const std::string& pattern) {
  if (!pattern.starts_with('~')) return pattern;
  const std::string first = pattern.substr(0, pattern.find('/'));
  try {
    return internal::ExpandGlobs({first})[0] + pattern.substr(first.size());
  } catch (const InputError&) {
    return pattern;
  }
}

}  // namespace

int PlannedFiles::Add(int line, const std::string& folder, const Words& written,
                      const std::set<std::string>& earlier) {
  Fates fates;
  for (const std::string& name : earlier) fates[name] = true;
  for (const std::string& name : written) fates[name] = false;
  Changes too_early_to_tell;
  const Place place = Walk(start_, folder, too_early_to_tell);
  const Writer writer{line, &*distinct_fates_.insert(std::move(fates)).first};
  return writers_.try_emplace(place, writer).first->second.line;
}

int PlannedFiles::AddFile(int line, const std::string& path) {
  Changes met;
  const int first =
      lone_files_.try_emplace(Walk(start_, path, met), line).first->second;
  met.erase(line);
  return met.empty() ? first : met.begin()->first;
}

void PlannedFiles::Follow(const std::string& path, Changes& met) {
  Walk(start_, path, met);
}

Words PlannedFiles::Expand(const std::string& pattern, Changes& met) {
  if (pattern.size() >= PATH_MAX) return {};
  std::vector<Match> matches = {{"", start_, {}}};
  for (const std::string part : std::filesystem::path(WithHome(pattern))) {
    // Only files change, and no path leads through a file.
    std::erase_if(matches,
                  [](const Match& match) { return !match.met.empty(); });
    matches = Extend(matches, part);
  }
  Words existing;
  for (Match& match : matches) {
    const bool exists = access(match.path.c_str(), F_OK) == 0;
    if (exists) existing.push_back(match.path);
    // A job that makes a folder adds it to the matches.
    const auto inside = writers_.lower_bound(match.place);
    if (!exists && inside != writers_.end() &&
        inside->first.starts_with(match.place)) {
      Meet(inside->second.line, {match.path.filename()}, match.met);
    }
    for (auto& [line, change] : match.met) {
      change.is_future_match = !exists;
      Meet(line, change, met);
    }
  }
  return existing;
}

std::vector<PlannedFiles::Match> PlannedFiles::Extend(
    const std::vector<Match>& matches, const std::string& part) {
  std::vector<Match> longer;
  const auto add = [&](Match match, const std::string& name) {
    match.path /= name;
    match.place = Walk(match.place, name, match.met);
    longer.push_back(std::move(match));
  };
  const std::string prefix = part.substr(0, part.find_first_of(kGlobMarks));
  for (const Match& match : matches) {
    if (prefix == part) {
      add(match, part);
      continue;
    }
    const std::set<std::string>& names = NamesIn(match.place);
    for (auto name = names.lower_bound(prefix);
         name != names.end() && name->starts_with(prefix); ++name) {
      if (fnmatch(part.c_str(), name->c_str(), FNM_PERIOD) == 0)
        add(match, *name);
    }
  }
  return longer;
}

PlannedFiles::Place PlannedFiles::Walk(const Place& from,
                                       const std::string& path, Changes& met) {
  if (path.size() >= PATH_MAX) return from + path + '/';  // None can open it.
  int links_left = kMostSymbolicLinks;
  return Walk(from, path, met, links_left);
}

PlannedFiles::Place PlannedFiles::Walk(Place from,
                                       const std::filesystem::path& path,
                                       Changes& met, int& links_left) {
  Place at = path.is_absolute() ? "/" : std::move(from);
  for (const std::string name : path.relative_path()) {
    if (name.empty() || name == ".") continue;
    if (name == "..") {
      if (at != "/") at.resize(at.rfind('/', at.size() - 2) + 1);
      continue;
    }
    if (const auto writer = writers_.find(at); writer != writers_.end()) {
      const auto& [line, fates] = writer->second;
      if (fates->contains(name)) Meet(line, {name, fates->at(name)}, met);
    }
    const std::string entry = at + name;
    if (const auto file = lone_files_.find(entry + '/');
        file != lone_files_.end())
      Meet(file->second, {name}, met);
    struct stat status {};
    const bool exists = lstat(entry.c_str(), &status) == 0;
    if (exists && S_ISLNK(status.st_mode) && links_left-- > 0) {
      std::error_code gone;
      at =
          Walk(at, std::filesystem::read_symlink(entry, gone), met, links_left);
      continue;
    }
    at = entry + '/';
    if (exists && S_ISDIR(status.st_mode)) {
      at = folders_.try_emplace({status.st_dev, status.st_ino}, at)
               .first->second;
    }
  }
  return at;
}

const std::set<std::string>& PlannedFiles::NamesIn(const Place& folder) {
  const auto [listing, is_new] = listings_.try_emplace(folder);
  std::set<std::string>& names = listing->second;
  if (!is_new) return names;
  std::error_code unreadable;
  for (const auto& entry :
       std::filesystem::directory_iterator(folder, unreadable))
    names.insert(entry.path().filename());
  for (auto inside = writers_.lower_bound(folder);
       inside != writers_.end() && inside->first.starts_with(folder);
       ++inside) {
    const std::string rest = inside->first.substr(folder.size());
    if (!rest.empty()) {
      names.insert(rest.substr(0, rest.find('/')));
      continue;
    }
    for (const auto& [name, is_removal] : *inside->second.fates)
      names.insert(name);
  }
  for (auto file = lone_files_.upper_bound(folder);
       file != lone_files_.end() && file->first.starts_with(folder); ++file) {
    const std::string rest = file->first.substr(folder.size());
    names.insert(rest.substr(0, rest.find('/')));
  }
  return names;
}

}  // namespace copse::cli
