#pragma once

#include "copse/cli/option.h"

namespace copse::cli {

// What the help says of a subcommand.
struct Synopsis {
  std::string name;
  std::string summary;
  std::string example;  // Its arguments.
  std::string operands = "[OPTIONS]";
};

// Prints a subcommand's help if `arguments` ask for it, and says whether so.
bool AnswerHelp(const Words& arguments, const Synopsis& synopsis,
                const std::vector<Option>& options);

void PrintOverview(const std::vector<Synopsis>& subcommands);

}  // namespace copse::cli
