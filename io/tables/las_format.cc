#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "copse/io/internal/las_header.h"
#include "copse/io/internal/words.h"
#include "copse/io/tables/record_format.h"

namespace copse::internal {
namespace {

// Its columns go into the fields of their names: those of the LAS file that the
// rows come from, or else of a new header. The rest are extra dimensions.
class LasPoints final : public RecordFormat {
 public:
  explicit LasPoints(const TablePlan& plan)
      : RecordFormat(plan), is_placed_(plan.columns.size()) {
    plan.RequireNoText();
    plan.RequireDistinctNames();
    for (int axis = 0; axis < 3; ++axis)
      axes_[axis] = Find({"xyz"[axis]}).value();
    header_ = plan.las ? *plan.las : NewHeader();
    if (header_.lacks_records || (las::kEncoding.In(header_.block) & 2) != 0)
      plan.Refuse("the input's waveforms, or its damaged or vast records");
    PlaceStandardFields();
    for (const LasDimension& extra : header_.ExtraDimensions())
      KeepDimension(extra);
    for (int i = 0; i < std::ssize(plan.columns); ++i) {
      if (!is_placed_[i]) AddDimension(i);
    }
    if (descriptors_.size() > 0xffff || row_bytes() > 0xffff)
      plan.Refuse("more than 341 extra dimensions");
    if (header_.minor_version() < 4 && plan.rows > 0xffffffff)
      plan.Refuse("so many points before version 1.4");
    const auto red =
        std::ranges::find(plan.columns, "red", &OutputColumn::name);
    if (!plan.las && red != plan.columns.end() && red->profile.most <= 255)
      notes.emplace_back(
          "the colours keep their values, up to 255, and a viewer that expects "
          "LAS's 65535 shows them dark");
    ListRecords();
    CountPoints();
  }

  std::string Header() const override { return header_.block + records_; }
  std::string Trailer() const override { return extended_; }

  // A point with no place is marked as withheld.
  std::string Encode(std::span<const Cells> columns) const override {
    std::string records = RecordFormat::Encode(columns);
    for (const int axis : axes_) {
      for (std::int64_t row = 0; row < columns[axis].size(); ++row) {
        if (std::isfinite(columns[axis].numbers[row])) continue;
        records[row * row_bytes() + 15] |=
            header_.format() < 6 ? '\x80' : '\x04';
      }
    }
    return records;
  }

 private:
  // The same letters win over others in another case.
  std::optional<int> Find(const std::string& name) const {
    std::optional<int> found;
    for (int i = 0; i < std::ssize(plan_.columns); ++i) {
      const OutputColumn& column = plan_.columns[i];
      if (is_placed_[i]) continue;
      if (column.name == name) return i;
      if (!found &&
          Lowered(column.short_name.empty() ? column.name
                                            : column.short_name) == name)
        found = i;
    }
    return found;
  }

  // LAS 1.4, with the finest power of ten that each axis's extent allows.
  LasHeader NewHeader() {
    LasHeader header{std::string(las::kHeaderBytesByMinor[4], 0)};
    std::string& block = header.block;
    kLasMagic.copy(block.data(), kLasMagic.size());
    std::string_view("Copse").copy(&block[las::kSoftwareAt], las::kNameBytes);
    las::kEncoding.Set(block, 16);  // Formats from 6 on must name WKT.
    las::kMajor.Set(block, 1);
    las::kMinor.Set(block, 4);
    las::kFormat.Set(block,
                     Find("red") && Find("green") && Find("blue") ? 7 : 6);
    las::kPointBytes.Set(block, kLasPointFormats[header.format()].bytes);
    double coarsest = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const ColumnProfile& profile = plan_.columns[axes_[axis]].profile;
      const bool is_empty = profile.least > profile.most;
      const auto low = static_cast<double>(is_empty ? 0 : profile.least);
      const auto high = static_cast<double>(is_empty ? 0 : profile.most);
      const double middle = std::round(low / 2 + high / 2);
      const double reach = std::max({high - middle, middle - low, 1.0});
      const double scale = std::pow(10, std::ceil(std::log10(reach / 2e9)));
      las::kScales.Set(block, scale, axis);
      las::kOffsets.Set(block, middle, axis);
      coarsest = std::max(coarsest, scale);
    }
    notes.push_back(
        fmt::format("LAS keeps x, y and z as integers, so they were rounded, "
                    "to steps of {:g} at most",
                    coarsest));
    return header;
  }

  bool Fits(const Field& field, int place) const {
    const ColumnProfile& profile = plan_.columns[place].profile;
    const CellType type = profile.type();
    if (field.kind == Field::Kind::kFloat)
      return field.scale != 1 || field.shift != 0 ||
             (type.kind == field.kind
                  ? type.bytes <= field.bytes
                  : field.type().Holds(profile.least, profile.most));
    const bool is_axis = std::ranges::count(axes_, place) > 0;
    if (!is_axis && ((profile.has(kFraction) && field.type().is_integer()) ||
                     (profile.missing > 0 && !field.null))) {
      return false;
    }
    if (profile.least > profile.most) return true;
    const auto [least, most] = std::minmax(
        {Stored(field, profile.least), Stored(field, profile.most)});
    return CellType{field.kind, field.bytes}.Holds(least, most) &&
           (field.mask == 0 ||
            most <= field.mask >> std::countr_zero(field.mask));
  }

  static Exact Stored(const Field& field, Exact value) {
    return std::rint((value - field.shift) / field.scale);
  }

  void PlaceStandardFields() {
    blank_.resize(kLasPointFormats[header_.format()].bytes);
    blank_[14] =
        header_.format() < 6 ? 0x09 : 0x11;  // The first return of one.
    standard_ = header_.StandardFields();
    for (const Field& field : standard_) {
      const bool is_axis = field.offset < 12;
      const std::optional<int> place = Find(field.name);
      if (place && Fits(field, *place)) {
        Place(field, *place);
        is_placed_[*place] = true;
        if (field.name == "return_number") returns_ = place;
      } else if (is_axis) {
        plan_.Refuse(field.name + " at the scale and offset of the first file");
      }
    }
  }

  void KeepDimension(LasDimension extra) {
    std::vector<int> places;
    for (const Field& field : extra.fields) {
      const std::optional<int> place = Find(field.name);
      if (!place || !Fits(field, *place)) return;
      places.push_back(*place);
    }
    for (std::size_t i = 0; i < places.size(); ++i) {
      Append(extra.fields[i], places[i]);
      is_placed_[places[i]] = true;
    }
    // Its least and greatest values may be those of the first file alone.
    std::string& descriptor = extra.descriptor;
    if (las::kDataType.In(descriptor) > 0)
      las::kOptions.Set(descriptor, las::kOptions.In(descriptor) & ~6);
    descriptors_ += descriptor;
  }

  void AddDimension(int place) {
    const OutputColumn& column = plan_.columns[place];
    std::string name = column.name;
    if (std::ranges::count(standard_, Lowered(name), &Field::name) > 0) {
      name = "input_" + name;
      notes.push_back(fmt::format(
          "{} does not fit the field of that name in LAS, and is kept as {}",
          Quoted(column.name), Quoted(name)));
    }
    if (name.size() > las::kNameBytes || column.unit.size() > las::kNameBytes)
      plan_.Refuse(column, "whose name or unit has over 32 letters");
    Field field = WithoutNulls(column);
    if (field.kind == Field::Kind::kTruth) field.kind = Field::Kind::kUnsigned;
    Append(field, place);
    std::string descriptor(las::kDescriptorBytes, 0);
    las::kDataType.Set(descriptor,
                       std::ranges::find(las::kDataTypes, field.type()) -
                           las::kDataTypes.begin() + 1);
    name.copy(&descriptor[las::kNameAt], las::kNameBytes);
    column.unit.copy(&descriptor[las::kDescriptionAt], las::kNameBytes);
    descriptors_ += descriptor;
  }

  // All but those that tell how the old file's points were packed and indexed.
  void ListRecords() {
    std::vector<LasRecord>& records = header_.records;
    std::erase_if(records, [](const LasRecord& record) {
      const std::string user = record.user();
      return record.describes_extra_bytes() || user == "laszip encoded" ||
             user == "copc" ||
             (user == "LAStools" && las::kRecordId.In(record.head) == 30);
    });
    if (!descriptors_.empty()) {
      std::string head(las::kRecordHeadBytes, 0);
      std::string_view("LASF_Spec").copy(&head[las::kUserAt], 16);
      las::kRecordId.Set(head, 4);
      las::kLength.Set(head, descriptors_.size());
      records.push_back({head, descriptors_});
    }
    for (const LasRecord& record : records)
      (record.is_extended ? extended_ : records_) += record.head + record.data;
    if (header_.minor_version() == 0)
      records_ += "\xdd\xcc";  // Points start here.
    std::string& block = header_.block;
    const auto extended =
        std::ranges::count(records, true, &LasRecord::is_extended);
    const std::int64_t start = std::ssize(block) + std::ssize(records_);
    las::kHeaderBytes.Set(block, block.size());
    las::kPointsStart.Set(block, start);
    las::kRecordCount.Set(block, std::ssize(records) - extended);
    las::kFormat.Set(block, header_.format());
    las::kPointBytes.Set(block, row_bytes());
    if (header_.minor_version() >= 3) las::kWaveformStart.Set(block, 0);
    if (header_.minor_version() < 4) return;
    las::kExtendedStart.Set(
        block, extended > 0 ? start + plan_.rows * row_bytes() : 0);
    las::kExtendedCount.Set(block, extended);
  }

  void CountPoints() {
    std::string& block = header_.block;
    std::array<std::int64_t, 16> counts = {0, plan_.rows};
    if (returns_) counts = plan_.columns[*returns_].profile.small_counts;
    counts[0] = plan_.rows;
    const bool has_legacy = header_.minor_version() < 4 ||
                            (header_.format() < 6 && plan_.rows <= 0xffffffff);
    for (int i = 0; i < std::ssize(counts); ++i) {
      if (i <= 5) las::kLegacyCounts.Set(block, has_legacy ? counts[i] : 0, i);
      if (header_.minor_version() >= 4) las::kCounts.Set(block, counts[i], i);
    }
    for (int axis = 0; axis < 3; ++axis) {
      const ColumnProfile& profile = plan_.columns[axes_[axis]].profile;
      const Field& field = standard_[axis];
      for (const int end : {0, 1}) {
        const Exact bound =
            profile.least > profile.most
                ? 0
                : Stored(field, end == 0 ? profile.most : profile.least);
        las::kBounds.Set(block,
                         static_cast<double>(bound) * field.scale + field.shift,
                         2 * axis + end);
      }
    }
  }

  std::vector<bool> is_placed_;  // For each column.
  std::array<int, 3> axes_{};    // The columns of x, y and z.
  std::optional<int> returns_;   // That of the return's number.
  LasHeader header_;
  std::vector<Field> standard_;
  std::string descriptors_;
  std::string records_;
  std::string extended_;
};

}  // namespace

std::unique_ptr<TableFormat> LasFormat(const TablePlan& plan) {
  return std::make_unique<LasPoints>(plan);
}

}  // namespace copse::internal
