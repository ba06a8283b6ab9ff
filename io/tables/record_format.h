#pragma once

#include "copse/io/internal/field.h"
#include "copse/io/tables/table_format.h"

namespace copse::internal {

// A format whose rows are binary records of one length.
class RecordFormat : public TableFormat {
 public:
  std::string Encode(std::span<const Cells> columns) const override;
  std::int64_t row_bytes() const final { return std::ssize(blank_); }

 protected:
  explicit RecordFormat(const TablePlan& plan) : plan_(plan) {}

  // Puts a column where the field's offset says, or at the record's end.
  void Place(const Field& field, int column);
  void Append(Field field, int column);

  // Text is padded to its longest cell, and refused if that makes it vast.
  Field PaddedText(const OutputColumn& column) const;
  // For a format with no mark for a missing integer. Such a column becomes
  // doubles with NaN, or if those would round it, has -1 there.
  Field WithoutNulls(const OutputColumn& column);

  const TablePlan& plan_;
  std::string blank_;  // A record before any column is stored in it.

 private:
  std::vector<std::pair<Field, int>> placed_;
};

}  // namespace copse::internal
