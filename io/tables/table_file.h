#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "copse/io/internal/array.h"
#include "copse/io/internal/staged_file.h"
#include "copse/io/tables/file_columns.h"

namespace copse::internal {

// A table that all ranks write together, each its own rows, in the format that
// its name ends in. Its columns are those of some files, which are never held
// whole, and then those that are added. All its methods are collective.
class TableFile {
 public:
  // Throws InputError unless it is the name of a format in this build. Not
  // collective.
  static void CheckName(const std::string& path, bool has_points);

  TableFile(const Context& context, const std::string& path);

  // The columns that `keep` names, or if it is empty all. Coordinates that have
  // no names get `axis_names`. `more_columns` will follow.
  void TakeColumns(const std::shared_ptr<FileSet>& files,
                   const std::vector<std::string>& keep,
                   const std::vector<std::string>& axis_names,
                   std::int64_t more_columns);
  // Instead, for points that come from no file.
  void TakePoints(const Array& points);

  // Throws InputError if the format cannot hold the columns so far together
  // with these, and so many results.
  void Check(const std::vector<OutputColumn>& others,
             std::int64_t results) const;

  // If a name is taken, they are all named new_NAME, with a note.
  void Add(const Array& result);
  void Add(std::vector<OutputColumn> columns, std::vector<Cells> cells);

  // Under a hidden name, until `Commit`. Returns notes for the user.
  std::vector<std::string> Write();
  void Commit() { file_.Commit(); }
  const std::filesystem::path& staged() const { return file_.staged(); }

 private:
  // Gives so many of this rank's rows, from the first one named.
  using Held = std::function<Cells(std::int64_t first, std::int64_t rows)>;
  using Take = std::function<void(std::string encoded)>;

  bool needs_places() const;
  void SetRows(std::int64_t rows);
  void AddHeld(std::vector<OutputColumn> columns, std::vector<Held> held);
  void AddFlatAxes();
  std::vector<RowRange> Pieces() const;
  // Encodes some pieces on threads. `row` is the first one's, and moves on.
  void Encode(const TableFormat& format, std::span<const RowRange> pieces,
              std::int64_t& row, const Take& take);
  void WriteInPlace(const TableFormat& format);
  void WriteThroughSink(const TableFormat& format);

  const Context& context_;
  TablePlan plan_;
  StagedFile file_;
  std::int64_t rows_ = 0;  // This rank's.
  std::optional<FileColumns> own_;
  std::vector<Held> held_;  // The columns after those.
  std::vector<std::string> notes_;
};

}  // namespace copse::internal
