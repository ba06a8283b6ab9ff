#include "copse/io/tables/record_format.h"

#include <fmt/format.h>

#include "copse/io/internal/words.h"

namespace copse::internal {

std::string RecordFormat::Encode(std::span<const Cells> columns) const {
  std::string records;
  records.reserve(columns[0].size() * row_bytes());
  for (std::int64_t row = 0; row < columns[0].size(); ++row) records += blank_;
  if (records.empty()) return records;
  for (auto [field, column] : placed_) {
    field.stride = row_bytes();
    field.Store(columns[column], &records[field.offset]);
  }
  return records;
}

void RecordFormat::Place(const Field& field, int column) {
  placed_.emplace_back(field, column);
}

void RecordFormat::Append(Field field, int column) {
  field.offset = row_bytes();
  blank_.resize(field.offset + field.bytes);
  Place(field, column);
}

Field RecordFormat::PaddedText(const OutputColumn& column) const {
  constexpr double kMostGrowth = 200;
  const ColumnProfile& profile = column.profile;
  const auto rows = static_cast<double>(plan_.rows);
  if (profile.has(kZeroByte))
    plan_.Refuse(column, "whose text has a zero byte");
  if (static_cast<double>(profile.longest) * rows >
      0x1p30 + kMostGrowth * (static_cast<double>(profile.all_text) + rows)) {
    plan_.Refuse(column, fmt::format("as every cell would be padded to the {} "
                                     "bytes of its longest",
                                     profile.longest));
  }
  return {.kind = Field::Kind::kText,
          .bytes = std::max<std::int64_t>(profile.longest, 1)};
}

Field RecordFormat::WithoutNulls(const OutputColumn& column) {
  const ColumnProfile& profile = column.profile;
  const CellType type = column.type();
  if (type.kind == Field::Kind::kFloat || profile.missing == 0)
    return {.kind = type.kind, .bytes = type.bytes};
  if (kDoubleCells.Holds(profile.least, profile.most))
    return {.kind = Field::Kind::kFloat, .bytes = 8};
  if (profile.least < 0 || !kInt64Cells.Holds(profile.least, profile.most))
    plan_.Refuse(column, "which has both blanks and integers of 64 bits");
  notes.push_back(fmt::format("{} has no blanks, so {} has -1 for them",
                              plan_.format, Quoted(column.name)));
  return {.kind = Field::Kind::kSigned, .bytes = 8, .null = -1};
}

}  // namespace copse::internal
