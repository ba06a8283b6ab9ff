#include "copse/io/internal/hdf5_contents.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <filesystem>
#include <map>
#include <set>

#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

bool HasAllSources(hid_t creation, const std::string& file_name) {
  std::size_t count = 0;
  H5Pget_virtual_count(creation, &count);
  for (std::size_t i = 0; i < count; ++i) {
    std::array<char, 4096> name{};
    H5Pget_virtual_filename(creation, i, name.data(), name.size());
    const auto folder = std::filesystem::path(file_name).parent_path();
    const std::filesystem::path source = name.data();
    if (!exists(folder / source) && !exists(folder / source.filename()) &&
        !exists(source)) {
      return false;
    }
  }
  return count > 0;
}

}  // namespace

bool IsHdf5Number(hid_t type) {
  return H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT;
}

Hdf5Dataset DescribeDataset(hid_t file, const std::string& path) {
  using enum Hdf5Dataset::Form;
  const Hdf5Id dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  if (!dataset.ok()) return {path};
  const Hdf5Id space(H5Dget_space(*dataset));
  const Hdf5Id type(H5Dget_type(*dataset));
  std::array<hsize_t, H5S_MAX_RANK> sizes{0, 1};
  const int rank = H5Sget_simple_extent_dims(*space, sizes.data(), nullptr);
  const bool has_records = rank == 1 && H5Tget_class(*type) == H5T_COMPOUND;
  if (rank < 1 || rank > 2 || !(has_records || IsHdf5Number(*type)) ||
      std::max(sizes[0], sizes[1]) > hsize_t{1} << 56) {
    return {path};
  }
  return {path,
          has_records ? kRecords
          : rank == 1 ? kVector
                      : kMatrix,
          static_cast<std::int64_t>(sizes[0]),
          static_cast<std::int64_t>(sizes[1])};
}

std::vector<Hdf5Dataset> ListDatasets(hid_t file, const std::string& group,
                                      bool at_any_depth) {
  std::vector<std::string> names;
  const auto note = [](hid_t /*group*/, const char* name,
                       const H5L_info_t* /*link*/, void* all) {
    static_cast<std::vector<std::string>*>(all)->emplace_back(name);
    return 0;
  };
  if (at_any_depth) {
    H5Lvisit_by_name(file, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, note,
                     &names, H5P_DEFAULT);
  } else {
    H5Literate_by_name(file, group.c_str(), H5_INDEX_NAME, H5_ITER_INC, nullptr,
                       note, &names, H5P_DEFAULT);
  }
  std::vector<Hdf5Dataset> datasets;
  for (const std::string& name : names) {
    Hdf5Dataset dataset = DescribeDataset(file, group + name);
    if (dataset.form != Hdf5Dataset::Form::kOther)
      datasets.push_back(std::move(dataset));
  }
  return datasets;
}

std::vector<std::string> FindCandidates(hid_t file) {
  std::vector<std::string> likely;
  std::map<std::string, std::set<std::string>> vectors;  // By group.
  for (const Hdf5Dataset& dataset : ListDatasets(file, "/", true)) {
    if (dataset.form == Hdf5Dataset::Form::kVector) {
      vectors[dataset.group()].insert(Lowered(dataset.name()));
    } else {
      likely.push_back(dataset.path);
    }
  }
  std::vector<std::string> others;
  for (const auto& [group, names] : vectors) {
    const bool has_axis =
        std::ranges::any_of(names, [](const std::string& name) {
          return name == "x" || name == "ra" || name == "lon" ||
                 name == "longitude";
        });
    (has_axis ? likely : others)
        .push_back(group.substr(0, std::max<std::size_t>(group.size() - 1, 1)));
  }
  return likely.empty() ? others : likely;
}

bool IsWhollyStored(hid_t dataset, const std::string& file_name) {
  const Hdf5Id creation(H5Dget_create_plist(dataset));
  const Hdf5Id space(H5Dget_space(dataset));
  const H5D_layout_t layout = H5Pget_layout(*creation);
  if (layout == H5D_VIRTUAL) return HasAllSources(*creation, file_name);
  if (layout != H5D_CHUNKED) return H5Dget_storage_size(dataset) > 0;
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  std::array<hsize_t, H5S_MAX_RANK> chunk{};
  const int rank = H5Sget_simple_extent_dims(*space, sizes.data(), nullptr);
  H5Pget_chunk(*creation, rank, chunk.data());
  double needed = 1;
  for (int axis = 0; axis < rank; ++axis) {
    needed *= std::ceil(static_cast<double>(sizes[axis]) /
                        static_cast<double>(chunk[axis]));
  }
  hsize_t stored = 0;
  H5Dget_num_chunks(dataset, *space, &stored);
  return static_cast<double>(stored) >= needed;
}

}  // namespace copse::internal
