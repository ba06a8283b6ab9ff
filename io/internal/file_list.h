#pragma once

#include <string>
#include <vector>

namespace copse::internal {

// FILE:/path or FILE:path names something inside a file, unless it exists as it
// stands.
struct TableName {
  std::string file;
  std::string inner;  // Empty, or from the slash on.
};
TableName SplitName(const std::string& name);

// Replaces each glob by its matches, with 2 before 10. A name that exists as it
// stands is no glob. Throws InputError for a glob that matches nothing.
std::vector<std::string> ExpandGlobs(const std::vector<std::string>& patterns);

}  // namespace copse::internal
