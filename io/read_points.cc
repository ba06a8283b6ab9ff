#include "copse/io/read_points.h"

#include <fmt/format.h>

#include <atomic>
#include <exception>
#include <utility>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/internal/coordinate_notes.h"
#include "copse/io/internal/file_list.h"
#include "copse/io/internal/open_table.h"
#include "copse/io/internal/point_reader.h"
#include "copse/io/internal/words.h"
#include "copse/trees/internal/rank_range.h"

namespace copse {
namespace {

using internal::Buffer;
using internal::EvenShares;
using internal::kOddRowKinds;
using internal::OddRow;

constexpr std::int64_t kBytesPerTask = 8 << 20;
constexpr std::int64_t kMaxSetBytes = std::int64_t{1} << 56;

// What all ranks learn of a file from the one that looked at it.
struct Extent {
  std::int64_t units;
  std::int64_t unit_bytes;
  std::int64_t columns;  // Chosen. 0 where the file lacks the data.
};

std::vector<std::string> GatherTexts(const Context& context,
                                     const std::vector<std::string>& texts) {
  std::vector<char> joined;
  for (const std::string& text : texts) {
    joined.insert(joined.end(), text.c_str(), text.c_str() + text.size() + 1);
  }
  joined = AllGather(context, joined);
  std::vector<std::string> all;
  for (std::size_t at = 0; at < joined.size(); at += all.back().size() + 1) {
    all.emplace_back(&joined[at]);
  }
  return all;
}

class PointReader {
 public:
  PointReader(const Context& context, const Source& source,
              const internal::Purpose& purpose)
      : context_(context), source_(source), purpose_(purpose) {}

  PointSet Read() {
    ListFiles();
    Survey();
    if (!ReadShare(/*scan_first=*/false)) ReadShare(/*scan_first=*/true);
    NoteOddRows();
    Assemble();
    return std::move(set_);
  }

 private:
  void ListFiles() {
    Together(context_, [&] {
      if (source_.files.empty()) throw InputError("no file was named to read");
      if (context_.rank() == 0)
        set_.files = internal::ExpandGlobs(source_.files);
    });
    set_.files = GatherTexts(context_, set_.files);
  }

  // The ranks divide the headers among them.
  void Survey() {
    const EvenShares shares{std::ssize(set_.files), context_.size()};
    std::vector<std::string> places;
    Together(context_, [&] {
      for (auto i = shares.Start(context_.rank());
           i < shares.Start(context_.rank() + 1); ++i) {
        places.push_back(SurveyFile(set_.files[i]));
      }
    });
    extents_ = AllGather(context_, extents_);
    places = GatherTexts(context_, places);
    set_.columns = GatherTexts(context_, set_.columns);
    set_.notes = GatherTexts(context_, set_.notes);
    const auto has_data = [](const Extent& extent) {
      return extent.columns > 0;
    };
    first_ = std::ranges::find_if(extents_, has_data) - extents_.begin();
    if (first_ == extents_.size()) {
      throw InputError(places.size() == 1
                           ? places[0]
                           : fmt::format("all {} files lack the data. {}",
                                         places.size(), places[0]));
    }
    const std::int64_t extras = std::ssize(source_.extra_columns);
    const std::int64_t axes = extents_[first_].columns - extras;
    set_.columns.resize(axes);
    // The first file speaks for all, which are alike.
    if (std::cmp_less(first_, shares.Start(context_.rank())))
      coordinate_notes_.clear();
    for (const std::string& note : GatherTexts(context_, coordinate_notes_))
      set_.notes.insert(set_.notes.begin(), set_.files[first_] + ": " + note);
    std::string found;
    for (std::size_t i = 0; i < extents_.size(); ++i) {
      if (!has_data(extents_[i])) {
        set_.notes.push_back(
            set_.files[i] + ": this piece lacks the data, and counts as empty");
      } else if (extents_[i].columns - extras != axes) {
        throw InputError(fmt::format(
            "{}: it has {} coordinates, but {} has {}", set_.files[i],
            extents_[i].columns - extras, set_.files[first_], axes));
      } else if (!places[i].empty() && found.empty()) {
        found = places[i];
        set_.notes.push_back(
            fmt::format("{}: {} was taken", set_.files[i], found));
      } else if (!places[i].empty() && places[i] != found) {
        throw InputError(
            fmt::format("{}: it has {}, where an earlier piece has {}: name "
                        "one, as FILE:/PATH",
                        set_.files[i], places[i], found));
      }
    }
  }

  // Returns where the data was found unasked, or why it is absent.
  std::string SurveyFile(const std::string& name) {
    std::unique_ptr<internal::Table> table;
    try {
      table = internal::OpenTable(name);
    } catch (const internal::AbsentData& absent) {
      extents_.push_back({0, 1, 0});
      return absent.what();
    }
    const internal::Schema& schema = table->schema();
    const std::vector<int> columns =
        ChooseColumns(schema, source_, purpose_, name);
    table->CountUnits();
    extents_.push_back({schema.units, schema.unit_bytes, std::ssize(columns)});
    set_.notes.insert(set_.notes.end(), schema.notes.begin(),
                      schema.notes.end());
    if (set_.columns.empty()) {
      for (const int column : columns)
        set_.columns.push_back(LabelOf(schema, column));
      const std::size_t axes = columns.size() - source_.extra_columns.size();
      if (purpose_.for_coordinates) {
        coordinate_notes_ = NotesOnCoordinates(
            schema, std::span(columns).first(axes), source_, purpose_);
      }
    }
    std::string found_at = schema.found_at;
    last_surveyed_ = {name, std::move(table)};
    return found_at;
  }

  // Returns false if some rank may have begun in the middle of a row.
  bool ReadShare(bool scan_first) {
    EvenShares bytes{0, context_.size()};
    for (const Extent& extent : extents_) {
      if (extent.units > (kMaxSetBytes - bytes.total) / extent.unit_bytes)
        throw InputError(set_.files[0] +
                         ": its header claims more rows than any file holds");
      bytes.total += extent.units * extent.unit_bytes;
    }
    std::int64_t begin = bytes.Start(context_.rank());
    std::int64_t end = bytes.Start(context_.rank() + 1);
    RequireMemory(context_, static_cast<double>(LeastMemory(begin, end)),
                  "the points");

    blocks_.clear();
    odd_rows_.assign(extents_.size() * kOddRowKinds, 0);
    int must_scan = 0;
    std::exception_ptr error;
    try {
      for (std::size_t i = 0; i < extents_.size(); ++i) {
        const std::int64_t units = extents_[i].units;
        const std::int64_t unit_bytes = extents_[i].unit_bytes;
        const auto unit_at = [&](std::int64_t byte) {
          return std::clamp<std::int64_t>((byte + unit_bytes - 1) / unit_bytes,
                                          0, units);
        };
        if (unit_at(begin) < unit_at(end)) {
          ReadFile(i, unit_at(begin), unit_at(end), scan_first);
        }
        begin -= units * unit_bytes;
        end -= units * unit_bytes;
      }
    } catch (const internal::RowSpansLines&) {
      must_scan = 1;
    } catch (...) {
      error = std::current_exception();
    }
    if (AllReduce(context_, must_scan) > 0) return false;
    Together(context_, [&] {
      if (error) RethrowWithAdvice(error);
    });
    return true;
  }

  // A bad cell among many columns is likely in one that was never meant.
  void RethrowWithAdvice(const std::exception_ptr& error) const {
    try {
      std::rethrow_exception(error);
    } catch (const InputError& cause) {
      if (!source_.columns.empty() || set_.columns.size() <= 3 ||
          !purpose_.for_coordinates) {
        throw;
      }
      throw InputError(
          fmt::format("{}. All {} columns of numbers were taken as "
                      "coordinates: to take fewer, use {}",
                      cause.what(), set_.columns.size(), purpose_.option));
    }
  }

  // Going by the first file. The rows of a text are not known beforehand.
  std::int64_t LeastMemory(std::int64_t begin, std::int64_t end) const {
    const Extent& first = extents_[first_];
    if (first.unit_bytes == 1) return 0;
    return (end - begin) / first.unit_bytes * first.columns *
           std::int64_t{sizeof(double)};
  }

  void ReadFile(std::size_t file, std::int64_t begin, std::int64_t end,
                bool scan_first) {
    const std::string& name = set_.files[file];
    auto surveyed = std::exchange(last_surveyed_, {});
    const auto table = surveyed.first == name ? std::move(surveyed.second)
                                              : internal::OpenTable(name);
    const std::vector<int> columns =
        ChooseColumns(table->schema(), source_, purpose_, name);
    if (scan_first) table->FindRowStarts();
    const std::int64_t length = kBytesPerTask / table->schema().unit_bytes + 1;
    const std::int64_t tasks = (end - begin + length - 1) / length;
    const std::size_t first = blocks_.size();
    blocks_.resize(first + tasks);
    // The earliest failure is the one to report, however the threads race.
    std::vector<std::exception_ptr> errors(tasks);
    std::atomic<std::int64_t> failed = tasks;
    context_.workers().ForEach(tasks, [&](std::int64_t task) {
      if (task > failed) return;
      const std::int64_t from = begin + task * length;
      try {
        blocks_[first + task] =
            table->Read(from, std::min(from + length, end), columns);
      } catch (...) {
        errors[task] = std::current_exception();
        failed = task;
      }
    });
    for (const std::exception_ptr& error : errors) {
      if (error) std::rethrow_exception(error);
    }
    for (int kind = 0; kind < kOddRowKinds; ++kind)
      odd_rows_[file * kOddRowKinds + kind] = table->odd_rows(OddRow(kind));
  }

  void NoteOddRows() {
    odd_rows_ = AllReduce(context_, odd_rows_);
    for (std::size_t i = 0; i < odd_rows_.size(); ++i) {
      if (odd_rows_[i] == 0) continue;
      set_.notes.push_back(
          set_.files[i / kOddRowKinds] + ": " +
          NoteOnOddRows(OddRow(i % kOddRowKinds), odd_rows_[i]));
    }
  }

  // Each block is freed as it is copied, so the points are held only once.
  void Assemble() {
    const std::int64_t width = extents_[first_].columns;
    const std::int64_t extras = std::ssize(source_.extra_columns);
    std::vector<std::int64_t> starts = {0};
    for (const auto& block : blocks_)
      starts.push_back(starts.back() + std::ssize(block) / width);
    Together(context_, [&] {
      set_.points.resize(starts.back(), width - extras);
      set_.extras.resize(starts.back(), extras);
      internal::AdviseHugePages(set_.points.data(),
                                set_.points.size() * sizeof(double));
      context_.workers().ForEach(std::ssize(blocks_), [&](std::int64_t i) {
        const Buffer<double> block = std::move(blocks_[i]);
        if (extras == 0) {
          std::ranges::copy(block, set_.points.data() + starts[i] * width);
          return;
        }
        const Eigen::Map<const Matrix<double>> rows(
            block.data(), starts[i + 1] - starts[i], width);
        set_.points.middleRows(starts[i], rows.rows()) =
            rows.leftCols(width - extras);
        set_.extras.middleRows(starts[i], rows.rows()) = rows.rightCols(extras);
      });
    });
  }

  const Context& context_;
  const Source& source_;
  const internal::Purpose& purpose_;
  PointSet set_;
  std::vector<std::string> coordinate_notes_;  // Of this rank's first file.
  std::vector<std::int64_t> odd_rows_;         // For each file, of each kind.
  std::vector<Extent> extents_;
  std::size_t first_ = 0;  // The first file that has the data.
  // Kept open: to find a text's dialect takes as long as to read megabytes.
  std::pair<std::string, std::unique_ptr<internal::Table>> last_surveyed_;
  std::vector<Buffer<double>> blocks_;
};

}  // namespace

PointSet internal::ReadPointsFor(const Purpose& purpose, const Context& context,
                                 const Source& source) {
  const Runtime::Call call(context.runtime());
  return PointReader(context, source, purpose).Read();
}

PointSet ReadPoints(const Context& context, const Source& source) {
  return internal::ReadPointsFor({}, context, source);
}

}  // namespace copse
