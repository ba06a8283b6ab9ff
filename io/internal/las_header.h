#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "copse/io/internal/field.h"
#include "copse/io/internal/file.h"

// What a LAS file has beside its points, as in the ASPRS's LAS 1.4 R15.
namespace copse::internal {

inline constexpr std::string_view kLasMagic = "LASF";

// A value's type and its place in some bytes.
template <class T>
struct LasPlace {
  static_assert(std::endian::native == std::endian::little);

  T In(const std::string& bytes, int index = 0) const {
    T value;
    std::memcpy(&value, &bytes[at + index * sizeof(T)], sizeof(T));
    return value;
  }
  void Set(std::string& bytes, auto value, int index = 0) const {
    const auto narrow = static_cast<T>(value);
    std::memcpy(&bytes[at + index * sizeof(T)], &narrow, sizeof(T));
  }

  std::size_t at;
};

// A text that is padded with zeros.
inline std::string LasText(const std::string& bytes, std::size_t at,
                           std::size_t most) {
  return bytes.substr(at, std::min(most, bytes.find('\0', at) - at));
}

namespace las {

// In the public header block. Those from kWaveformStart on came with 1.3
// or 1.4.
inline constexpr LasPlace<std::uint16_t> kEncoding{6};
inline constexpr LasPlace<std::uint8_t> kMajor{24};
inline constexpr LasPlace<std::uint8_t> kMinor{25};
inline constexpr std::size_t kSoftwareAt = 58;
inline constexpr LasPlace<std::uint16_t> kHeaderBytes{94};
inline constexpr LasPlace<std::uint32_t> kPointsStart{96};
inline constexpr LasPlace<std::uint32_t> kRecordCount{100};
inline constexpr LasPlace<std::uint8_t> kFormat{104};
inline constexpr LasPlace<std::uint16_t> kPointBytes{105};
inline constexpr LasPlace<std::uint32_t> kLegacyCounts{107};  // All, by return.
inline constexpr LasPlace<double> kScales{131};
inline constexpr LasPlace<double> kOffsets{155};
inline constexpr LasPlace<double> kBounds{179};  // Each axis's most and least.
inline constexpr LasPlace<std::uint64_t> kWaveformStart{227};
inline constexpr LasPlace<std::uint64_t> kExtendedStart{235};
inline constexpr LasPlace<std::uint32_t> kExtendedCount{243};
inline constexpr LasPlace<std::uint64_t> kCounts{247};  // All, and by return.
inline constexpr std::array kHeaderBytesByMinor = {227, 227, 227,
                                                   235, 375, 393};

// In a variable length record. An extended one has 8 bytes for the length.
inline constexpr std::size_t kUserAt = 2;
inline constexpr LasPlace<std::uint16_t> kRecordId{18};
inline constexpr LasPlace<std::uint16_t> kLength{20};
inline constexpr std::size_t kRecordHeadBytes = 54;

// In the descriptor of an extra dimension.
inline constexpr LasPlace<std::uint8_t> kDataType{2};
inline constexpr LasPlace<std::uint8_t> kOptions{3};
inline constexpr std::size_t kNameAt = 4;
inline constexpr std::size_t kDescriptionAt = 160;
inline constexpr std::size_t kNameBytes = 32;
inline constexpr std::size_t kDescriptorBytes = 192;

// The data types, from 1.
inline constexpr std::array<CellType, 10> kDataTypes = {
    {{Field::Kind::kUnsigned, 1},
     {Field::Kind::kSigned, 1},
     {Field::Kind::kUnsigned, 2},
     {Field::Kind::kSigned, 2},
     {Field::Kind::kUnsigned, 4},
     {Field::Kind::kSigned, 4},
     {Field::Kind::kUnsigned, 8},
     {Field::Kind::kSigned, 8},
     {Field::Kind::kFloat, 4},
     {Field::Kind::kFloat, 8}}};

}  // namespace las

// A place of 0 says that the format lacks the field.
struct LasPointFormat {
  int bytes;
  int time_at = 0;
  int colour_at = 0;
  int infrared_at = 0;
  int wave_at = 0;
};
inline constexpr std::array<LasPointFormat, 11> kLasPointFormats = {
    {{20},
     {28, 20},
     {26, 0, 20},
     {34, 20, 28},
     {57, 20, 0, 0, 28},
     {63, 20, 28, 0, 34},
     {30, 22},
     {36, 22, 30},
     {38, 22, 30, 36},
     {59, 22, 0, 0, 30},
     {67, 22, 30, 36, 38}}};

// A variable length record.
struct LasRecord {
  std::string user() const { return LasText(head, las::kUserAt, 16); }
  bool describes_extra_bytes() const {
    return user() == "LASF_Spec" && las::kRecordId.In(head) == 4;
  }

  std::string head;
  std::string data;
  bool is_extended = false;  // It follows the points.
};

struct LasDimension {
  std::string descriptor;
  std::vector<Field> fields;  // Several for an array.
};

// The offsets of its fields are within a point's record.
struct LasHeader {
  int minor_version() const { return las::kMinor.In(block); }
  // LASzip marks its files in the format's top bits.
  int format() const { return las::kFormat.In(block) & 0x3f; }
  bool is_compressed() const { return las::kFormat.In(block) != format(); }
  int record_bytes() const { return las::kPointBytes.In(block); }

  // Those of the point format, under laspy's names, with x, y and z first.
  std::vector<Field> StandardFields() const;
  // They cover the rest of a point's record, unless over 255 bytes of it have
  // no descriptor.
  std::vector<LasDimension> ExtraDimensions() const;

  // Whether the other's points can join these unchanged: they have the same
  // point format, coordinate system and scales, and offsets that differ by
  // whole steps.
  bool SharesGridWith(const LasHeader& other) const;

  std::string block;
  std::vector<LasRecord> records{};
  bool lacks_records = false;  // Some are damaged, or too large to copy.
};

// Throws InputError if the points cannot be found from it.
LasHeader ReadLasHeader(const File& file);

}  // namespace copse::internal
