#pragma once

#include "copse/io/internal/field.h"
#include "copse/io/internal/file.h"
#include "copse/io/internal/table.h"

namespace copse::internal {

// The rows of any format whose values lie at fixed strides.
class RecordTable final : public Table {
 public:
  explicit RecordTable(std::string name) : name_(std::move(name)) {}
  RecordTable(File file, std::int64_t rows, const std::vector<Field>& fields);

  // Adds a column for each field. Refuses a file that is too short for them.
  void Add(File file, std::int64_t rows, const std::vector<Field>& fields,
           bool by_name_only = false);

  // For its reader to complete.
  Schema& schema() { return schema_; }
  // The column that marks a row as withheld.
  void CountWithheld(int column) { withheld_ = column; }

  void Expect(std::int64_t begin, std::int64_t end,
              std::span<const int> columns) const override;
  Buffer<double> Read(std::int64_t begin, std::int64_t end,
                      std::span<const int> columns) const override;
  CellPassage ReadCells(std::int64_t begin, std::int64_t end,
                        std::span<const int> columns) const override;

 private:
  struct Stored {
    Field field;
    std::shared_ptr<const File> file;
  };
  class Window;

  std::string name_;
  std::vector<Stored> stored_;  // For each column.
  std::optional<int> withheld_;
};

}  // namespace copse::internal
