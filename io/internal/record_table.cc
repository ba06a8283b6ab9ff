#include "copse/io/internal/record_table.h"

#include <fmt/format.h>

#include <algorithm>

namespace copse::internal {

// Some rows. Columns that are interleaved share one read.
class RecordTable::Window {
 public:
  Window(std::int64_t begin, std::int64_t end) : begin_(begin), end_(end) {}

  std::pair<std::int64_t, std::int64_t> BytesOf(const Field& field) const {
    return {field.offset + begin_ * field.stride,
            field.offset + (end_ - 1) * field.stride + field.bytes};
  }

  // Where the column's first value lies.
  const char* Load(const Stored& stored) {
    if (begin_ == end_) return nullptr;
    const auto [first, last] = BytesOf(stored.field);
    if (file_ != stored.file.get() || first < start_ ||
        last > start_ + std::ssize(bytes_)) {
      file_ = stored.file.get();
      start_ = std::max<std::int64_t>(0, first - stored.field.stride);
      bytes_ = file_->Read(start_, last - first + 2 * stored.field.stride);
    }
    return &bytes_[first - start_];
  }

 private:
  std::int64_t begin_;
  std::int64_t end_;
  const File* file_ = nullptr;
  std::int64_t start_ = 0;
  std::string bytes_;
};

RecordTable::RecordTable(File file, std::int64_t rows,
                         const std::vector<Field>& fields)
    : name_(file.name()) {
  Add(std::move(file), rows, fields);
}

void RecordTable::Add(File file, std::int64_t rows,
                      const std::vector<Field>& fields, bool by_name_only) {
  const auto shared = std::make_shared<const File>(std::move(file));
  const bool is_first = stored_.empty();
  schema_.units = rows;
  schema_.is_unpacked = shared->unpacked() != nullptr;
  double needed = 0;  // In floating point, as a false header could overflow.
  for (const Field& field : fields) {
    stored_.push_back({field, shared});
    schema_.columns.push_back({.name = field.name,
                               .numeric = field.is_numeric(),
                               .by_name_only = by_name_only,
                               .type = field.type()});
    needed = std::max(
        needed,
        static_cast<double>(field.offset) + static_cast<double>(field.bytes) +
            static_cast<double>(rows - 1) * static_cast<double>(field.stride));
  }
  if (rows == 0) return;
  if (needed > static_cast<double>(shared->size())) {
    shared->Refuse(fmt::format(
        "it is cut short: its {} rows need {:.0f} bytes, but it has {}", rows,
        needed, shared->size()));
  }
  schema_.unit_bytes =
      (is_first ? 0 : schema_.unit_bytes) +
      std::max<std::int64_t>(1, static_cast<std::int64_t>(needed) / rows);
}

void RecordTable::Expect(std::int64_t begin, std::int64_t end,
                         std::span<const int> columns) const {
  // In the order in which they lie, so that a stream is read through once.
  std::vector<int> sorted(columns.begin(), columns.end());
  std::ranges::sort(sorted);
  for (const int column : sorted) {
    const auto& [field, file] = stored_[column];
    const auto [first, last] = Window(begin, end).BytesOf(field);
    file->Expect(first - field.stride, last + field.stride);
  }
}

Buffer<double> RecordTable::Read(std::int64_t begin, std::int64_t end,
                                 std::span<const int> columns) const {
  const std::int64_t rows = end - begin;
  Buffer<double> values(rows * columns.size());
  Window window(begin, end);
  for (std::size_t place = 0; place < columns.size() && rows > 0; ++place) {
    RequireNumeric(name_, columns[place]);
    const Stored& stored = stored_[columns[place]];
    stored.field.Load(window.Load(stored), rows, &values[place],
                      std::ssize(columns));
  }
  if (withheld_) {
    const Stored& stored = stored_[*withheld_];
    Buffer<double> flags(rows);
    stored.field.Load(window.Load(stored), rows, flags.data(), 1);
    odd_rows_[kWithheldRow] += std::ranges::count(flags, 1);
  }
  RequireFinite(name_, begin, columns, values);
  return values;
}

CellPassage RecordTable::ReadCells(std::int64_t begin, std::int64_t end,
                                   std::span<const int> columns) const {
  CellPassage passage{end, end - begin};
  Window window(begin, end);
  for (const int column : columns) {
    stored_[column].field.Load(window.Load(stored_[column]), passage.rows,
                               passage.columns.emplace_back());
  }
  return passage;
}

}  // namespace copse::internal
