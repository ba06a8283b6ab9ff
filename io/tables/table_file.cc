#include "copse/io/tables/table_file.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/threads.h"
#include "copse/io/internal/shared_file.h"
#include "copse/io/internal/words.h"
#include "copse/io/tables/column_selection.h"

namespace copse::internal {
namespace {

struct KnownFormat {
  std::string_view name;
  std::string_view endings;
  std::unique_ptr<TableFormat> (*make)(const TablePlan&);
};

const KnownFormat& FormatOf(const std::string& path) {
  static constexpr auto kFormats = std::to_array<KnownFormat>({
      {"CSV", ".csv", CsvFormat},
      {"TSV", ".tsv", CsvFormat},
      {"FITS", ".fits .fit", FitsFormat},
      {"HDF5", ".h5 .hdf5", Hdf5Format},
      {"Parquet", ".parquet", ParquetFormat},
      {"PLY", ".ply", PlyFormat},
      {"LAS", ".las", LasFormat},
  });
  const std::string ending =
      Lowered(std::filesystem::path(path).extension().string());
  for (const KnownFormat& format : kFormats) {
    if (IsAmong(ending, format.endings)) return format;
  }
  throw InputError(path +
                   ": a table's name ends in .csv, .tsv, .fits, .h5, .parquet, "
                   ".ply or .las");
}

Cells CellsOf(const Array& array, std::int64_t column, std::int64_t first,
              std::int64_t rows) {
  Cells cells{array.is_integer ? kInt64Cells : kDoubleCells,
              std::vector<Exact>(rows)};
  const auto copy = [&](const auto& values) {
    for (std::int64_t row = 0; row < rows; ++row)
      cells.numbers[row] = values(first + row, column);
  };
  array.is_integer ? copy(array.As<std::int64_t>()) : copy(array.As<double>());
  return cells;
}

}  // namespace

void TableFile::CheckName(const std::string& path, bool has_points) {
  const KnownFormat& format = FormatOf(path);
  if (IsOfPlaces(format.name) && !has_points) {
    throw InputError(
        fmt::format("{}: {} is for the points of a file or a sample, and this "
                    "table's rows are not: write "
                    "another format, such as .csv",
                    path, format.name));
  }
  if (format.name == "Parquet") format.make({path, "Parquet"});
}

TableFile::TableFile(const Context& context, const std::string& path)
    : context_(context),
      plan_{path, std::string(FormatOf(path).name)},
      file_(context, path) {}

bool TableFile::needs_places() const { return IsOfPlaces(plan_.format); }

void TableFile::SetRows(std::int64_t rows) {
  rows_ = rows;
  plan_.rows = AllReduce(context_, rows);
}

void TableFile::TakeColumns(const std::shared_ptr<FileSet>& files,
                            const std::vector<std::string>& keep,
                            const std::vector<std::string>& axis_names,
                            std::int64_t more_columns) {
  Schema schema;
  ColumnSelection taken;
  Together(context_, [&] {
    schema = files->Open(files->first)->schema();
    taken = SelectColumns(*files, schema, keep, axis_names, plan_.format);
  });
  own_.emplace(
      context_, files, taken.columns,
      FileColumns::Options{keep.empty(), plan_.format == "LAS", more_columns});
  plan_.columns = own_->columns();
  plan_.las = schema.las;
  for (const auto& [place, name] : taken.names) {
    OutputColumn& column = plan_.columns[place];
    column.is_nameless = false;
    column.name = name;
    column.short_name.clear();
  }
  // A separator at the end of each line makes a column with nothing in it.
  for (auto last = std::ssize(schema.columns) - 1; keep.empty() && last > 0;
       --last) {
    const ColumnProfile& profile = plan_.columns[last].profile;
    if (!schema.columns[last].name.empty() || taken.names.contains(last) ||
        !profile.has(kSpelling) || profile.all_text > 0)
      break;
    own_->Drop(last);
    plan_.columns.erase(plan_.columns.begin() + last);
  }
  std::int64_t rows = 0;
  for (const RowRange& piece : own_->pieces()) rows += piece.rows;
  SetRows(rows);
  AddFlatAxes();
  for (const OutputColumn& column : plan_.columns) {
    if (!column.profile.has(kDoubtfulPoint)) continue;
    notes_.push_back(Quoted(column.name) +
                     " was copied as text: the input has decimal commas, so "
                     "its points may group thousands");
  }
  if (keep.empty() && !schema.beside.empty()) {
    schema.beside.resize(std::min<std::size_t>(schema.beside.size(), 5));
    notes_.push_back(
        fmt::format("it lacks what is no column of the input, such as {}",
                    fmt::join(schema.beside, ", ")));
  }
}

void TableFile::TakePoints(const Array& points) {
  Add(points);
  for (std::int64_t axis = 0; axis < points.columns; ++axis) {
    OutputColumn& column = plan_.columns[axis];
    column.name = needs_places() && axis < 3 ? std::string{"xyz"[axis]}
                                             : points.HeaderOf(axis);
    column.is_result = false;
  }
  AddFlatAxes();
}

// Points of fewer than three dimensions lie at 0 on the other axes.
void TableFile::AddFlatAxes() {
  for (const std::string name : {"y", "z"}) {
    const bool is_there =
        std::ranges::any_of(plan_.columns, [&](const OutputColumn& column) {
          return (plan_.format == "LAS" ? Lowered(column.name) : column.name) ==
                 name;
        });
    if (is_there || !needs_places()) continue;
    AddHeld({{name}}, {[](auto /*first*/, auto rows) {
              return Cells{kDoubleCells, std::vector<Exact>(rows)};
            }});
  }
}

void TableFile::Check(const std::vector<OutputColumn>& others,
                      std::int64_t results) const {
  Together(context_, [&] {
    TablePlan whole = plan_;
    std::set<std::string> names;
    for (const OutputColumn& column : whole.columns) names.insert(column.name);
    for (OutputColumn column : others) {
      while (names.contains(column.name)) column.name = "new_" + column.name;
      whole.columns.push_back(column);
    }
    for (std::int64_t i = 0; i < results; ++i)
      whole.columns.push_back({fmt::format("result:{}", i)});
    FormatOf(plan_.path).make(whole);
  });
}

void TableFile::Add(const Array& result) {
  if (plan_.columns.empty()) SetRows(result.rows);
  Array unheaded = result;
  unheaded.headers.clear();
  std::vector<OutputColumn> columns;
  std::vector<Held> held;
  for (std::int64_t i = 0; i < result.columns; ++i) {
    columns.push_back(
        {.name = unheaded.HeaderOf(i), .unit = result.unit, .is_result = true});
    held.emplace_back([=](auto first, auto rows) {
      return CellsOf(unheaded, i, first, rows);
    });
  }
  AddHeld(std::move(columns), std::move(held));
}

void TableFile::Add(std::vector<OutputColumn> columns,
                    std::vector<Cells> cells) {
  std::vector<Held> held;
  held.reserve(cells.size());
  for (Cells& column : cells) {
    held.emplace_back([all = std::make_shared<Cells>(std::move(column))](
                          auto first, auto rows) {
      Cells some{all->type};
      for (std::int64_t row = first; row < first + rows; ++row)
        some.AddFrom(*all, row);
      return some;
    });
  }
  AddHeld(std::move(columns), std::move(held));
}

void TableFile::AddHeld(std::vector<OutputColumn> columns,
                        std::vector<Held> held) {
  std::vector<ColumnProfile> profiles;
  Together(context_, [&] {
    for (const Held& column : held) {
      const auto parts =
          MapRanges(context_, rows_, 1 << 14, [&](auto begin, auto end) {
            return ColumnProfile::Of(column(begin, end - begin));
          });
      profiles.push_back(std::accumulate(parts.begin(), parts.end(),
                                         ColumnProfile::Of(column(0, 0))));
    }
  });
  profiles = AllReduce(context_, profiles);
  std::set<std::string> names;
  for (const OutputColumn& column : plan_.columns) names.insert(column.name);
  std::string prefix;
  while (std::ranges::any_of(columns, [&](const auto& column) {
    return names.contains(prefix + column.name);
  }))
    prefix += "new_";
  if (!prefix.empty()) {
    notes_.push_back(
        fmt::format("the name {} is taken, so the new column is {}",
                    Quoted(columns[0].name), Quoted(prefix + columns[0].name)));
  }
  for (std::size_t i = 0; i < columns.size(); ++i) {
    columns[i].name.insert(0, prefix);
    columns[i].profile = profiles[i];
    plan_.columns.push_back(std::move(columns[i]));
    held_.push_back(std::move(held[i]));
  }
}

std::vector<RowRange> TableFile::Pieces() const {
  if (own_) return own_->pieces();
  const std::int64_t step = (1 << 19) / std::ssize(held_) + 1;
  std::vector<RowRange> pieces;
  for (std::int64_t row = 0; row < rows_; row += step)
    pieces.push_back({0, 0, 0, std::min(step, rows_ - row)});
  return pieces;
}

void TableFile::Encode(const TableFormat& format,
                       std::span<const RowRange> pieces, std::int64_t& row,
                       const Take& take) {
  const std::size_t at_once = std::size_t{2} * context_.threads();
  for (std::size_t done = 0; done < pieces.size(); done += at_once) {
    const auto some =
        pieces.subspan(done, std::min(at_once, pieces.size() - done));
    std::vector<std::int64_t> firsts;
    std::vector<std::function<std::vector<Cells>()>> readers;
    for (const RowRange& piece : some) {
      firsts.push_back(std::exchange(row, row + piece.rows));
      if (own_) readers.push_back(own_->ReaderOf(piece));
    }
    std::vector<std::string> encoded(some.size());
    context_.workers().ForEach(std::ssize(some), [&](std::int64_t i) {
      std::vector<Cells> columns = own_ ? readers[i]() : std::vector<Cells>();
      for (const Held& held : held_)
        columns.push_back(held(firsts[i], some[i].rows));
      encoded[i] = format.Encode(columns);
    });
    for (std::string& bytes : encoded) take(std::move(bytes));
  }
}

void TableFile::WriteInPlace(const TableFormat& format) {
  constexpr std::int64_t kLeastWrite = 8 << 20;
  const std::vector<RowRange> pieces = Pieces();
  const std::string trailer =
      context_.rank() + 1 == context_.size() ? format.Trailer() : "";
  std::int64_t bytes = rows_ * format.row_bytes() + std::ssize(trailer);
  // Encoding text twice costs less than holding it all.
  const bool is_measured = format.row_bytes() == 0 && context_.size() > 1;
  Together(context_, [&] {
    std::int64_t row = 0;
    if (is_measured)
      Encode(format, pieces, row,
             [&](const std::string& text) { bytes += std::ssize(text); });
  });
  WriteShared(context_, staged(), format.Header(), bytes,
              [&](const File& file, std::int64_t offset) {
                const std::int64_t end = offset + bytes;
                std::string held;
                std::int64_t row = 0;
                Encode(format, pieces, row, [&](const std::string& encoded) {
                  if (std::ssize(held += encoded) < kLeastWrite) return;
                  file.Write(std::exchange(offset, offset + std::ssize(held)),
                             held);
                  held.clear();
                });
                file.Write(offset, held += trailer);
                if (is_measured && offset + std::ssize(held) != end)
                  throw InputError("the input changed while " + plan_.path +
                                   " was being written");
              });
}

// The ranks take turns to send rank 0 a piece.
void TableFile::WriteThroughSink(const TableFormat& format) {
  std::unique_ptr<TableSink> sink;
  const auto on_first_rank = [&](auto step) {
    Together(context_, [&] {
      try {
        if (context_.rank() == 0) step();
      } catch (const std::runtime_error& error) {
        throw Error(
            fmt::format("cannot write {}: {}", plan_.path, error.what()));
      }
    });
  };
  on_first_rank([&] { sink = format.OpenSink(staged()); });
  const std::vector<RowRange> pieces = Pieces();
  const auto offsets = ShareOffsets(context_, std::ssize(pieces));
  std::int64_t row = 0;
  for (std::int64_t turn = 0; turn < offsets.back(); ++turn) {
    const std::int64_t place = turn - offsets[context_.rank()];
    std::vector<char> bytes;
    Together(context_, [&] {
      if (place < 0 || place >= std::ssize(pieces)) return;
      Encode(format, {&pieces[place], 1}, row, [&](const std::string& encoded) {
        bytes.assign(encoded.begin(), encoded.end());
      });
    });
    bytes = Gather(context_, bytes);
    on_first_rank([&] { sink->Append({bytes.begin(), bytes.end()}); });
  }
  on_first_rank([&] {
    sink->Close();
    File(staged(), File::Mode::kUpdate).Sync();
  });
}

std::vector<std::string> TableFile::Write() {
  std::unique_ptr<TableFormat> format;
  Together(context_, [&] { format = FormatOf(plan_.path).make(plan_); });
  format->needs_sink() ? WriteThroughSink(*format) : WriteInPlace(*format);
  std::vector<std::string> notes = notes_;
  notes.insert(notes.end(), format->notes.begin(), format->notes.end());
  for (std::string& note : notes) note.insert(0, plan_.path + ": ");
  return notes;
}

}  // namespace copse::internal
