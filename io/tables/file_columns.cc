#include "copse/io/tables/file_columns.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/io/internal/column_choice.h"
#include "copse/io/internal/las_header.h"
#include "copse/io/internal/words.h"

namespace copse::internal {

FileColumns::FileColumns(const Context& context, std::shared_ptr<FileSet> files,
                         std::vector<int> columns, const Options& options)
    : files_(std::move(files)), wanted_(std::move(columns)), options_(options) {
  std::vector<ColumnProfile> profiles;
  Together(context, [&] {
    first_ = files_->Open(files_->first)->schema();
    ColumnsIn(files_->first, first_);
    profiles = Profile(context);
  });
  profiles = AllReduce(context, profiles);
  for (std::size_t i = 0; i < wanted_.size(); ++i) {
    const TableColumn& column = first_.columns[wanted_[i]];
    const bool has_heading = !column.heading.empty();
    if (profiles[i].seen.kind == CellType::Kind::kUnknown)
      profiles[i].seen = column.type;
    // A coordinate is a number, however it is written.
    if (std::ranges::count(files_->coordinates, wanted_[i]) > 0)
      profiles[i].quirks &= ~(kCode | kWordForNone);
    described_.push_back(
        {.name = has_heading           ? column.heading
                 : column.name.empty() ? fmt::format("column_{}", wanted_[i])
                                       : column.name,
         .unit = column.unit,
         .profile = profiles[i],
         .short_name = has_heading ? column.name : "",
         .arrow_type = column.arrow_type,
         // That is how pandas heads its index.
         .is_nameless = column.name.empty() && column.by_name_only});
  }
}

std::vector<int> FileColumns::ColumnsIn(std::size_t file,
                                        const Schema& schema) const {
  const auto refuse = [&](std::string_view cause) {
    throw InputError(fmt::format("{}: {}", files_->names[file], cause));
  };
  const std::string& first_name = files_->names[files_->first];
  const auto differs = [&](std::string_view how) {
    refuse(fmt::format("{} {}: choose those that they share with --keep", how,
                       first_name));
  };
  if (options_.needs_one_grid && first_.las &&
      !(schema.las && first_.las->SharesGridWith(*schema.las))) {
    refuse(
        "its point format, scale, offset or coordinate system differs from "
        "that of " +
        first_name +
        ", so one LAS file cannot hold both: write another format");
  }
  if (options_.takes_all && schema.columns.size() > first_.columns.size())
    differs("it has more columns than");
  std::vector<int> columns;
  for (const int wanted : wanted_) {
    const TableColumn& model = first_.columns[wanted];
    const auto is_named = [&](const TableColumn& column) {
      return Lowered(column.name) == Lowered(model.name);
    };
    auto found = schema.columns.begin() +
                 std::min<std::int64_t>(wanted, std::ssize(schema.columns));
    if (!model.name.empty() &&
        (found == schema.columns.end() || found->name != model.name)) {
      found = std::ranges::find(schema.columns, model.name, &TableColumn::name);
      if (found == schema.columns.end())
        found = std::ranges::find_if(schema.columns, is_named);
    }
    const std::string label = Quoted(LabelOf(first_, wanted));
    if (found == schema.columns.end() || !is_named(*found))
      differs("it lacks the column " + label + " of");
    if (found->unit != model.unit || found->arrow_type != model.arrow_type)
      differs("its column " + label + " has another unit than in");
    if (found->type.kind == CellType::Kind::kOther) {
      refuse("its column " + label +
             " holds neither plain numbers nor text, so it cannot be copied: "
             "choose the others with --keep");
    }
    columns.push_back(static_cast<int>(found - schema.columns.begin()));
  }
  return columns;
}

const FileColumns::OpenFile& FileColumns::Open(std::size_t file) {
  if (open_.table && open_.number == file) return open_;
  const auto table = files_->Open(file);
  table->TellCoordinates(files_->coordinates);
  open_ = {file, table, ColumnsIn(file, table->schema())};
  const auto& all = files_->ranges;
  table->Expect(
      std::ranges::lower_bound(all, file, {}, &RowRange::file)->first,
      (std::ranges::upper_bound(all, file, {}, &RowRange::file) - 1)->next,
      open_.columns);
  return open_;
}

std::vector<ColumnProfile> FileColumns::Profile(const Context& context) {
  constexpr std::int64_t kCellsInPiece = 1 << 19;
  constexpr std::int64_t kBytesInPiece = 2 << 20;
  const std::int64_t most_rows =
      kCellsInPiece / (std::ssize(wanted_) + options_.other_columns + 1) + 1;
  std::vector<ColumnProfile> profiles(wanted_.size());
  std::mutex mutex;
  for (std::span<const RowRange> rest = files_->ranges; !rest.empty();) {
    const auto count =
        std::ranges::upper_bound(rest, rest[0].file, {}, &RowRange::file) -
        rest.begin();
    const OpenFile& file = Open(rest[0].file);
    std::vector<std::vector<RowRange>> pieces(count);
    context.workers().ForEach(count, [&](std::int64_t i) {
      const RowRange& whole = rest[i];
      const std::int64_t step =
          std::min((whole.next - whole.first) /
                       std::max<std::int64_t>(whole.rows, 1) * most_rows,
                   kBytesInPiece / file.table->schema().unit_bytes) +
          1;
      std::int64_t rows = 0;
      for (std::int64_t at = whole.first; at < whole.next;
           at = pieces[i].back().next) {
        const CellPassage read = file.table->ReadCells(
            at, std::min(at + step, whole.next), file.columns);
        if (read.next <= at) files_->RefuseChanged(file.number);
        pieces[i].push_back({file.number, at, read.next, read.rows});
        rows += read.rows;
        for (std::size_t place = 0; place < profiles.size(); ++place) {
          const ColumnProfile part = ColumnProfile::Of(read.columns[place]);
          const std::lock_guard lock(mutex);
          profiles[place] = profiles[place] + part;
        }
      }
      if (rows != whole.rows) files_->RefuseChanged(file.number);
    });
    for (const std::vector<RowRange>& some : pieces)
      std::ranges::copy_if(
          some, std::back_inserter(pieces_),
          [](const RowRange& piece) { return piece.rows > 0; });
    rest = rest.subspan(count);
  }
  return profiles;
}

void FileColumns::Drop(std::int64_t place) {
  wanted_.erase(wanted_.begin() + place);
  described_.erase(described_.begin() + place);
  open_ = {};
}

std::function<std::vector<Cells>()> FileColumns::ReaderOf(
    const RowRange& piece) {
  return [file = Open(piece.file), piece, files = files_] {
    CellPassage read =
        file.table->ReadCells(piece.first, piece.next, file.columns);
    if (read.rows != piece.rows) files->RefuseChanged(piece.file);
    return std::move(read.columns);
  };
}

}  // namespace copse::internal
