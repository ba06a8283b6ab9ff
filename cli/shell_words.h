#pragma once

#include <string_view>
#include <vector>

#include "copse/cli/option.h"

namespace copse::cli {

struct CommandLine {
  int number = 0;  // Of the line on which it starts, from 1.
  Words words{};   // At least one.
  bool has_open_quote = false;
};

// Cuts text into lines of words, with a shell's quotes, backslashes and
// comments. Nothing is expanded.
std::vector<CommandLine> SplitCommandLines(std::string_view text);

}  // namespace copse::cli
