#include "copse/io/internal/file_list.h"

#include <glob.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "copse/base/error.h"

namespace copse::internal {
namespace {

// Numbers padded to one width, so that plain order is numeric order.
std::string SortKey(const std::string& name) {
  constexpr std::size_t kWidth = 24;
  std::string key;
  for (std::size_t at = 0; at < name.size();) {
    const std::size_t digits = std::strspn(&name[at], "0123456789");
    if (digits > 0) key.append(kWidth - std::min(kWidth, digits), '0');
    const std::size_t length = std::max<std::size_t>(digits, 1);
    key.append(name, at, length);
    at += length;
  }
  return key;
}

std::vector<std::string> Matches(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), GLOB_TILDE, nullptr, &found);
  std::vector<std::string> names(found.gl_pathv,
                                 found.gl_pathv + found.gl_pathc);
  globfree(&found);
  if (names.empty()) throw InputError(pattern + ": no file matches");
  std::ranges::stable_sort(names, {}, SortKey);
  return names;
}

}  // namespace

TableName SplitName(const std::string& name) {
  if (access(name.c_str(), F_OK) == 0) return {name, ""};
  if (const std::size_t colon = name.rfind(":/"); colon != std::string::npos)
    return {name.substr(0, colon), name.substr(colon + 1)};
  // The slash may be left out after a file that exists.
  const std::size_t colon = name.rfind(':');
  const std::string path = name.substr(0, colon);
  if (access(path.c_str(), F_OK) != 0) return {name, ""};
  return {path, name.substr(colon + 1).insert(0, 1, '/')};
}

std::vector<std::string> ExpandGlobs(const std::vector<std::string>& patterns) {
  std::vector<std::string> files;
  for (const std::string& whole : patterns) {
    const auto [pattern, inner] = SplitName(whole);
    if (pattern.find_first_of("*?[~") == std::string::npos ||
        access(pattern.c_str(), F_OK) == 0) {
      files.push_back(whole);
      continue;
    }
    for (const std::string& name : Matches(pattern))
      files.push_back(name + whole.substr(pattern.size()));
  }
  return files;
}

}  // namespace copse::internal
