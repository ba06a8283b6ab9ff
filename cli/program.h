#pragma once

#include <string>
#include <vector>

namespace copse::cli {

// The `copse` program. `subcommand`, if given, stands before the arguments.
int Main(int argc, char** argv, const std::string& subcommand = "");

}  // namespace copse::cli
