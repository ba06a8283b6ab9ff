#include "copse/io/internal/other_formats.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

using namespace std::string_view_literals;

constexpr std::int64_t kLookedAtBytes = 1 << 16;

struct OtherFormat {
  std::string_view start;
  std::string_view name;
  std::string_view remedy = "save the points as CSV, .npy or HDF5";
};

constexpr std::string_view kToPly = "convert it to PLY";

constexpr auto kBinaryFormats = std::to_array<OtherFormat>({
    {"\x1f\x8b", "compressed twice", "unpack it with gunzip"},
    {"\x1f\x9d", "compressed", "unpack it with uncompress"},
    {"BZh", "compressed", "unpack it with bunzip2"},
    {"\xfd\x37zXZ", "compressed", "unpack it with unxz"},
    {"\x28\xb5\x2f\xfd", "compressed twice", "unpack it with unzstd"},
    {"\xd0\xcf\x11\xe0", "an Office file", "save a spreadsheet as CSV"},
    {"COPSEIDX", "a saved tree", "give it as --index, or to OpenTree"},
    {"ARROW1", "Arrow or Feather"},
    {"SQLite format 3", "an SQLite database or a GeoPackage"},
    {"MATLAB 5", "a MATLAB file", "save it with -v7.3, which gives HDF5"},
    {"CDF", "classic netCDF", "convert it with `nccopy -k nc4`"},
    {"\x0e\x03\x13\x01", "HDF4", "convert it with h4toh5"},
    {"root\0"sv, "a ROOT file"},
    {"\0\0\x27\x0a"sv, "a shapefile"},
    {"ASTM-E57", "E57", "convert it with `pdal translate IN.e57 OUT.las`"},
});

constexpr auto kTextFormats = std::to_array<OtherFormat>({
    {"<?xml", "XML, such as a VOTable", "save the table as CSV or FITS"},
    {"<VOTABLE", "a VOTable", "save the table as CSV or FITS"},
    {"<!DOCTYPE", "a web page"},
    {"<html", "a web page"},
    {"{\"", "JSON"},
    {"{\n", "JSON"},
    {"{\r", "JSON"},
    {"[{", "JSON"},
    {"[[", "JSON"},
    {"[\n", "JSON"},
    {"[\r", "JSON"},
    {"OFF\n", "an OFF mesh", kToPly},
    {"OFF\r", "an OFF mesh", kToPly},
    {"COFF\n", "an OFF mesh", kToPly},
    {"COFF\r", "an OFF mesh", kToPly},
});

[[noreturn]] void RefuseFormat(const File& file, std::string_view name,
                               std::string_view remedy) {
  file.Refuse(
      fmt::format("it is {}, which Copse does not read: {}", name, remedy));
}

// With no byte-order mark, Latin letters give a zero in every other byte.
bool IsUtf16(std::string_view head) {
  head = head.substr(0, 64);
  const auto is_text = [](char c) {
    return c == '\t' || c == '\n' || c == '\r' || (c >= ' ' && c <= '~');
  };
  if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    return 3 * std::ranges::count_if(head, is_text) >= std::ssize(head) - 2 &&
           head.find("\0\0\0\0"sv) == std::string_view::npos;
  }
  for (std::size_t at = 0; at + 1 < head.size(); at += 2) {
    const std::size_t zero = head[0] == 0 ? 0 : 1;
    if (head[at + zero] != 0 || !is_text(head[at + 1 - zero])) return false;
  }
  return head.size() > 1;
}

bool HasLine(std::string_view text, std::string_view start) {
  return text.find(fmt::format("\n{}", start)) != std::string_view::npos;
}

}  // namespace

void RefuseOtherFormats(const File& file) {
  const std::string head = file.Read(0, kLookedAtBytes);
  const auto refuse_any = [&](const auto& formats) {
    for (const auto& [start, name, remedy] : formats) {
      if (head.starts_with(start)) RefuseFormat(file, name, remedy);
    }
  };
  // A header of text may well start with CDF.
  if (std::ranges::any_of(head, [](unsigned char c) { return c < '\t'; }))
    refuse_any(kBinaryFormats);
  refuse_any(kTextFormats);
  if (IsUtf16(head)) RefuseFormat(file, "UTF-16 text", "save it as UTF-8");
  constexpr std::size_t kTarMarkAt = 257;
  if (head.find("ustar") == kTarMarkAt)
    RefuseFormat(file, "a tar archive", "unpack it with tar");
  if (HasLine(head, "Byte-by-byte Description")) {
    RefuseFormat(file, "a CDS table with a byte-by-byte description",
                 "save the table as CSV or FITS");
  }
  if (EndingOf(file.name()) != ".obj") return;
  // Its faces and normals would pass for points. Vertices alone are a table.
  const std::string ends =
      head + file.Read(std::max<std::int64_t>(0, file.size() - kLookedAtBytes),
                       kLookedAtBytes);
  if (HasLine(ends, "f ") || HasLine(ends, "vn ") || HasLine(ends, "vt "))
    RefuseFormat(file, "an OBJ mesh", kToPly);
}

}  // namespace copse::internal
