#include "copse/io/internal/ply_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "copse/io/internal/line_table.h"
#include "copse/io/internal/ply_header.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kPlyWindowBytes = 1 << 20;

[[noreturn]] void RefuseShort(const File& file, const PlyElement& element) {
  file.Refuse(fmt::format("it is cut short: its header counts {} of {}",
                          element.count, Quoted(element.name)));
}

// Returns where the element's records end.
std::int64_t SkipBinary(const File& file, const PlyElement& element,
                        std::int64_t at) {
  std::string window;
  std::int64_t window_start = 0;
  for (std::int64_t i = 0; i < element.count && !element.properties.empty();
       ++i) {
    for (const auto& [value, length] : element.properties) {
      double count = 1;
      if (length.is_numeric()) {
        if (at + length.bytes > file.size()) RefuseShort(file, element);
        if (at + length.bytes > window_start + std::ssize(window))
          window = file.Read(window_start = at, kPlyWindowBytes);
        count = length.ValueAt(&window[at - window_start]);
      }
      const double end = static_cast<double>(at + length.bytes) +
                         count * static_cast<double>(value.bytes);
      if (!(count >= 0 && end <= static_cast<double>(file.size())))
        RefuseShort(file, element);
      at = static_cast<std::int64_t>(end);
    }
  }
  return at;
}

// Each record is a line.
class PlyTextTable final : public LineTable {
 public:
  PlyTextTable(File file, const PlyHeader& header)
      : LineTable(std::move(file)), vertices_(header.elements.back()) {
    start_ = header.bytes;
    for (std::size_t i = 0; i + 1 < header.elements.size(); ++i)
      start_ = EndOf(header.elements[i], start_);
    // Text may have more digits than the `float` that it is said to be.
    for (const auto& [value, length] : vertices_.properties) {
      schema_.columns.push_back(
          {.name = value.name,
           .type = value.type().is_integer() ? value.type() : kDoubleCells});
    }
    schema_.beside = header.other_elements;
  }

  std::vector<double> CountUnits() override {
    schema_.units = EndOf(vertices_, start_) - start_;
    return {};
  }

 private:
  bool IsRow(const LineWords& words, std::int64_t at) const override {
    if (words.size() == schema_.columns.size()) return true;
    RefuseLine(at, fmt::format("it has {} values, where a vertex has {}",
                               words.size(), schema_.columns.size()));
  }

  std::int64_t EndOf(const PlyElement& element, std::int64_t start) const {
    std::int64_t left = element.properties.empty() ? 0 : element.count;
    if (left == 0) return start;
    ForEachLine(file_, start, [&](std::string_view line, std::int64_t at) {
      start = at + std::ssize(line) + 1;
      return --left > 0;
    });
    if (left > 0) RefuseShort(file_, element);
    return start;
  }

  PlyElement vertices_;
};

}  // namespace

bool StartsAsPly(std::string_view start) {
  if (start.starts_with("\xef\xbb\xbf")) start.remove_prefix(3);
  return Lowered(Trimmed(start.substr(0, start.find('\n')))) == "ply";
}

std::unique_ptr<Table> OpenPly(File file) {
  const PlyHeader header = ReadPlyHeader(file);
  if (header.is_text)
    return std::make_unique<PlyTextTable>(std::move(file), header);
  std::int64_t start = header.bytes;
  for (std::size_t i = 0; i + 1 < header.elements.size(); ++i)
    start = SkipBinary(file, header.elements[i], start);
  std::vector<Field> fields;
  std::int64_t stride = 0;
  for (const PlyProperty& property : header.elements.back().properties) {
    fields.push_back(property.value);
    fields.back().offset = start + stride;
    stride += property.value.bytes;
  }
  for (Field& field : fields) field.stride = stride;
  auto table = std::make_unique<RecordTable>(
      std::move(file), header.elements.back().count, fields);
  table->schema().beside = header.other_elements;
  return table;
}

}  // namespace copse::internal
