#include "copse/io/internal/hdf5_reader.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "copse/io/internal/hdf5_cells.h"
#include "copse/io/internal/hdf5_contents.h"
#include "copse/io/internal/hdf5_links.h"
#include "copse/io/internal/hdf5_storage.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

using Form = Hdf5Dataset::Form;

constexpr std::int64_t kMostMatrixColumns = 1 << 16;
// A wider dataset in a group, such as spectra, is offered only by its own path.
constexpr std::int64_t kMostColumnsByName = 256;

std::string ListOf(std::vector<std::string> paths) {
  constexpr std::size_t kMostPathsShown = 40;
  if (paths.size() > kMostPathsShown) {
    paths.resize(kMostPathsShown);
    paths.emplace_back("...");
  }
  return paths.empty() ? "nothing that could be points"
                       : Printable(fmt::to_string(fmt::join(paths, ", ")));
}

class Hdf5Table final : public Table {
 public:
  Hdf5Table(File file, std::string path) : file_(std::move(file)) {
    const Hdf5Lock lock;
    const Hdf5Id access = UnlockedAccess();
    const hid_t opened = H5Fopen(file_.name().c_str(), H5F_ACC_RDONLY, *access);
    Check(opened >= 0);
    hdf5_ = Hdf5Id(opened);
    if (path.empty()) schema_.found_at = path = OnlyCandidate();
    while (path.size() > 1 && path.ends_with('/')) path.pop_back();
    name_ = file_.name() + ':' + path;
    const Hdf5Id object(H5Oopen(*hdf5_, path.c_str(), H5P_DEFAULT));
    if (!object.ok()) {
      RefuseIfBroken(path);
      RefuseAbsent(path);
    }
    if (H5Iget_type(*object) == H5I_GROUP) {
      AddGroup(path);
    } else {
      AddDataset(DescribeDataset(*hdf5_, path));
    }
    schema_.unit_bytes = 8 * std::max<std::int64_t>(1, std::ssize(places_));
  }

  Buffer<double> Read(std::int64_t begin, std::int64_t end,
                      std::span<const int> columns) const override {
    Buffer<double> values((end - begin) * columns.size());
    const Hdf5Lock lock;
    Buffer<double> block;
    const Place* held = nullptr;
    for (std::size_t at = 0; at < columns.size(); ++at) {
      const Place& place = places_[columns[at]];
      RequireNumeric(file_.name(), columns[at]);
      if (!place.SharesBlockWith(std::exchange(held, &place))) {
        block.resize((end - begin) * place.dataset.width);
        ReadBlock(place, begin, end, H5T_NATIVE_DOUBLE, block.data());
      }
      for (std::int64_t row = 0; row < end - begin; ++row) {
        values[row * columns.size() + at] =
            block[row * place.dataset.width + place.index];
      }
    }
    RequireFinite(name_, begin, columns, values);
    return values;
  }

  CellPassage ReadCells(std::int64_t begin, std::int64_t end,
                        std::span<const int> columns) const override {
    CellPassage passage{end, end - begin};
    const Hdf5Lock lock;
    Cells block;
    const Place* held = nullptr;
    for (const int column : columns) {
      const Place& place = places_[column];
      const std::int64_t width = place.dataset.width;
      if (!place.SharesBlockWith(std::exchange(held, &place))) {
        block = ReadHdf5Cells(
            *StoredType(OpenForRows(place.dataset, begin, end), place),
            passage.rows * width, [&](hid_t type, void* values) {
              ReadBlock(place, begin, end, type, values);
            });
      }
      Cells& cells = passage.columns.emplace_back(Cells{block.type});
      for (std::int64_t row = 0; row < passage.rows; ++row)
        cells.AddFrom(block, row * width + place.index);
    }
    return passage;
  }

 private:
  struct Place {
    bool SharesBlockWith(const Place* other) const {
      return other != nullptr && other->dataset.path == dataset.path &&
             other->member == member;
    }

    Hdf5Dataset dataset;  // For a member, with that member's width.
    std::int64_t index;
    std::string member{};
    bool is_array = false;
  };

  void Check(bool went_well) const {
    if (!went_well) file_.Refuse(WhyHdf5Failed());
  }

  void RefuseIfBroken(const std::string& path) const {
    if (const auto cause = BrokenLinkTo(*hdf5_, path)) file_.Refuse(*cause);
  }

  void RequireFilters(hid_t dataset, const std::string& path) const {
    const Hdf5Id creation(H5Dget_create_plist(dataset));
    for (int i = 0; i < H5Pget_nfilters(*creation); ++i) {
      std::array<char, 64> name{};
      const H5Z_filter_t filter =
          H5Pget_filter2(*creation, i, nullptr, nullptr, nullptr,
                         name.size() - 1, name.data(), nullptr);
      if (H5Zfilter_avail(filter) > 0) continue;
      file_.Refuse(fmt::format(
          "{} is compressed with filter {}, {}, which this HDF5 lacks: set "
          "HDF5_PLUGIN_PATH to the folder of its plugin, or save it with gzip",
          Quoted(path), filter, Quoted(name.data())));
    }
  }

  [[noreturn]] void RefuseAbsent(const std::string& path) const {
    const std::vector<std::string> candidates = FindCandidates(*hdf5_);
    throw AbsentData(fmt::format(
        "{}: it has no data at {}.{} It has: {}", file_.name(), Quoted(path),
        Suggestion(path, candidates), ListOf(candidates)));
  }

  std::string OnlyCandidate() {
    const std::vector<std::string> candidates = FindCandidates(*hdf5_);
    // The points may be behind a broken link.
    for (const Hdf5Dataset& dataset : ListDatasets(*hdf5_, "/", true)) {
      if (dataset.form != Form::kBroken) continue;
      if (candidates.empty()) RefuseIfBroken(dataset.path);
      schema_.notes.push_back(file_.name() + ": " +
                              BrokenLinkTo(*hdf5_, dataset.path).value_or(""));
    }
    if (candidates.empty()) RefuseAbsent("/");
    if (candidates.size() == 1) return candidates[0];
    file_.Refuse("say which has the points, as FILE:/PATH. It has: " +
                 ListOf(candidates));
  }

  void AddColumns(const Place& first, const std::string& name, bool numeric,
                  bool by_name_only) {
    const Hdf5Id dataset(
        H5Dopen2(*hdf5_, first.dataset.path.c_str(), H5P_DEFAULT));
    const CellType type = CellTypeOf(*StoredType(*dataset, first));
    const std::string key =
        first.member.empty() ? "unit" : first.member + ".unit";
    std::string unit = TextAttribute(*dataset, key);
    if (unit.empty()) unit = TextAttribute(*dataset, key + 's');
    for (std::int64_t index = 0; index < first.dataset.width; ++index) {
      places_.push_back(first);
      places_.back().index = index;
      schema_.columns.push_back({name.empty() || first.dataset.width == 1
                                     ? name
                                     : fmt::format("{}[{}]", name, index),
                                 numeric, by_name_only, "", unit, type});
    }
  }

  void AddNeighbours(std::vector<Hdf5Dataset> datasets, const std::string& but,
                     bool by_name_only) {
    // Labels come last, so that they change no other column's number.
    std::stable_partition(datasets.begin(), datasets.end(),
                          [](const Hdf5Dataset& dataset) {
                            return dataset.form != Form::kLabels;
                          });
    for (const Hdf5Dataset& dataset : datasets) {
      if (dataset.path == but) continue;
      if (dataset.form == Form::kRecords ||
          dataset.width > kMostColumnsByName) {
        schema_.beside.push_back("the dataset " + Quoted(dataset.name()));
        continue;
      }
      const bool is_labels = dataset.form == Form::kLabels;
      // A broken one is refused only if it is chosen.
      if (dataset.rows == schema_.units || dataset.form == Form::kBroken) {
        AddColumns({dataset, 0}, dataset.name(), !is_labels,
                   by_name_only || is_labels);
      } else if (!by_name_only) {
        schema_.odd_columns.push_back(dataset.name());
      }
    }
  }

  // Its rows are as many as most of its datasets have.
  void AddGroup(const std::string& path) {
    const auto datasets =
        ListDatasets(*hdf5_, path == "/" ? path : path + '/', false);
    if (std::ranges::count(datasets, Form::kLabels, &Hdf5Dataset::form) ==
        std::ssize(datasets))
      RefuseAbsent(path);
    std::map<std::int64_t, int> votes;
    for (const Hdf5Dataset& dataset : datasets) {
      if (dataset.form != Form::kBroken && dataset.form != Form::kLabels)
        ++votes[dataset.rows];
    }
    for (int most = 0; const auto& [rows, count] : votes) {
      if (count < most) continue;
      most = count;
      schema_.units = rows;
    }
    // With no rows, no column is read, and the group would count as empty.
    for (const Hdf5Dataset& dataset : datasets) {
      if (schema_.units == 0) RefuseIfBroken(dataset.path);
    }
    AddNeighbours(datasets, "", false);
  }

  void AddDataset(const Hdf5Dataset& dataset) {
    if (dataset.form == Form::kOther || dataset.form == Form::kLabels) {
      file_.Refuse(Quoted(dataset.path) +
                   " is no n x d array of numbers, and no table");
    }
    if (dataset.width > kMostMatrixColumns) {
      file_.Refuse(fmt::format(
          "{} has {} columns: points go one a row, so it may need transposing",
          Quoted(dataset.path), dataset.width));
    }
    schema_.units = dataset.rows;
    if (dataset.form == Form::kRecords) return AddMembers(dataset);
    AddColumns({dataset, 0}, "", true, false);
    AddNeighbours(ListDatasets(*hdf5_, dataset.group(), false), dataset.path,
                  true);
  }

  void AddMembers(const Hdf5Dataset& records) {
    const Hdf5Id dataset(H5Dopen2(*hdf5_, records.path.c_str(), H5P_DEFAULT));
    const Hdf5Id record(H5Dget_type(*dataset));
    for (int number = 0; number < H5Tget_nmembers(*record); ++number) {
      const std::unique_ptr<char, decltype(&H5free_memory)> name(
          H5Tget_member_name(*record, number), H5free_memory);
      Hdf5Id type(H5Tget_member_type(*record, number));
      Place place{records, 0, name.get()};
      hsize_t width = 0;
      if (H5Tget_class(*type) == H5T_ARRAY && H5Tget_array_ndims(*type) == 1 &&
          H5Tget_array_dims2(*type, &width) >= 0 &&
          width <= kMostColumnsByName) {
        place.dataset.width = static_cast<std::int64_t>(width);
        place.is_array = true;
        type = Hdf5Id(H5Tget_super(*type));
      }
      AddColumns(place, place.member, IsHdf5Number(*type), false);
    }
  }

  // Of one value.
  static Hdf5Id StoredType(hid_t dataset, const Place& place) {
    Hdf5Id type(H5Dget_type(dataset));
    if (!place.member.empty()) {
      type = Hdf5Id(H5Tget_member_type(
          *type, H5Tget_member_index(*type, place.member.c_str())));
    }
    return place.is_array ? Hdf5Id(H5Tget_super(*type)) : std::move(type);
  }

  // The library converts to `value`, and picks a member by its name.
  static Hdf5Id MemoryType(const Place& place, hid_t value) {
    const auto width = static_cast<hsize_t>(place.dataset.width);
    Hdf5Id values(place.is_array ? H5Tarray_create2(value, 1, &width)
                                 : H5Tcopy(value));
    if (place.member.empty()) return values;
    Hdf5Id record(H5Tcreate(H5T_COMPOUND, H5Tget_size(*values)));
    H5Tinsert(*record, place.member.c_str(), 0, *values);
    return record;
  }

  void ReadBlock(const Place& place, std::int64_t begin, std::int64_t end,
                 hid_t value, void* block) const {
    const std::string& path = place.dataset.path;
    const hid_t dataset = OpenForRows(place.dataset, begin, end);
    const std::array start{static_cast<hsize_t>(begin), hsize_t{0}};
    const std::array count{static_cast<hsize_t>(end - begin),
                           static_cast<hsize_t>(place.dataset.width)};
    const Hdf5Id from(H5Dget_space(dataset));
    const Hdf5Id to(H5Screate_simple(
        place.dataset.form == Form::kMatrix ? 2 : 1, count.data(), nullptr));
    const Hdf5Id type = MemoryType(place, value);
    Check(H5Sselect_hyperslab(*from, H5S_SELECT_SET, start.data(), nullptr,
                              count.data(), nullptr) >= 0);
    if (H5Dread(dataset, *type, *to, *from, H5P_DEFAULT, block) >= 0) return;
    const std::string cause = WhyHdf5Failed();
    RequireFilters(dataset, path);
    file_.Refuse(cause);
  }

  // It stays open, and with it the chunk that was last unpacked.
  hid_t OpenForRows(const Hdf5Dataset& dataset, std::int64_t begin,
                    std::int64_t end) const {
    try {
      if (!open_.contains(dataset.path)) {
        RefuseIfBroken(dataset.path);
        open_.try_emplace(dataset.path, OpenWithCache(dataset.path));
      }
      StoredDataset& stored = open_.at(dataset.path);
      stored.RequireRows(begin, end);
      return *stored;
    } catch (const Hdf5Gap& gap) {
      file_.Refuse(fmt::format("{} claims {} rows, but {}",
                               Quoted(dataset.path), dataset.rows, gap.cause));
    }
  }

  Hdf5Id OpenWithCache(const std::string& path) const {
    const Hdf5Id access(H5Pcreate(H5P_DATASET_ACCESS));
    H5Pset_chunk_cache(*access, H5D_CHUNK_CACHE_NSLOTS_DEFAULT, 64 << 20, 1);
    return Hdf5Id(H5Dopen2(*hdf5_, path.c_str(), *access));
  }

  File file_;
  std::string name_;
  Hdf5Id hdf5_;
  std::vector<Place> places_;
  mutable std::map<std::string, StoredDataset> open_;  // Under the lock.
};

}  // namespace

// A user block of 512 bytes, or twice that and so on, may come first.
bool IsHdf5(const File& file) {
  for (std::int64_t at = 0; at < file.size() && at <= 1 << 20;
       at = std::max<std::int64_t>(512, 2 * at)) {
    if (file.Read(at, 8) == "\x89HDF\r\n\x1a\n") return true;
  }
  return false;
}

std::unique_ptr<Table> OpenHdf5(File file, const std::string& path) {
  return std::make_unique<Hdf5Table>(std::move(file), path);
}

}  // namespace copse::internal
