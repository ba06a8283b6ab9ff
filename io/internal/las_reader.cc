#include "copse/io/internal/las_reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "copse/io/internal/las_header.h"
#include "copse/io/internal/record_table.h"
#include "copse/io/unpacking/laz.h"

namespace copse::internal {
namespace {

// Where the points must end: at the records that follow them, if any.
std::uint64_t EndOfPoints(const LasHeader& header, const File& file) {
  std::uint64_t end = file.size();
  for (const auto& [since, place] :
       {std::pair(3, las::kWaveformStart), std::pair(4, las::kExtendedStart)}) {
    const auto start =
        header.minor_version() < since ? 0 : place.In(header.block);
    if (start >= las::kPointsStart.In(header.block)) end = std::min(end, start);
  }
  return end;
}

// Whether these bytes are one value over and over, going by the first MiB.
bool IsPadded(const File& file, std::uint64_t begin, std::uint64_t end) {
  const std::string bytes = file.Read(
      static_cast<std::int64_t>(begin),
      static_cast<std::int64_t>(std::min<std::uint64_t>(end - begin, 1 << 20)));
  return bytes.find_first_not_of(bytes[0]) == std::string::npos;
}

// Refuses a count that the file's size belies. Returns any note on it.
std::vector<std::string> CheckCount(const LasHeader& header, const File& file,
                                    std::uint64_t count) {
  const std::uint64_t start = las::kPointsStart.In(header.block);
  const int bytes = header.record_bytes();
  const std::uint64_t end = EndOfPoints(header, file);
  const std::uint64_t room = (end - std::min(start, end)) / bytes;
  const std::string counts =
      fmt::format("its header counts {} points, but it holds {}", count, room);
  if (room < count) file.Refuse("it is cut short: " + counts);
  const std::uint64_t counted_end = start + count * bytes;
  if (room == count || IsPadded(file, counted_end, end)) return {};
  if (count == 0 || (end - start) % bytes == 0)
    file.Refuse(counts + ": mend the count with `lasinfo -repair_counters`");
  return {
      fmt::format("{}: the {} bytes after the {} points that its header counts "
                  "were skipped",
                  file.name(), end - counted_end, count)};
}

}  // namespace

std::unique_ptr<Table> OpenLas(File file) {
  constexpr std::uint64_t kMostPoints = std::uint64_t{1} << 45;
  const auto header = std::make_shared<const LasHeader>(ReadLasHeader(file));
  // Where the two counts differ, the specification prefers the legacy one.
  std::uint64_t count = las::kLegacyCounts.In(header->block);
  if (count == 0 && header->minor_version() >= 4)
    count = las::kCounts.In(header->block);
  const auto rows = static_cast<std::int64_t>(std::min(count, kMostPoints));

  std::vector<Field> fields = header->StandardFields();
  const auto withheld = std::ranges::find(fields, "withheld", &Field::name);
  auto table = std::make_unique<RecordTable>(file.name());
  if (withheld != fields.end())
    table->CountWithheld(static_cast<int>(withheld - fields.begin()));
  for (const LasDimension& extra : header->ExtraDimensions())
    fields.insert(fields.end(), extra.fields.begin(), extra.fields.end());
  for (Field& field : fields) {
    field.offset +=
        header->is_compressed() ? 0 : las::kPointsStart.In(header->block);
    field.stride = header->record_bytes();
  }
  if (!header->is_compressed()) {
    table->schema().notes = CheckCount(*header, file, count);
    table->Add(std::move(file), rows, fields);
  } else if (file.unpacked() != nullptr) {
    file.Refuse("it is LAZ that was compressed again: unpack it once");
  } else {
    table->Add(UnpackedLaz(file, *header, rows), rows, fields);
  }
  table->schema().las = header;
  return table;
}

}  // namespace copse::internal
