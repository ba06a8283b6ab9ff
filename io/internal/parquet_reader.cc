#include "copse/io/internal/parquet_reader.h"

#include "copse/io/internal/optional_formats.h"

#ifdef COPSE_HAS_PARQUET

#include <arrow/api.h>
#include <arrow/ipc/writer.h>
#include <fmt/format.h>
#include <parquet/arrow/reader.h>

#include <list>
#include <mutex>

#include "copse/io/internal/arrow_checks.h"
#include "copse/io/internal/field.h"
#include "copse/io/internal/words.h"
#include "copse/io/unpacking/unpacked_file.h"

namespace copse::internal {
namespace {

bool IsTime(arrow::Type::type id) {
  return arrow::is_temporal(id) || id == arrow::Type::DURATION;
}

CellType CellTypeOf(const arrow::DataType& type) {
  using enum CellType::Kind;
  const arrow::Type::type id = type.id();
  if (id == arrow::Type::DICTIONARY)
    return CellTypeOf(
        *static_cast<const arrow::DictionaryType&>(type).value_type());
  if (arrow::is_signed_integer(id)) return {kSigned, type.byte_width()};
  if (arrow::is_unsigned_integer(id)) return {kUnsigned, type.byte_width()};
  if (arrow::is_floating(id)) return {kFloat, std::max(type.byte_width(), 4)};
  if (id == arrow::Type::BOOL) return {kTruth, 1};
  if (arrow::is_string(id) || id == arrow::Type::STRING_VIEW || IsTime(id))
    return kTextCells;
  return {arrow::is_decimal(id) || id == arrow::Type::NA ? kUnknown : kOther};
}

// Adds `count` values from `first` on.
void AddArrowCells(const arrow::Array& array, std::int64_t first,
                   std::int64_t count, Cells& cells) {
  const arrow::Type::type id = array.type_id();
  const CellType type = CellTypeOf(*array.type());
  const std::int64_t bytes = array.type()->byte_width();
  const auto load = [&](CellType::Kind kind, std::int64_t at, std::int64_t rows,
                        Cells& into) {
    Field{.kind = kind, .bytes = bytes, .stride = bytes}.Load(
        array.data()->GetValues<char>(1, (array.offset() + at) * bytes), rows,
        into);
  };
  if (arrow::is_numeric(id)) {
    load(type.kind, first, count, cells);
    for (std::int64_t i = 0; i < count && array.data()->MayHaveNulls(); ++i) {
      if (array.IsNull(first + i))
        cells.numbers[cells.size() - count + i] = NAN;
    }
    return;
  }
  for (std::int64_t at = first; at < first + count; ++at) {
    if (array.IsNull(at)) {
      type.bytes > 0 ? cells.numbers.push_back(NAN) : cells.Add(NAN, "");
    } else if (id == arrow::Type::DICTIONARY) {
      const auto& coded = static_cast<const arrow::DictionaryArray&>(array);
      AddArrowCells(*coded.dictionary(), coded.GetValueIndex(at), 1, cells);
    } else if (id == arrow::Type::BOOL) {
      cells.numbers.push_back(
          static_cast<const arrow::BooleanArray&>(array).Value(at));
    } else if (id == arrow::Type::STRING) {
      cells.Add(0, static_cast<const arrow::StringArray&>(array).GetView(at));
    } else if (IsTime(id)) {
      Cells stored;
      load(CellType::Kind::kSigned, at, 1, stored);
      cells.Add(stored.numbers[0], Succeeded(array.GetScalar(at))->ToString());
    } else {
      const std::string text = Succeeded(array.GetScalar(at))->ToString();
      arrow::is_decimal(id) ? cells.AddUntyped(text, ParseReal(text))
                            : cells.Add(0, text);
    }
  }
}

// The values of all a list's rows, and where those of one start and end.
std::tuple<const arrow::Array*, std::int64_t, std::int64_t> ListAt(
    const arrow::Array& array, std::int64_t row) {
  const auto of = [&](const auto& list) {
    return std::tuple<const arrow::Array*, std::int64_t, std::int64_t>(
        list.values().get(), list.value_offset(row), list.value_length(row));
  };
  if (array.type_id() == arrow::Type::LIST)
    return of(static_cast<const arrow::ListArray&>(array));
  if (array.type_id() == arrow::Type::LARGE_LIST)
    return of(static_cast<const arrow::LargeListArray&>(array));
  return of(static_cast<const arrow::FixedSizeListArray&>(array));
}

class ParquetTable final : public Table {
 public:
  explicit ParquetTable(File file) : file_(std::move(file)) {
    if (file_.unpacked() != nullptr)
      file_.Refuse("it is Parquet that was compressed again: unpack it once");
    NamingTheFile([&] {
      parquet::arrow::FileReaderBuilder builder;
      Succeeded(builder.OpenFile(file_.name()));
      reader_ = Succeeded(builder.Build());
      facts_ = reader_->parquet_reader()->metadata();
      for (int group = 0; group < facts_->num_row_groups(); ++group) {
        const std::int64_t rows = facts_->RowGroup(group)->num_rows();
        if (rows < 0 || rows > std::int64_t{1} << 40)
          file_.Refuse("its count of rows is damaged");
        starts_.push_back(schema_.units += rows);
      }
      std::shared_ptr<arrow::Schema> fields;
      Succeeded(reader_->GetSchema(&fields));
      for (int i = 0; i < fields->num_fields(); ++i)
        AddField(i, fields->field(i));
    });
    schema_.unit_bytes = 8 * std::max<std::int64_t>(1, std::ssize(places_));
  }

  Buffer<double> Read(std::int64_t begin, std::int64_t end,
                      std::span<const int> columns) const override {
    Buffer<double> values((end - begin) * columns.size());
    for (std::size_t place = 0; place < columns.size(); ++place) {
      RequireNumeric(file_.name(), columns[place]);
      const Cells cells = ReadColumn(begin, end, columns[place]);
      for (std::int64_t row = 0; row < end - begin; ++row)
        values[row * columns.size() + place] =
            static_cast<double>(cells.numbers[row]);
    }
    RequireFinite(file_.name(), begin, columns, values);
    return values;
  }

  CellPassage ReadCells(std::int64_t begin, std::int64_t end,
                        std::span<const int> columns) const override {
    CellPassage passage{end, end - begin};
    for (const int column : columns)
      passage.columns.push_back(ReadColumn(begin, end, column));
    return passage;
  }

 private:
  struct Place {
    int field;
    std::int64_t width;  // 0 unless it is a list.
    std::int64_t index;
  };
  using Chunks = std::shared_ptr<arrow::ChunkedArray>;

  void NamingTheFile(auto step) const {
    try {
      step();
    } catch (const InputError&) {
      throw;
    } catch (const std::exception& error) {
      file_.Refuse("it is damaged or cut short: Arrow says " +
                   Printable(error.what()));
    }
  }

  int GroupAt(std::int64_t row) const {
    return static_cast<int>(std::ranges::upper_bound(starts_, row) -
                            starts_.begin() - 1);
  }

  // A column of a row group can only be unpacked whole, so the last few stay.
  Chunks Unpacked(int group, int field) const {
    constexpr std::size_t kGroupsKept = 4;
    const std::lock_guard lock(mutex_);
    const auto found = std::ranges::find(kept_, group, &KeptGroup::first);
    if (found == kept_.end()) {
      kept_.emplace_front().first = group;
    } else {
      kept_.splice(kept_.begin(), kept_, found);
    }
    kept_.resize(std::min(kept_.size(), kGroupsKept));
    Chunks& chunks = kept_.front().second[field];
    if (chunks) return chunks;
    const auto facts = facts_->RowGroup(group);
    const auto* root = facts_->schema()->group_node()->field(field).get();
    int leaf = 0;
    while (facts_->schema()->GetColumnRoot(leaf) != root) ++leaf;
    const auto chunk = facts->ColumnChunk(leaf);
    const double bytes = 8 * static_cast<double>(chunk->num_values()) +
                         static_cast<double>(chunk->total_uncompressed_size());
    RequireRoomToUnpack(file_.name(), bytes);
    Chunks read = Succeeded(reader_->ReadRowGroup(group, {leaf}))->column(0);
    if (read->length() != facts->num_rows())
      file_.Refuse("its count of rows is damaged");
    return chunks = std::move(read);
  }

  // Calls visit(array) for each piece of these rows of a field.
  void ForEachChunk(std::int64_t begin, std::int64_t end, int field,
                    auto visit) const {
    while (begin < end) {
      const int group = GroupAt(begin);
      const std::int64_t stop = std::min(end, starts_[group + 1]);
      const Chunks rows =
          Unpacked(group, field)->Slice(begin - starts_[group], stop - begin);
      for (const auto& chunk : rows->chunks()) visit(*chunk);
      begin = stop;
    }
  }

  Cells ReadColumn(std::int64_t begin, std::int64_t end, int column) const {
    const Place& place = places_[column];
    Cells cells{schema_.columns[column].type};
    const auto add = [&](const arrow::Array& array) {
      if (place.width == 0)
        return AddArrowCells(array, 0, array.length(), cells);
      for (std::int64_t row = 0; row < array.length(); ++row) {
        const auto [values, first, length] = ListAt(array, row);
        if (array.IsNull(row)) {
          cells.numbers.push_back(NAN);
        } else if (length == place.width) {
          AddArrowCells(*values, first + place.index, 1, cells);
        } else {
          file_.Refuse(fmt::format(
              "row {}, {}: its list has {} values, where the first has {}",
              begin + cells.size(), Describe(column), length, place.width));
        }
      }
    };
    NamingTheFile([&] { ForEachChunk(begin, end, place.field, add); });
    return cells;
  }

  // That of its first list that is not null, among those of the first group.
  std::int64_t WidthOfList(int field) const {
    constexpr std::int64_t kMostValues = 1 << 16;
    std::int64_t width = 0;
    if (schema_.units == 0) return 0;
    ForEachChunk(
        0, starts_[GroupAt(0) + 1], field, [&](const arrow::Array& array) {
          for (std::int64_t row = 0; row < array.length() && width == 0; ++row)
            width = array.IsNull(row) ? 0 : std::get<2>(ListAt(array, row));
        });
    return width <= kMostValues ? width : 0;
  }

  void AddField(int number, const std::shared_ptr<arrow::Field>& field) {
    const auto& type = field->type();
    const bool is_list = arrow::is_list(type->id()) &&
                         arrow::is_numeric(type->field(0)->type()->id());
    const std::int64_t width = is_list ? WidthOfList(number) : 0;
    TableColumn column{
        .name = field->name(),
        .by_name_only = field->name().starts_with("__index_level_"),
        .unit =
            field->metadata() ? field->metadata()->Get("unit").ValueOr("") : "",
        .type = CellTypeOf(width > 0 ? *type->field(0)->type() : *type)};
    column.numeric = column.type.bytes > 0 || arrow::is_decimal(type->id());
    if (IsTime(type->id())) {
      column.arrow_type =
          Succeeded(arrow::ipc::SerializeSchema(arrow::Schema({field})))
              ->ToString();
    }
    for (std::int64_t index = 0; index < std::max<std::int64_t>(width, 1);
         ++index) {
      if (width > 0) column.name = fmt::format("{}[{}]", field->name(), index);
      schema_.columns.push_back(column);
      places_.push_back({number, width, index});
    }
  }

  using KeptGroup = std::pair<int, std::map<int, Chunks>>;

  File file_;
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<parquet::FileMetaData> facts_;
  std::vector<std::int64_t> starts_ = {0};  // Of the row groups.
  std::vector<Place> places_;
  mutable std::mutex mutex_;
  mutable std::list<KeptGroup> kept_;  // The last used comes first.
};

}  // namespace

std::unique_ptr<Table> OpenParquet(File file) {
  return std::make_unique<ParquetTable>(std::move(file));
}

}  // namespace copse::internal

#else

std::unique_ptr<copse::internal::Table> copse::internal::OpenParquet(
    File file) {
  file.Refuse(HowToBuildIn("Parquet", "Arrow") + ", or save it as CSV or HDF5");
}

#endif

// A header of text may well start with these letters. In Parquet, a field of
// Thrift follows them.
bool copse::internal::IsParquet(const File& file) {
  const std::string start = file.Read(0, 5);
  return start.size() == 5 && start.starts_with("PAR1") && start[4] == '\x15';
}
