// The libFuzzer target for the parser that COPSE_FUZZ names. Any bytes must
// give an InputError, or the same finite rows however the file is divided. A
// saved tree that is not refused must be a sound one.

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <map>

#include "copse/cli/shell_words.h"
#include "copse/io/internal/index_reader.h"
#include "copse/io/internal/las_reader.h"
#include "copse/io/internal/npy_reader.h"
#include "copse/io/internal/pcd_reader.h"
#include "copse/io/internal/ply_reader.h"
#include "copse/io/internal/scan_reader.h"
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
  table.SetLandmarks(table.CountUnits());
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
  const auto rows = std::ssize(whole) / std::ssize(columns);
  columns.clear();
  for (int i = 0; i < std::ssize(table.schema().columns) && i < 40; ++i) {
    if (table.schema().columns[i].type.kind !=
        copse::internal::CellType::Kind::kOther)
      columns.push_back(i);
  }
  for (const auto& cells : table.ReadCells(0, units, columns).columns)
    Require(cells.size() == rows &&
            (!cells.is_spelled() || std::ssize(cells.ends) == rows));
}

// Every node must hold its points, and its children must divide them.
void CheckNode(const copse::internal::Subtree& tree, int dimensions,
               int index) {
  const copse::internal::Node& node = tree.node(index);
  for (std::int64_t at = node.first; at < node.first + node.size; ++at) {
    Require(tree.ids[at] >= node.lowest_id && tree.ids[at] < tree.axis_stride);
    for (int axis = 0; axis < dimensions; ++axis) {
      const double x = tree.coordinates[axis * tree.axis_stride + at];
      Require(std::isfinite(x) && node.low(axis) <= x && x <= node.high(axis));
    }
  }
  if (node.is_leaf()) return;
  const auto& left = tree.node(node.child);
  const auto& right = tree.node(node.child + 1);
  Require(node.axis >= 0 && node.axis < dimensions &&
          left.first == node.first && right.first == left.first + left.size &&
          left.size + right.size == node.size);
  CheckNode(tree, dimensions, node.child);
  CheckNode(tree, dimensions, node.child + 1);
}

void ReadSavedTree(File file) {
  using copse::internal::Word;
  copse::internal::IndexReader reader(std::move(file));
  const auto& heading = reader.heading();
  if (heading.points == 0) return;
  const auto chunks = static_cast<int>(heading.chunks);
  const int dimensions = heading.geometry.dimensions;
  const std::size_t node_bytes = copse::internal::NodeBytes(dimensions);
  std::vector<std::byte> nodes(reader.FirstNode(chunks) * node_bytes);
  reader.MakeTop(nodes.data());
  std::vector<Word> words(heading.points * heading.words_of_point());
  std::vector<Word*> arrays;
  for (std::size_t at = 0; at < words.size(); at += heading.points)
    arrays.push_back(&words[at]);
  for (int chunk = 0; chunk < chunks; ++chunk) {
    reader.ReadChunk(chunk, arrays, reader.FirstPosition(chunk), nullptr);
    reader.ReadChunk(chunk, arrays, reader.FirstPosition(chunk), nodes.data());
  }
  CheckNode({.nodes = nodes.data(),
             .node_bytes = node_bytes,
             .coordinates = reinterpret_cast<const double*>(words.data()),
             .axis_stride = heading.points,
             .ids = arrays[dimensions]},
            dimensions, 0);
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
  static const auto readers =
      std::map<std::string, std::unique_ptr<Table> (*)(File)>{
          {"las", internal::OpenLas},       {"npy", internal::OpenNpy},
          {"pcd", internal::OpenBinaryPcd}, {"ply", internal::OpenPly},
          {"ptx", internal::OpenPtsOrPtx},  {"text", internal::OpenText}};
  static const int memory = memfd_create("input", 0);
  Require(ftruncate(memory, 0) == 0 &&
          pwrite(memory, data, size, 0) == static_cast<ssize_t>(size));
  try {
    File file("/proc/self/fd/" + std::to_string(memory));
    if (parser == "index") {
      ReadSavedTree(std::move(file));
    } else {
      ReadInHalves(*readers.at(parser)(std::move(file)));
    }
  } catch (const copse::InputError&) {
    // A refusal is a right answer.
  }
  return 0;
}
