#pragma once

#include <functional>
#include <string_view>

#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

using LineWords = std::vector<std::string_view>;

// Calls visit(line, offset) for the lines from `at` on that are not blank, for
// as long as it returns true.
void ForEachLine(
    const File& file, std::int64_t at,
    const std::function<bool(std::string_view, std::int64_t)>& visit);

// A format that has a row on a line, as numbers between blanks, with no quotes.
// The units are bytes, from `start_` on.
class LineTable : public Table {
 public:
  void Expect(std::int64_t begin, std::int64_t end,
              std::span<const int> columns) const final;
  Buffer<double> Read(std::int64_t begin, std::int64_t end,
                      std::span<const int> columns) const final;
  CellPassage ReadCells(std::int64_t begin, std::int64_t end,
                        std::span<const int> columns) const final;

 protected:
  explicit LineTable(File file) : file_(std::move(file)) {}

  // Whether the line at this offset is a row. It is refused if it should be one
  // and is not.
  virtual bool IsRow(const LineWords& words, std::int64_t at) const = 0;
  // The value of a column that is not just the word in its place.
  virtual std::optional<double> Derived(const LineWords& /*words*/,
                                        int /*column*/,
                                        std::int64_t /*at*/) const {
    return std::nullopt;
  }

  [[noreturn]] void RefuseLine(std::int64_t at, std::string_view cause) const;

  File file_;
  std::int64_t start_ = 0;

 private:
  void ForEachRow(std::int64_t begin, std::int64_t end, auto visit) const;
};

}  // namespace copse::internal
