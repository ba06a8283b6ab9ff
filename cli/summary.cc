#include "copse/cli/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "copse/comm/collectives.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

constexpr std::int64_t kRowsShown = 5;
constexpr std::int64_t kColumnsShown = 6;
constexpr std::int64_t kTableRowsShown = 1000;
constexpr std::size_t kNotesShown = 5;

std::string Counted(std::int64_t count, std::string_view thing) {
  return fmt::format("{} {}{}", count, thing, count == 1 ? "" : "s");
}

std::string CellText(const internal::Array& array, std::int64_t at) {
  const void* values = array.data.get();
  return array.is_integer
             ? fmt::format("{}", static_cast<const std::int64_t*>(values)[at])
             : fmt::format("{:.7g}", static_cast<const double*>(values)[at]);
}

std::string RowText(const internal::Array& array, std::int64_t row) {
  std::string text;
  for (std::int64_t column = 0; column < std::min(array.columns, kColumnsShown);
       ++column) {
    text +=
        fmt::format(" {:>11}", CellText(array, row * array.columns + column));
  }
  return text + (array.columns > kColumnsShown ? " ...\n" : "\n");
}

std::string TableText(const std::vector<internal::Array>& columns) {
  const std::int64_t rows = columns[0].rows;
  Words lines(std::min(rows, kTableRowsShown) + 1);
  for (const internal::Array& column : columns) {
    Words cells = {column.name};
    while (cells.size() < lines.size())
      cells.push_back(CellText(column, std::ssize(cells) - 1));
    const std::size_t width =
        std::ranges::max(cells, {}, &std::string::size).size();
    for (std::size_t i = 0; i < lines.size(); ++i)
      lines[i] += fmt::format("  {:>{}}", cells[i], width);
  }
  if (rows > kTableRowsShown)
    lines.push_back(
        fmt::format("  and {} more", Counted(rows - kTableRowsShown, "row")));
  return fmt::format("\n{}\n", fmt::join(lines, "\n"));
}

// Collective. The text is whole on rank 0.
std::string FirstRows(const Context& context, const internal::Array& array) {
  const auto offsets = ShareOffsets(context, array.rows);
  std::string text;
  if (context.rank() == 0) {
    text =
        fmt::format("\n{}, {}{}\n", array.name, offsets.back(),
                    array.is_vector ? "" : fmt::format(" x {}", array.columns));
  }
  for (std::int64_t row = 0;
       row < std::min(array.rows, kRowsShown - offsets[context.rank()]);
       ++row) {
    text += RowText(array, row);
  }
  const std::vector<char> all =
      Gather(context, std::vector<char>(text.begin(), text.end()));
  return {all.begin(), all.end()};
}

void PrintInput(const Input& input, bool any_has_weights) {
  const Words& columns = input.set.columns;
  fmt::print(
      "{}: {} in {}-D from {}{}{}\n", input.role, Counted(input.size, "point"),
      input.dimensions, internal::Printable(input.name),
      columns.empty() ? ""
      : columns.size() > 20
          ? fmt::format(", columns {} to {}", columns.front(), columns.back())
          : fmt::format(", columns {}", fmt::join(columns, ", ")),
      !input.weights_origin.empty()
          ? "; weights from " + internal::Printable(input.weights_origin)
      : any_has_weights ? "; no weights"
                        : "");
}

void PrintFirstNotes(const Words& notes) {
  for (std::size_t i = 0; i < std::min(notes.size(), kNotesShown); ++i) {
    fmt::print(stderr, "copse: note: {}\n", internal::Printable(notes[i]));
  }
  if (notes.size() > kNotesShown) {
    fmt::print(stderr, "copse: note: report.json has {} more notes\n",
               notes.size() - kNotesShown);
  }
}

}  // namespace

void PrintNotes(const KernelRun& work) {
  for (const Input* input : work.inputs.all())
    PrintFirstNotes(input->set.notes);
  PrintFirstNotes(work.notes);
}

void PrintSummary(const Job& job, const KernelRun& work,
                  const std::vector<RankFigures>& ranks) {
  std::string rows;
  if (work.table.empty()) {
    for (const internal::Array& result : work.results)
      rows += FirstRows(work.context, result);
  } else {
    rows = TableText(work.table);
  }
  if (work.context.rank() > 0) return;

  const std::vector<const Input*> sets = work.inputs.all();
  const bool any_has_weights = std::ranges::any_of(
      sets, [](const Input* set) { return !set->weights_origin.empty(); });
  for (const Input* set : sets) PrintInput(*set, any_has_weights);
  const auto [read, build, compute, write] = Slowest(ranks);
  fmt::print(
      "{} on {} of {}: read {:.3f} s, build {:.3f} s, compute {:.3f} s, write "
      "{:.3f} s\n",
      job.name(), Counted(std::ssize(ranks), "rank"),
      Counted(ranks[0].threads, "thread"), read, build, compute, write);
  for (const std::string& remark : work.remarks) fmt::print("{}\n", remark);
  if (!rows.empty()) fmt::print("{}\n", rows);
  for (const std::string& table : job.tables())
    fmt::print("Wrote {}\n", internal::Printable(table));
  if (const auto& output = job.common().output) {
    fmt::print("Wrote {} and report.json in {}\n", fmt::join(job.files(), ", "),
               internal::Printable(*output));
  } else if (!work.results.empty() && job.tables().empty()) {
    fmt::print("Give --table FILE or --output DIR to keep the results.\n");
  }
}

}  // namespace copse::cli
