#include "copse/io/internal/optional_formats.h"
#include "copse/io/tables/table_format.h"

#ifdef COPSE_HAS_PARQUET

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/api.h>
#include <parquet/arrow/writer.h>

#include <bit>

#include "copse/io/internal/arrow_checks.h"
#include "copse/io/internal/field.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

std::shared_ptr<arrow::DataType> ArrowTypeOf(const OutputColumn& column) {
  using enum CellType::Kind;
  if (!column.arrow_type.empty()) {
    arrow::io::BufferReader bytes(arrow::Buffer::FromString(column.arrow_type));
    arrow::ipc::DictionaryMemo unused;
    return Succeeded(arrow::ipc::ReadSchema(&bytes, &unused))->field(0)->type();
  }
  const auto [kind, bytes] = column.type();
  if (kind == kText) return arrow::utf8();
  if (kind == kTruth) return arrow::boolean();
  if (kind == kFloat) return bytes == 4 ? arrow::float32() : arrow::float64();
  return (
      kind == kSigned
          ? arrow::SignedIntTypes()
          : arrow::UnsignedIntTypes())[std::countr_zero<std::uint64_t>(bytes)];
}

// The columns' values, row by row. A missing one is null.
std::shared_ptr<arrow::Array> ArrowArrayOf(
    const std::shared_ptr<arrow::DataType>& type,
    std::span<const Cells> columns) {
  const std::int64_t width = std::ssize(columns);
  const std::int64_t count = columns[0].size() * width;
  if (type->id() == arrow::Type::STRING) {
    arrow::StringBuilder texts;
    std::string scratch;
    for (std::int64_t row = 0; row < count; ++row) {
      const std::string_view text = columns[0].TextAt(row, scratch);
      Succeeded(text.empty() && std::isnan(columns[0].numbers[row])
                    ? texts.AppendNull()
                    : texts.Append(text));
    }
    return Succeeded(texts.Finish());
  }
  const auto bits = [&](auto test) {
    arrow::TypedBufferBuilder<bool> builder;
    Succeeded(builder.Reserve(count));
    for (std::int64_t row = 0; row < columns[0].size(); ++row) {
      for (const Cells& cells : columns)
        builder.UnsafeAppend(test(cells.numbers[row]));
    }
    return Succeeded(builder.Finish());
  };
  std::shared_ptr<arrow::Buffer> values;
  if (type->id() == arrow::Type::BOOL) {
    values = bits([](Exact number) { return number > 0; });
  } else {
    const std::int64_t bytes = type->byte_width();
    const Field field{.kind = arrow::is_floating(type->id())
                                  ? Field::Kind::kFloat
                              : arrow::is_unsigned_integer(type->id())
                                  ? Field::Kind::kUnsigned
                                  : Field::Kind::kSigned,
                      .bytes = bytes,
                      .stride = bytes * width};
    std::string stored((count + width) * bytes, 0);
    for (std::int64_t i = 0; i < width; ++i)
      field.Store(columns[i], &stored[i * bytes]);
    values = arrow::Buffer::FromString(std::move(stored));
  }
  return arrow::MakeArray(arrow::ArrayData::Make(
      type, count,
      {bits([](Exact number) { return !std::isnan(number); }), values}));
}

class ParquetSink final : public TableSink {
 public:
  ParquetSink(std::shared_ptr<arrow::Schema> schema, const std::string& path)
      : schema_(std::move(schema)),
        file_(Succeeded(arrow::io::FileOutputStream::Open(path))) {
    // The library holds one group of rows.
    constexpr std::int64_t kCellsInGroup = 1 << 22;
    writer_ = Succeeded(parquet::arrow::FileWriter::Open(
        *schema_, arrow::default_memory_pool(), file_,
        parquet::WriterProperties::Builder()
            .compression(parquet::Compression::SNAPPY)
            ->max_row_group_length(kCellsInGroup / schema_->num_fields() + 1)
            ->build(),
        parquet::ArrowWriterProperties::Builder().store_schema()->build()));
  }

  void Append(std::string encoded) override {
    arrow::io::BufferReader bytes(
        arrow::Buffer::FromString(std::move(encoded)));
    Succeeded(writer_->WriteRecordBatch(*Succeeded(arrow::ipc::ReadRecordBatch(
        schema_, nullptr, arrow::ipc::IpcReadOptions::Defaults(), &bytes))));
  }

  void Close() override {
    Succeeded(writer_->Close());
    Succeeded(file_->Close());
  }

 private:
  std::shared_ptr<arrow::Schema> schema_;
  std::shared_ptr<arrow::io::FileOutputStream> file_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
};

// Rows travel to the sink as Arrow's record batches.
class ParquetRows final : public TableFormat {
 public:
  explicit ParquetRows(const TablePlan& plan) : groups_(plan.Groups()) {
    plan.RequireDistinctNames();
    arrow::FieldVector fields;
    for (const auto& [column, first, width, is_vector] : groups_) {
      if (column.profile.has(kNotUtf8) || !IsUtf8(column.name))
        plan.Refuse(column, "whose text is not UTF-8");
      types_.push_back(ArrowTypeOf(column));
      fields.push_back(arrow::field(
          column.name,
          is_vector ? arrow::fixed_size_list(types_.back(), width)
                    : types_.back(),
          true,
          column.unit.empty()
              ? nullptr
              : arrow::key_value_metadata({"unit"}, {column.unit})));
    }
    schema_ = arrow::schema(fields);
  }

  std::string Encode(std::span<const Cells> columns) const override {
    arrow::ArrayVector arrays;
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      const ColumnGroup& group = groups_[i];
      arrays.push_back(
          ArrowArrayOf(types_[i], columns.subspan(group.first, group.width)));
      if (group.is_vector)
        arrays.back() = Succeeded(
            arrow::FixedSizeListArray::FromArrays(arrays.back(), group.width));
    }
    return Succeeded(arrow::ipc::SerializeRecordBatch(
                         *arrow::RecordBatch::Make(schema_, columns[0].size(),
                                                   arrays),
                         arrow::ipc::IpcWriteOptions::Defaults()))
        ->ToString();
  }

  bool needs_sink() const override { return true; }
  std::unique_ptr<TableSink> OpenSink(
      const std::filesystem::path& path) const override {
    return std::make_unique<ParquetSink>(schema_, path);
  }

 private:
  std::vector<ColumnGroup> groups_;
  arrow::DataTypeVector types_;  // Of each group's values.
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace

std::unique_ptr<TableFormat> ParquetFormat(const TablePlan& plan) {
  return std::make_unique<ParquetRows>(plan);
}

}  // namespace copse::internal

#else

std::unique_ptr<copse::internal::TableFormat> copse::internal::ParquetFormat(
    const TablePlan& plan) {
  throw InputError(plan.path + ": " + HowToBuildIn("Parquet", "Arrow") +
                   ", or write .csv, .fits or .h5");
}

#endif
