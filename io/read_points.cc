#include "copse/io/read_points.h"

#include <fmt/format.h>

#include <map>
#include <set>
#include <utility>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/internal/coordinate_notes.h"
#include "copse/io/internal/file_list.h"
#include "copse/io/internal/passage_chain.h"
#include "copse/io/internal/point_reader.h"
#include "copse/io/internal/words.h"
#include "copse/trees/internal/rank_range.h"

namespace copse {
namespace {

using internal::Buffer;
using internal::EvenShares;
using internal::kOddRowKinds;
using internal::OddRow;
using internal::Passage;

constexpr std::int64_t kBytesPerTask = 8 << 20;
constexpr std::int64_t kMaxSetBytes = std::int64_t{1} << 56;

// What all ranks learn of a file from the one that looked at it.
struct Extent {
  std::int64_t units;
  std::int64_t unit_bytes;
  std::int64_t columns;  // Chosen. 0 where the file lacks the data.
  std::int64_t file_bytes = 0;
  std::int64_t landmarks = 0;
  bool is_unpacked = false;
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
    ReadShare();
    NoteOddRows();
    Assemble();
    return std::move(set_);
  }

  const std::shared_ptr<internal::FileSet>& files() const { return files_; }

 private:
  void ListFiles() {
    Together(context_, [&] {
      if (source_.files.empty()) throw InputError("no file was named to read");
      if (context_.rank() == 0)
        set_.files = internal::ExpandGlobs(source_.files);
    });
    set_.files = GatherTexts(context_, set_.files);
    files_ =
        std::make_shared<internal::FileSet>(set_.files, purpose_.keeps_invalid);
  }

  // The ranks divide the headers among them.
  void Survey() {
    const EvenShares shares{std::ssize(set_.files), context_.size()};
    std::vector<std::string> places;
    Together(context_, [&] {
      for (auto i = shares.Start(context_.rank());
           i < shares.Start(context_.rank() + 1); ++i) {
        places.push_back(SurveyFile(i));
      }
    });
    extents_ = AllGather(context_, extents_);
    landmarks_ = AllGather(context_, landmarks_);
    for (auto next = landmarks_.begin(); const Extent& extent : extents_) {
      files_->surveys.push_back(
          {extent.file_bytes, {next, next + extent.landmarks}});
      next += extent.landmarks;
    }
    places = GatherTexts(context_, places);
    set_.columns = GatherTexts(context_, set_.columns);
    set_.notes = GatherTexts(context_, set_.notes);
    const auto has_data = [](const Extent& extent) {
      return extent.columns > 0;
    };
    files_->first = first_ =
        std::ranges::find_if(extents_, has_data) - extents_.begin();
    if (first_ == extents_.size()) {
      throw InputError(places.size() == 1
                           ? places[0]
                           : fmt::format("all {} files lack the data. {}",
                                         places.size(), places[0]));
    }
    const std::int64_t extras = std::ssize(source_.extra_columns);
    const std::int64_t axes = extents_[first_].columns - extras;
    set_.columns.resize(axes);
    files_->coordinates = AllGather(context_, files_->coordinates);
    files_->coordinates.resize(axes);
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
  std::string SurveyFile(std::size_t file) {
    const std::string& name = set_.files[file];
    std::shared_ptr<internal::Table> table;
    try {
      table = files_->Open(file);
    } catch (const internal::AbsentData& absent) {
      extents_.push_back({0, 1, 0});
      return absent.what();
    }
    const internal::Schema& schema = table->schema();
    const std::vector<int> columns =
        ChooseColumns(schema, source_, purpose_, name);
    const std::vector<double> landmarks = table->CountUnits();
    table->SetLandmarks(landmarks);
    landmarks_.insert(landmarks_.end(), landmarks.begin(), landmarks.end());
    extents_.push_back({schema.units, schema.unit_bytes, std::ssize(columns),
                        files_->BytesOf(file), std::ssize(landmarks),
                        schema.is_unpacked});
    set_.notes.insert(set_.notes.end(), schema.notes.begin(),
                      schema.notes.end());
    if (set_.columns.empty()) {
      for (const int column : columns)
        set_.columns.push_back(LabelOf(schema, column));
      const std::size_t axes = columns.size() - source_.extra_columns.size();
      files_->coordinates.assign(columns.data(), columns.data() + axes);
      if (purpose_.for_coordinates) {
        coordinate_notes_ = NotesOnCoordinates(
            schema, std::span(columns).first(axes), source_, purpose_);
      }
    }
    return schema.found_at;
  }

  void ReadShare() {
    EvenShares bytes{0, context_.size()};
    for (const Extent& extent : extents_) {
      if (extent.units > (kMaxSetBytes - bytes.total) / extent.unit_bytes)
        throw InputError(set_.files[0] +
                         ": its header claims more rows than any file holds");
      file_starts_.push_back(bytes.total);
      bytes.total += extent.units * extent.unit_bytes;
    }
    const std::int64_t begin = bytes.Start(context_.rank());
    const std::int64_t end = bytes.Start(context_.rank() + 1);
    RequireMemory(context_, static_cast<double>(LeastMemory(begin, end)),
                  "the points");

    odd_rows_.assign(extents_.size() * kOddRowKinds, 0);
    Together(context_, [&] {
      for (std::size_t i = 0; i < extents_.size(); ++i) {
        if (UnitAt(i, begin) < UnitAt(i, end))
          GuessInFile(i, UnitAt(i, begin), UnitAt(i, end));
      }
    });
    for (Passage& passage :
         ChainPassages(context_, bytes, std::move(guesses_),
                       [&](std::int64_t first) { return ReadFrom(first); })) {
      const std::size_t file = FileAt(passage.first);
      for (int kind = 0; kind < kOddRowKinds; ++kind)
        odd_rows_[file * kOddRowKinds + kind] += passage.odd_rows[kind];
      files_->ranges.push_back(
          {file, UnitAt(file, passage.first), UnitAt(file, passage.next),
           std::ssize(passage.values) / extents_[file].columns});
      blocks_.push_back(std::move(passage.values));
    }
  }

  // Bytes are counted through the rows of all files, end to end.
  std::int64_t ByteAt(std::size_t file, std::int64_t unit) const {
    return file_starts_[file] + unit * extents_[file].unit_bytes;
  }

  // The file's first unit that does not start before this byte.
  std::int64_t UnitAt(std::size_t file, std::int64_t byte) const {
    const Extent& extent = extents_[file];
    return std::clamp<std::int64_t>(
        (byte - file_starts_[file] + extent.unit_bytes - 1) / extent.unit_bytes,
        0, extent.units);
  }

  std::size_t FileAt(std::int64_t byte) const {
    return std::ranges::upper_bound(file_starts_, byte) - file_starts_.begin() -
           1;
  }

  Passage InBytes(std::size_t file, Passage passage) const {
    if (passage.next <= passage.first) files_->RefuseChanged(file);
    passage.first = ByteAt(file, passage.first);
    passage.next = ByteAt(file, passage.next);
    return passage;
  }

  // Going by the first file. The rows of a text are not known beforehand.
  std::int64_t LeastMemory(std::int64_t begin, std::int64_t end) const {
    const Extent& first = extents_[first_];
    if (first.unit_bytes == 1) return 0;
    return (end - begin) / first.unit_bytes * first.columns *
               std::int64_t{sizeof(double)} +
           (first.is_unpacked ? end - begin : 0);
  }

  void GuessInFile(std::size_t file, std::int64_t begin, std::int64_t end) {
    const std::string& name = set_.files[file];
    const auto table = files_->Open(file);
    const std::vector<int> columns =
        ChooseColumns(table->schema(), source_, purpose_, name);
    table->Expect(begin, end, columns);
    const std::int64_t length = kBytesPerTask / table->schema().unit_bytes + 1;
    const std::int64_t tasks = (end - begin + length - 1) / length;
    const auto start_of = [&](std::int64_t task) {
      return std::min(begin + task * length, end);
    };
    std::vector<std::vector<Passage>> found(tasks);
    context_.workers().ForEach(tasks, [&](std::int64_t task) {
      found[task] =
          table->GuessPassages(start_of(task), start_of(task + 1), columns);
    });
    for (std::int64_t task = 0; task < tasks; ++task) {
      task_ends_.insert(ByteAt(file, start_of(task + 1)));
      for (Passage& passage : found[task]) {
        const std::int64_t first = ByteAt(file, passage.first);
        guesses_[first] = InBytes(file, std::move(passage));
      }
    }
    for (int kind = 0; kind < kOddRowKinds; ++kind)
      odd_rows_[file * kOddRowKinds + kind] = table->odd_rows(OddRow(kind));
  }

  // From a row that no guess began with. It mostly throws for a bad row.
  Passage ReadFrom(std::int64_t first) const {
    const std::size_t file = FileAt(first);
    const std::string& name = set_.files[file];
    const auto table = files_->Open(file);
    try {
      return InBytes(
          file,
          table->ReadPassage(
              UnitAt(file, first), UnitAt(file, *task_ends_.upper_bound(first)),
              ChooseColumns(table->schema(), source_, purpose_, name)));
    } catch (const InputError& cause) {
      std::string message = cause.what();
      // A bad cell among many columns is likely in one that was never meant.
      if (source_.columns.empty() && set_.columns.size() > 3 &&
          purpose_.for_coordinates) {
        message += fmt::format(
            ". All {} columns of numbers were taken as coordinates: to take "
            "fewer, use {}",
            set_.columns.size(), purpose_.option);
      }
      if (dynamic_cast<const internal::InvalidValue*>(&cause) != nullptr &&
          !purpose_.option_for_invalid.empty())
        message +=
            ". To leave out such rows, give " + purpose_.option_for_invalid;
      throw InputError(message);
    }
  }

  void NoteOddRows() {
    odd_rows_ = AllReduce(context_, odd_rows_);
    for (std::size_t i = 0; i < odd_rows_.size(); ++i) {
      if (odd_rows_[i] == 0) continue;
      set_.notes.push_back(
          set_.files[i / kOddRowKinds] + ": " +
          NoteOnOddRows(OddRow(i % kOddRowKinds), odd_rows_[i]));
      if (i % kOddRowKinds == internal::kEmptyRow &&
          !purpose_.option_for_invalid.empty() && !purpose_.keeps_invalid)
        set_.notes.back() +=
            ". To keep their places, give " + purpose_.option_for_invalid;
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
  std::shared_ptr<internal::FileSet> files_;
  std::vector<double> landmarks_;
  std::vector<std::int64_t> file_starts_;  // These three go by bytes.
  std::set<std::int64_t> task_ends_;
  std::map<std::int64_t, Passage> guesses_;
  std::vector<Buffer<double>> blocks_;
};

}  // namespace

PointSet internal::ReadPointsFor(const Purpose& purpose, const Context& context,
                                 const Source& source,
                                 std::shared_ptr<FileSet>* files) {
  const Runtime::Call call(context.runtime());
  PointReader reader(context, source, purpose);
  PointSet set = reader.Read();
  if (files != nullptr) *files = reader.files();
  return set;
}

PointSet ReadPoints(const Context& context, const Source& source) {
  return internal::ReadPointsFor({}, context, source);
}

}  // namespace copse
