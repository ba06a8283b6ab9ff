#include "copse/cli/program.h"

#include <fmt/format.h>

#include "copse/base/internal/instruction_set.h"
#include "copse/base/internal/version.h"
#include "copse/cli/commands/batch.h"
#include "copse/cli/commands/experiment.h"
#include "copse/cli/kernel_program.h"
#include "copse/comm/internal/mpi_start.h"
#include "copse/io/internal/optional_formats.h"

namespace copse::cli {
namespace {

int Dispatch(const Words& words) {
  if (words.empty())
    throw InputError("name a command, such as knn. See copse --help");
  const std::string& name = words.front();
  if (name == "--version") {
    fmt::print("copse {}\nMPI: {}\ninstruction set: {}\noptional formats: {}\n",
               internal::kVersion, internal::MpiVersion(),
               internal::InstructionSet(), internal::OptionalFormats());
    return 0;
  }
  if (name == "--help" || name == "-h" || name == "help") {
    std::vector<Synopsis> all;
    for (const auto& kernel : MakeKernelCommands())
      all.push_back(kernel->synopsis());
    all.insert(all.end(), {MakeIndexCommand()->synopsis(), ScaleSynopsis(),
                           SimulateSynopsis(), BatchSynopsis()});
    PrintOverview(all);
    return 0;
  }
  const Words arguments(words.begin() + 1, words.end());
  if (name == "index") return RunKernel(MakeIndexCommand(), arguments, words);
  if (name == "scale") return RunScale(arguments);
  if (name == "simulate") return RunSimulate(arguments);
  if (name == "batch") return RunBatchFile(arguments, words);
  return RunKernel(KernelNamed(name, {"index", "scale", "simulate", "batch"}),
                   arguments, words);
}

}  // namespace

int Main(int argc, char** argv) { return RunProgram(argc, argv, Dispatch); }

}  // namespace copse::cli
