// The libFuzzer target for the parser that COPSE_FUZZ names. Any bytes must
// give an InputError, or the same finite rows however the file is divided.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "copse/cli/shell_words.h"
#include "copse/io/internal/las_reader.h"
#include "copse/io/internal/npy_reader.h"
#include "copse/io/internal/ply_reader.h"
#include "copse/io/internal/text_reader.h"

namespace {

using copse::internal::File;
using copse::internal::Table;

void Require(bool holds) {
  if (!holds) std::abort();
}

void ReadInHalves(Table& table) {
  std::vector<int> columns;
  for (int i = 0; i < std::ssize(table.schema().columns) && i < 8; ++i) {
    if (table.schema().columns[i].numeric) columns.push_back(i);
  }
  if (columns.empty()) return;
  table.CountUnits();
  const std::int64_t units = table.schema().units;
  const auto guesses = table.GuessPassages(units / 2, units, columns);
  const auto whole = table.Read(0, units, columns);
  auto [first, next, halves, odd_rows] =
      table.ReadPassage(0, units / 2, columns);
  // No row is near the limit on its length, so the guesses must lead on.
  for (const auto& guess : guesses) {
    if (guess.first != next) continue;
    for (const double value : guess.values) halves.push_back(value);
    next = guess.next;
  }
  Require(next == units);
  Require(whole == halves && whole.size() % columns.size() == 0);
  Require(
      std::ranges::all_of(whole, [](double x) { return std::isfinite(x); }));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data,
                                      std::size_t size) {
  namespace internal = copse::internal;
  static const std::string parser = std::getenv("COPSE_FUZZ");
  if (parser == "batch") {
    for (const auto& line : copse::cli::SplitCommandLines(
             {reinterpret_cast<const char*>(data), size})) {
      Require(!line.words.empty());
    }
    return 0;
  }
  static const auto open =
      std::map<std::string, std::unique_ptr<Table> (*)(File)>{
          {"las", internal::OpenLas},
          {"npy", internal::OpenNpy},
          {"ply", internal::OpenPly},
          {"text", internal::OpenText}}
          .at(parser);
  static const int memory = memfd_create("input", 0);
  Require(ftruncate(memory, 0) == 0 &&
          pwrite(memory, data, size, 0) == static_cast<ssize_t>(size));
  try {
    ReadInHalves(*open(File("/proc/self/fd/" + std::to_string(memory))));
  } catch (const copse::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
