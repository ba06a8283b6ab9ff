#include "copse/io/internal/las_header.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace copse::internal {
namespace {

// Returns whether all were there.
bool ReadLasRecords(const File& file, std::uint64_t at, std::uint64_t end,
                    std::uint32_t count, bool are_extended,
                    std::vector<LasRecord>& records) {
  constexpr std::uint64_t kMostBytes = 1 << 26;
  const std::uint64_t head_bytes =
      las::kRecordHeadBytes + (are_extended ? 6 : 0);
  end =
      std::min({end, at + kMostBytes, static_cast<std::uint64_t>(file.size())});
  const auto take = [&](std::uint64_t bytes, std::string& into) {
    if (at > end || bytes > end - at) return false;
    into = file.Read(static_cast<std::int64_t>(std::exchange(at, at + bytes)),
                     static_cast<std::int64_t>(bytes));
    return true;
  };
  for (; count > 0; --count) {
    LasRecord record{.head = {}, .data = {}, .is_extended = are_extended};
    if (!take(head_bytes, record.head) ||
        !take(are_extended
                  ? LasPlace<std::uint64_t>{las::kLength.at}.In(record.head)
                  : las::kLength.In(record.head),
              record.data)) {
      return false;
    }
    records.push_back(std::move(record));
  }
  return true;
}

// The type 0 is for so many bytes as the options say. From 11 on, the types
// come again as pairs and as triples.
std::vector<Field> FieldsOfDescriptor(const std::string& descriptor) {
  constexpr int kHasNull = 1;
  constexpr int kHasScale = 8;
  constexpr int kHasOffset = 16;
  const int code = las::kDataType.In(descriptor);
  if (code > 30) return {};
  const int options = code == 0 ? 0 : las::kOptions.In(descriptor);
  const int count = code == 0 ? las::kOptions.In(descriptor) : (code + 9) / 10;
  const CellType type = las::kDataTypes[std::max(code - 1, 0) % 10];
  const std::string name = LasText(descriptor, las::kNameAt, las::kNameBytes);
  std::vector<Field> fields;
  for (int i = 0; i < count; ++i) {
    Field field{count == 1 ? name : fmt::format("{}[{}]", name, i), type.kind,
                type.bytes};
    if ((options & kHasNull) != 0) {
      Cells null;
      Field{"", type.kind, 8}.Load(&descriptor[40 + 8 * i], 1, null);
      field.null = null.numbers[0];
    }
    if ((options & kHasScale) != 0)
      field.scale = LasPlace<double>{112}.In(descriptor, i);
    if ((options & kHasOffset) != 0)
      field.shift = LasPlace<double>{136}.In(descriptor, i);
    fields.push_back(field);
  }
  return fields;
}

}  // namespace

// The order keeps the numbers that columns have had in every release.
std::vector<Field> LasHeader::StandardFields() const {
  using enum CellType::Kind;
  std::vector<Field> fields;
  const auto add = [&](const char* name, Field::Kind kind, int bytes, int at) {
    fields.push_back({name, kind, bytes, false, at});
  };
  const auto add_bits = [&](const char* name, int at, unsigned mask) {
    add(name, kUnsigned, 1, at);
    fields.back().mask = mask;
  };
  for (int axis = 0; axis < 3; ++axis) {
    add(std::array{"x", "y", "z"}[axis], kSigned, 4, 4 * axis);
    fields.back().scale = las::kScales.In(block, axis);
    fields.back().shift = las::kOffsets.In(block, axis);
  }
  const bool is_old = format() < 6;
  const LasPointFormat& layout = kLasPointFormats[format()];
  add("intensity", kUnsigned, 2, 12);
  add("user_data", kUnsigned, 1, 17);
  add("point_source_id", kUnsigned, 2, is_old ? 18 : 20);
  if (layout.time_at > 0) add("gps_time", kFloat, 8, layout.time_at);
  for (int i = 0; i < 3 && layout.colour_at > 0; ++i) {
    add(std::array{"red", "green", "blue"}[i], kUnsigned, 2,
        layout.colour_at + 2 * i);
  }
  if (layout.infrared_at > 0) add("nir", kUnsigned, 2, layout.infrared_at);
  add_bits("return_number", 14, is_old ? 0x07 : 0x0f);
  add_bits("number_of_returns", 14, is_old ? 0x38 : 0xf0);
  const bool has_flags = !is_old || minor_version() > 0;
  add_bits("classification", is_old ? 15 : 16, is_old && has_flags ? 0x1f : 0);
  for (int i = 0; i < 3 && has_flags; ++i) {
    add_bits(std::array{"synthetic", "key_point", "withheld"}[i], 15,
             (is_old ? 0x20 : 0x01) << i);
  }
  add_bits("scan_direction_flag", is_old ? 14 : 15, 0x40);
  add_bits("edge_of_flight_line", is_old ? 14 : 15, 0x80);
  if (is_old) {
    add("scan_angle_rank", kSigned, 1, 16);
  } else {
    add("scan_angle", kSigned, 2, 18);
    add_bits("overlap", 15, 0x08);
    add_bits("scanner_channel", 15, 0x30);
  }
  if (const int at = layout.wave_at; at > 0) {
    add("wavepacket_index", kUnsigned, 1, at);
    add("wavepacket_offset", kUnsigned, 8, at + 1);
    add("wavepacket_size", kUnsigned, 4, at + 9);
    for (int i = 0; i < 4; ++i) {
      add(std::array{"return_point_wave_location", "x_t", "y_t", "z_t"}[i],
          kFloat, 4, at + 13 + 4 * i);
    }
  }
  return fields;
}

std::vector<LasDimension> LasHeader::ExtraDimensions() const {
  const std::vector<Field> standard = StandardFields();
  std::vector<LasDimension> dimensions;
  std::int64_t at = kLasPointFormats[format()].bytes;
  const auto add = [&](std::string descriptor) {
    std::vector<Field> fields = FieldsOfDescriptor(descriptor);
    if (fields.empty() ||
        at + std::ssize(fields) * fields[0].bytes > record_bytes()) {
      return false;
    }
    for (Field& field : fields) {
      if (std::ranges::count(standard, field.name, &Field::name) > 0)
        field.name = "extra_" + field.name;
      field.offset = std::exchange(at, at + field.bytes);
    }
    dimensions.push_back({std::move(descriptor), std::move(fields)});
    return true;
  };
  const auto found =
      std::ranges::find_if(records, &LasRecord::describes_extra_bytes);
  for (std::size_t place = 0;
       found != records.end() &&
       place + las::kDescriptorBytes <= found->data.size() &&
       add(found->data.substr(place, las::kDescriptorBytes));) {
    place += las::kDescriptorBytes;
  }
  constexpr int kMostUndescribed = 255;
  while (at < record_bytes() && record_bytes() - at <= kMostUndescribed) {
    std::string descriptor(las::kDescriptorBytes, 0);
    // A count above 7 would be taken for options by some readers.
    las::kOptions.Set(descriptor,
                      std::min<std::int64_t>(record_bytes() - at, 7));
    fmt::format("bytes_from_{}", at)
        .copy(&descriptor[las::kNameAt], las::kNameBytes);
    add(descriptor);
  }
  return dimensions;
}

bool LasHeader::SharesGridWith(const LasHeader& other) const {
  for (int axis = 0; axis < 3; ++axis) {
    const double scale = las::kScales.In(block, axis);
    const double shift =
        las::kOffsets.In(block, axis) - las::kOffsets.In(other.block, axis);
    if (scale != las::kScales.In(other.block, axis) ||
        std::abs(std::remainder(shift / scale, 1)) > 1e-3) {
      return false;
    }
  }
  const auto system_of = [](const LasHeader& header) {
    std::string bytes;
    for (const LasRecord& record : header.records) {
      if (record.user() == "LASF_Projection") bytes += record.data;
    }
    return bytes;
  };
  return format() == other.format() && system_of(*this) == system_of(other);
}

LasHeader ReadLasHeader(const File& file) {
  LasHeader header{file.Read(0, las::kHeaderBytesByMinor.back())};
  std::string& block = header.block;
  constexpr const char* kCutShort = "it is cut short in its LAS header";
  if (std::ssize(block) < las::kHeaderBytesByMinor[0]) file.Refuse(kCutShort);
  const int major = las::kMajor.In(block);
  const int minor = header.minor_version();
  if (major != 1 || minor >= std::ssize(las::kHeaderBytesByMinor)) {
    file.Refuse(fmt::format("it is LAS {}.{}, and Copse reads 1.0 to 1.5",
                            major, minor));
  }
  const int block_bytes = las::kHeaderBytesByMinor[minor];
  if (std::ssize(block) < block_bytes) file.Refuse(kCutShort);
  block.resize(block_bytes);
  const std::int64_t start = las::kPointsStart.In(block);
  if (header.format() >= std::ssize(kLasPointFormats) ||
      header.record_bytes() < kLasPointFormats[header.format()].bytes ||
      start < block_bytes) {
    file.Refuse(fmt::format(
        "LAS has no point format {} of {} bytes that starts at byte {}",
        header.format(), header.record_bytes(), start));
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double scale = las::kScales.In(block, axis);
    if (scale != 0 && std::isfinite(scale + las::kOffsets.In(block, axis)))
      continue;
    file.Refuse(
        fmt::format("its LAS header has no usable scale for {}", "xyz"[axis]));
  }
  header.lacks_records =
      !ReadLasRecords(file, las::kHeaderBytes.In(block), start,
                      las::kRecordCount.In(block), false, header.records) ||
      (minor >= 4 &&
       !ReadLasRecords(file, las::kExtendedStart.In(block), file.size(),
                       las::kExtendedCount.In(block), true, header.records));
  std::int64_t covered = kLasPointFormats[header.format()].bytes;
  for (const LasDimension& extra : header.ExtraDimensions())
    covered += std::ssize(extra.fields) * extra.fields[0].bytes;
  header.lacks_records =
      header.lacks_records || covered < header.record_bytes();
  return header;
}

}  // namespace copse::internal
