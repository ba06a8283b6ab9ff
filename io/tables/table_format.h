#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "copse/io/internal/table.h"
#include "copse/io/tables/column_profile.h"

namespace copse::internal {

struct OutputColumn {
  CellType type() const { return profile.type(); }

  std::string name;
  std::string unit{};
  ColumnProfile profile{};
  std::string short_name{};  // Without a unit that is part of the name.
  std::string arrow_type{};  // As in TableColumn.
  bool is_result = false;    // It is not one of the user's own.
  bool is_nameless = false;  // Its header had an empty cell.
};

// Columns named NAME[0], NAME[1] and so on, or one by itself.
struct ColumnGroup {
  OutputColumn whole;
  int first;
  int width;
  bool is_vector;
};

struct TablePlan {
  std::vector<ColumnGroup> Groups() const;

  // These throw an InputError which says that the format cannot hold something.
  [[noreturn]] void Refuse(std::string_view what) const;
  [[noreturn]] void Refuse(const OutputColumn& column,
                           std::string_view which) const;
  void RequireDistinctNames() const;
  void RequireNoText() const;

  std::string path;
  std::string format;  // Its name.
  std::int64_t rows = 0;
  std::vector<OutputColumn> columns{};
  std::shared_ptr<const LasHeader> las{};  // If the rows come from LAS.
};

// Takes encoded rows in order, on one rank.
class TableSink {
 public:
  virtual ~TableSink() = default;
  virtual void Append(std::string encoded) = 0;
  virtual void Close() = 0;
};

// How one table is laid out in a file. Making it throws InputError if the
// format cannot hold the plan, which must outlast it.
class TableFormat {
 public:
  virtual ~TableFormat() = default;

  // The file is the header, the encoded rows and the trailer.
  virtual std::string Header() const { return ""; }
  virtual std::string Trailer() const { return ""; }
  // The same rows of each column. It is thread-safe.
  virtual std::string Encode(std::span<const Cells> columns) const = 0;
  virtual std::int64_t row_bytes() const { return 0; }  // If all have as many.

  // Instead, a library may have to write the file from one rank.
  virtual bool needs_sink() const { return false; }
  virtual std::unique_ptr<TableSink> OpenSink(
      const std::filesystem::path& /*path*/) const {
    return nullptr;
  }

  std::vector<std::string> notes;  // On what does not come through as it was.
};

std::unique_ptr<TableFormat> CsvFormat(const TablePlan& plan);  // Or TSV.
std::unique_ptr<TableFormat> FitsFormat(const TablePlan& plan);
std::unique_ptr<TableFormat> Hdf5Format(const TablePlan& plan);
std::unique_ptr<TableFormat> LasFormat(const TablePlan& plan);
std::unique_ptr<TableFormat> ParquetFormat(const TablePlan& plan);
std::unique_ptr<TableFormat> PlyFormat(const TablePlan& plan);

}  // namespace copse::internal
