#include "copse/io/internal/ply_reader.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "copse/io/internal/ply_header.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kPlyWindowBytes = 1 << 20;  // And the longest line.
constexpr std::string_view kPlyBlanks = " \t\r";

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

// Each record is a line. The units are the bytes of the vertices' lines.
class PlyTextTable final : public Table {
 public:
  PlyTextTable(File file, const PlyHeader& header)
      : file_(std::move(file)),
        vertices_(header.elements.back()),
        start_(header.bytes) {
    for (std::size_t i = 0; i + 1 < header.elements.size(); ++i)
      start_ = EndOf(header.elements[i], start_);
    for (const PlyProperty& property : vertices_.properties)
      schema_.columns.push_back({property.value.name});
  }

  void CountUnits() override {
    schema_.units = EndOf(vertices_, start_) - start_;
  }

  Buffer<double> Read(std::int64_t begin, std::int64_t end,
                      std::span<const int> columns) const override {
    Buffer<double> values;
    std::vector<std::string_view> cells;
    // It starts a byte early, to see whether a line starts at `begin`.
    ForEachLine(
        start_ + begin - 1, [&](std::string_view line, std::int64_t at) {
          if (at >= start_ + end) return false;
          if (at < start_ + begin) return true;
          cells.clear();
          for (std::size_t from = 0;
               (from = line.find_first_not_of(kPlyBlanks, from)) < line.size();
               from += cells.back().size()) {
            cells.push_back(
                line.substr(from, line.find_first_of(kPlyBlanks, from) - from));
          }
          if (cells.size() != schema_.columns.size()) {
            file_.Refuse(fmt::format(
                "line {}: it has {} values, where a vertex has {}",
                file_.LineAt(at), cells.size(), schema_.columns.size()));
          }
          for (const int column : columns) {
            values.push_back(ParseReal(cells[column]).value_or(NAN));
            if (std::isfinite(values.back())) continue;
            file_.Refuse(fmt::format("line {}, {}: {} is not a finite number",
                                     file_.LineAt(at), Describe(column),
                                     Quoted(cells[column])));
          }
          return true;
        });
    return values;
  }

 private:
  // Calls visit(line, offset) for lines that are not blank, while it says so.
  template <class Visit>
  void ForEachLine(std::int64_t at, Visit visit) const {
    while (at < file_.size()) {
      const std::string window = file_.Read(at, kPlyWindowBytes);
      const bool is_last = at + std::ssize(window) == file_.size();
      std::string_view rest = window;
      if (!is_last) rest = rest.substr(0, rest.rfind('\n') + 1);
      if (rest.empty()) {
        file_.Refuse(fmt::format(
            "line {}: it is longer than the limit of 1 MiB", file_.LineAt(at)));
      }
      while (!rest.empty()) {
        const std::string_view line = rest.substr(0, rest.find('\n'));
        if (line.find_first_not_of(kPlyBlanks) < line.size() &&
            !visit(line, at))
          return;
        const std::size_t length = std::min(line.size() + 1, rest.size());
        rest.remove_prefix(length);
        at += static_cast<std::int64_t>(length);
      }
    }
  }

  std::int64_t EndOf(const PlyElement& element, std::int64_t start) const {
    std::int64_t left = element.properties.empty() ? 0 : element.count;
    if (left == 0) return start;
    ForEachLine(start, [&](std::string_view line, std::int64_t at) {
      start = at + std::ssize(line) + 1;
      return --left > 0;
    });
    if (left > 0) RefuseShort(file_, element);
    return start;
  }

  File file_;
  PlyElement vertices_;
  std::int64_t start_;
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
  return std::make_unique<RecordTable>(
      std::move(file), header.elements.back().count, std::move(fields));
}

}  // namespace copse::internal
