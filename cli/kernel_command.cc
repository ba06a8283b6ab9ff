#include "copse/cli/kernel_command.h"

#include <fmt/format.h>

#include "copse/io/internal/words.h"

namespace copse::cli {

KernelCommands MakeKernelCommands() {
  KernelCommands commands;
  for (const auto make :
       {MakeKnnCommand, MakeRangeCommand, MakePairsCommand, MakeTriplesCommand,
        MakeKdeCommand, MakeGravityCommand, MakeFofCommand, MakeDbscanCommand,
        MakeEmstCommand, MakeHdbscanCommand, MakeNormalsCommand,
        MakeOutliersCommand, MakePointsCommand}) {
    commands.push_back(make());
  }
  return commands;
}

std::unique_ptr<KernelCommand> KernelNamed(const std::string& name,
                                           Words other_names) {
  if (name == "index")
    throw InputError("index cannot be a job: run `copse index` by itself");
  Words names = std::move(other_names);
  for (auto& command : MakeKernelCommands()) {
    names.push_back(command->synopsis().name);
    if (names.back() == name) return std::move(command);
  }
  throw InputError(fmt::format("there is no kernel {}.{} See copse --help",
                               internal::Quoted(name),
                               internal::Suggestion(name, names)));
}

}  // namespace copse::cli
