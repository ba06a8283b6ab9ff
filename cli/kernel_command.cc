#include "copse/cli/kernel_command.h"

namespace copse::cli {

KernelCommands MakeKernelCommands() {
  KernelCommands commands;
  for (const auto make : {MakeKnnCommand, MakePointsCommand}) {
    commands.push_back(make());
  }
  return commands;
}

}  // namespace copse::cli
