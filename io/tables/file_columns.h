#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "copse/comm/context.h"
#include "copse/io/internal/file_set.h"
#include "copse/io/tables/table_format.h"

namespace copse::internal {

// Some columns of a set's files, for the rows that this rank read as points.
// They are read again piece by piece, and are not held.
class FileColumns {
 public:
  struct Options {
    // A later file may not have more columns, as they would be lost.
    bool takes_all = false;
    bool needs_one_grid = false;     // Files of LAS must share theirs.
    std::int64_t other_columns = 0;  // That will be held beside each piece.
  };

  // Collective. `columns` are those of the first file, and are found in the
  // others by name. It reads them once, to learn what they hold. Throws
  // InputError if a file lacks one, or one cannot be read.
  FileColumns(const Context& context, std::shared_ptr<FileSet> files,
              std::vector<int> columns, const Options& options);

  // A column with no name is named by its number, as column_N.
  const std::vector<OutputColumn>& columns() const { return described_; }
  const std::vector<RowRange>& pieces() const { return pieces_; }

  void Drop(std::int64_t place);

  // Gives a function that reads the piece, on any thread.
  std::function<std::vector<Cells>()> ReaderOf(const RowRange& piece);

 private:
  struct OpenFile {
    std::size_t number;
    std::shared_ptr<const Table> table;
    std::vector<int> columns;
  };

  const OpenFile& Open(std::size_t file);
  std::vector<int> ColumnsIn(std::size_t file, const Schema& schema) const;
  std::vector<ColumnProfile> Profile(const Context& context);

  std::shared_ptr<FileSet> files_;
  std::vector<int> wanted_;
  Options options_;
  Schema first_;
  OpenFile open_{};
  std::vector<OutputColumn> described_;
  std::vector<RowRange> pieces_;
};

}  // namespace copse::internal
