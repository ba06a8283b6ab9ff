#include "copse/cli/kernel_command.h"

namespace copse::cli {

KernelCommands MakeKernelCommands() {
  KernelCommands commands;
  for (const auto make :
       {MakeKnnCommand, MakeRangeCommand, MakePairsCommand, MakeKdeCommand,
        MakeGravityCommand, MakeFofCommand, MakeDbscanCommand, MakeEmstCommand,
        MakeHdbscanCommand, MakePointsCommand}) {
    commands.push_back(make());
  }
  return commands;
}

}  // namespace copse::cli
