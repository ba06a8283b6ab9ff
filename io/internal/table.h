#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "copse/base/error.h"
#include "copse/base/internal/buffer.h"
#include "copse/io/internal/cells.h"

namespace copse::internal {

struct LasHeader;

struct TableColumn {
  std::string name{};  // Empty if it has none.
  bool numeric = true;
  bool by_name_only = false;  // It is never among the default coordinates.
  // As the file has it, where that is more than the name: "Xc(6)", "x [m]".
  std::string heading{};
  std::string unit{};
  CellType type{};
  // For a date or time from Parquet, its type as Arrow serializes it. Its cells
  // have both the text and the stored number.
  std::string arrow_type{};
};

// What a format tells of a file before any row is read.
struct Schema {
  std::vector<TableColumn> columns{};
  // The names come from a comment, which might be a sentence instead.
  bool names_are_doubtful = false;
  // Ranks divide the file by units: rows, or for text bytes.
  std::int64_t units = 0;
  std::int64_t unit_bytes = 1;
  // Names that cannot be columns, as they have another number of rows.
  std::vector<std::string> odd_columns{};
  // The place in the file that was taken, where none was named.
  std::string found_at{};
  // What the user should hear of, such as lines that were passed over.
  std::vector<std::string> notes{};
  // What the file has beside the columns, such as "the faces".
  std::vector<std::string> beside{};
  bool is_unpacked = false;  // The units that are read are then kept in memory.
  std::shared_ptr<const LasHeader> las{};
};

// Kinds of rows that the user should hear of, and that only reading finds.
enum OddRow { kEmptyRow, kCommentedRow, kWithheldRow, kOddRowKinds };

std::string NoteOnOddRows(OddRow kind, std::int64_t count);

using OddRowCounts = std::array<std::int64_t, kOddRowKinds>;

// Rows that follow each other, supposing that a row starts at `first`.
struct Passage {
  std::int64_t first = 0;
  std::int64_t next = 0;  // Where the row after them starts.
  Buffer<double> values{};
  OddRowCounts odd_rows{};  // Those that the table does not count itself.
};

struct CellPassage {
  std::int64_t next = 0;
  std::int64_t rows = 0;
  std::vector<Cells> columns{};
};

// Thrown for a value that is missing or not finite.
class InvalidValue : public InputError {
 public:
  using InputError::InputError;
};

// Thrown on opening a file that lacks the dataset, as a piece of a set may.
class AbsentData : public InputError {
 public:
  using InputError::InputError;
};

// One file of any format, as columns. Opening and reading throw an
// InputError that names the file, the place and the cause.
class Table {
 public:
  virtual ~Table() = default;

  const Schema& schema() const { return schema_; }

  // Completes the schema's `units`, where that takes a scan. One rank does so.
  // What it returns is given to `SetLandmarks` on each rank that reads rows.
  virtual std::vector<double> CountUnits() { return {}; }
  virtual void SetLandmarks(std::span<const double> /*landmarks*/) {}

  // From now on, a missing value is read as NaN, and an infinite one as it is.
  void KeepInvalid() { keeps_invalid_ = true; }

  // Says that threads are about to read these, in any order.
  virtual void Expect(std::int64_t /*begin*/, std::int64_t /*end*/,
                      std::span<const int> /*columns*/) const {}

  // The chosen columns, row by row, of the rows that start in the units from
  // `begin`, where one does start, to `end`. All values are finite. This and
  // the next three are thread-safe.
  virtual Buffer<double> Read(std::int64_t begin, std::int64_t end,
                              std::span<const int> columns) const = 0;

  // The same, with where the rows end.
  virtual Passage ReadPassage(std::int64_t begin, std::int64_t end,
                              std::span<const int> columns) const {
    return {begin, end, Read(begin, end, columns)};
  }

  // For a `begin` that may lie within a row. Reads from each of the two places
  // at most where the first row is likely to start, up to `end` or to another
  // of the passages. One that has a bad row is left out, and throws nothing.
  virtual std::vector<Passage> GuessPassages(
      std::int64_t begin, std::int64_t end, std::span<const int> columns) const;

  // Before `ReadCells`: these columns are known to hold numbers.
  virtual void TellCoordinates(std::span<const int> /*columns*/) {}

  // The rows of `ReadPassage`, in columns of any type but kOther.
  virtual CellPassage ReadCells(std::int64_t begin, std::int64_t end,
                                std::span<const int> columns) const = 0;

  // How many `Read` has met so far.
  std::int64_t odd_rows(OddRow kind) const { return odd_rows_[kind]; }

 protected:
  // "column 'x'" or "column 2".
  std::string Describe(int column) const;

  void RequireNumeric(const std::string& file, int column) const;

  // For formats that number their rows: throws for a value that is not finite.
  void RequireFinite(const std::string& file, std::int64_t first_row,
                     std::span<const int> columns,
                     const Buffer<double>& values) const;

  Schema schema_;
  bool keeps_invalid_ = false;
  mutable std::array<std::atomic<std::int64_t>, kOddRowKinds> odd_rows_{};
};

}  // namespace copse::internal
