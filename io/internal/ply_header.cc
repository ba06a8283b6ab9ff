#include "copse/io/internal/ply_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>

#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kMaxPlyHeaderBytes = 1 << 20;

// Not numeric if there is no such type.
Field PlyType(const std::string& type, bool big_endian) {
  using enum CellType::Kind;
  static const std::map<std::string, std::pair<Field::Kind, int>> types = {
      {"char", {kSigned, 1}},     {"int8", {kSigned, 1}},
      {"uchar", {kUnsigned, 1}},  {"uint8", {kUnsigned, 1}},
      {"short", {kSigned, 2}},    {"int16", {kSigned, 2}},
      {"ushort", {kUnsigned, 2}}, {"uint16", {kUnsigned, 2}},
      {"int", {kSigned, 4}},      {"int32", {kSigned, 4}},
      {"uint", {kUnsigned, 4}},   {"uint32", {kUnsigned, 4}},
      {"int64", {kSigned, 8}},    {"uint64", {kUnsigned, 8}},
      {"float", {kFloat, 4}},     {"float32", {kFloat, 4}},
      {"double", {kFloat, 8}},    {"float64", {kFloat, 8}},
      {"bool", {kUnsigned, 1}},   {"float16", {kFloat, 2}}};
  const auto found = types.find(Lowered(type));
  if (found == types.end()) return {};
  return {"", found->second.first, found->second.second, big_endian};
}

// Returns whether the line is well formed.
bool TakePlyLine(const std::string& keyword, std::istringstream& words,
                 std::string& format, PlyHeader& header) {
  const auto next = [&] {
    std::string word;
    words >> word;
    return word;
  };
  if (keyword == "format") {
    format = Lowered(next());
    header.is_text = format == "ascii";
    return header.elements.empty() &&
           (header.is_text || format == "binary_little_endian" ||
            format == "binary_big_endian");
  }
  if (keyword == "element") {
    header.elements.push_back({next(), ParseInteger(next()).value_or(-1)});
    return !format.empty() && header.elements.back().count >= 0;
  }
  if (keyword != "property") {
    return keyword.empty() || keyword == "ply" || keyword == "comment" ||
           keyword == "obj_info";
  }
  if (header.elements.empty()) return false;
  const bool big_endian = format == "binary_big_endian";
  PlyProperty& property = header.elements.back().properties.emplace_back();
  std::string type = next();
  if (Lowered(type) == "list") {
    property.length = PlyType(next(), big_endian);
    if (!property.length.is_numeric()) return false;
    type = next();
  }
  property.value = PlyType(type, big_endian);
  property.value.name = next();
  return property.value.is_numeric() && !property.value.name.empty();
}

void KeepUpToVertices(PlyHeader& header, const File& file) {
  const auto vertices =
      std::ranges::find_if(header.elements, [](const PlyElement& element) {
        return Lowered(element.name) == "vertex";
      });
  if (vertices == header.elements.end() || vertices->properties.empty())
    file.Refuse("its PLY header describes no vertices");
  for (const PlyProperty& property : vertices->properties) {
    if (!property.length.is_numeric()) continue;
    file.Refuse(
        fmt::format("its vertices have a list, {}: save them without it",
                    Quoted(property.value.name)));
  }
  for (const PlyElement& element : header.elements) {
    if (&element != &*vertices && element.count > 0)
      header.other_elements.push_back("the element " + Quoted(element.name));
  }
  header.elements.erase(vertices + 1, header.elements.end());
}

}  // namespace

PlyHeader ReadPlyHeader(const File& file) {
  const std::string text = file.Read(0, kMaxPlyHeaderBytes);
  PlyHeader header;
  std::string format;
  std::size_t at = 0;
  for (int number = 1;; ++number) {
    const std::size_t end = text.find('\n', at);
    if (end == std::string::npos)
      file.Refuse("its PLY header is cut short, or over 1 MiB long");
    const std::string line = text.substr(at, end - at);
    at = end + 1;
    std::istringstream words(line);
    std::string keyword;
    words >> keyword;
    if (Lowered(keyword) == "end_header") break;
    if (number > 1 && !TakePlyLine(Lowered(keyword), words, format, header)) {
      file.Refuse(fmt::format("line {}: {} is not supported in a PLY header",
                              number, Quoted(Trimmed(line))));
    }
  }
  header.bytes = static_cast<std::int64_t>(at);
  KeepUpToVertices(header, file);
  return header;
}

}  // namespace copse::internal
