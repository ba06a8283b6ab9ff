#include "copse/cli/help.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

namespace copse::cli {
namespace {

constexpr std::size_t kScreenWidth = 80;

void PrintOption(const Option& option) {
  const std::string note = !option.fallback.empty()
                               ? " (default: " + option.fallback + ")"
                           : !option.for_sample.empty() ? " (required)"
                                                        : "";
  fmt::print("  {:<24} {}{}\n", "--" + option.name + ' ' + option.value,
             option.help, note);
}

void PrintNamesOfRare(const std::vector<Option>& options) {
  std::string line = "See --help-all for";
  std::set<std::string> named;
  for (const Option& option : options) {
    std::string name = option.name;
    // Options that start alike are named once.
    for (const std::string set : {"query-", "randoms-", "regions-"}) {
      if (name.starts_with(set)) name = set + '*';
    }
    if (!option.is_rare || !named.insert(name).second) continue;
    if (line.size() + name.size() + 3 > kScreenWidth) {
      fmt::print("{}\n", std::exchange(line, " "));
    }
    line += " --" + name;
  }
  if (!named.empty()) fmt::print("{}\n", line);
}

}  // namespace

bool AnswerHelp(const Words& arguments, const Synopsis& synopsis,
                const std::vector<Option>& options) {
  const auto has = [&](const char* word) {
    return std::ranges::count(arguments, word) > 0;
  };
  const bool all = has("--help-all");
  if (!all && !has("--help") && !has("-h")) return false;
  fmt::print("copse {} {}: {}\n\n", synopsis.name, synopsis.operands,
             synopsis.summary);
  for (const Option& option : options) {
    if (all || !option.is_rare) PrintOption(option);
  }
  if (!all) PrintNamesOfRare(options);
  fmt::print("\nExample:\n  copse {} {}\n", synopsis.name, synopsis.example);
  return true;
}

void PrintOverview(const std::vector<Synopsis>& subcommands) {
  fmt::print(
      "copse COMMAND [OPTIONS]: dual-tree algorithms, on one machine or "
      "many\n\n");
  for (const Synopsis& subcommand : subcommands) {
    fmt::print("  {:<10} {}\n", subcommand.name, subcommand.summary);
  }
  fmt::print(
      "\n`copse COMMAND --help` lists its options. `copse --version` describes "
      "the build.\n"
      "Given no points, a kernel runs on a generated sample and requires no "
      "options.\n"
      "Example:\n  copse knn --input points.npy --k 10 --ranks 2 --output "
      "out\n");
}

}  // namespace copse::cli
