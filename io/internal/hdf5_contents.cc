#include "copse/io/internal/hdf5_contents.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "copse/io/internal/coordinate_names.h"
#include "copse/io/internal/hdf5_links.h"

namespace copse::internal {
namespace {

std::vector<std::string> LinksIn(hid_t file, const std::string& group,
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
  return names;
}

std::vector<std::string> CandidatesIn(hid_t file, const std::string& root) {
  std::vector<std::string> likely;
  std::map<std::string, std::set<std::string>> vectors;  // By group.
  for (const Hdf5Dataset& dataset : ListDatasets(file, root, true)) {
    if (dataset.form == Hdf5Dataset::Form::kVector) {
      vectors[dataset.group()].insert(dataset.name());
    } else if (dataset.form != Hdf5Dataset::Form::kBroken &&
               dataset.form != Hdf5Dataset::Form::kLabels) {
      likely.push_back(dataset.path);
    }
  }
  std::vector<std::string> others;
  for (const auto& [group, names] : vectors) {
    const bool has_axis = std::ranges::any_of(
        names, [](const std::string& name) { return NamesAxis(name, 0); });
    (has_axis ? likely : others)
        .push_back(group.substr(0, std::max<std::size_t>(group.size() - 1, 1)));
  }
  return likely.empty() ? others : likely;
}

}  // namespace

bool IsHdf5Number(hid_t type) {
  return H5Tget_class(type) == H5T_INTEGER || H5Tget_class(type) == H5T_FLOAT;
}

Hdf5Dataset DescribeDataset(hid_t file, const std::string& path) {
  using enum Hdf5Dataset::Form;
  const Hdf5Id dataset(H5Dopen2(file, path.c_str(), H5P_DEFAULT));
  if (!dataset.ok()) return {path, BrokenLinkTo(file, path) ? kBroken : kOther};
  const Hdf5Id space(H5Dget_space(*dataset));
  const Hdf5Id type(H5Dget_type(*dataset));
  std::array<hsize_t, H5S_MAX_RANK> sizes{0, 1};
  const int rank = H5Sget_simple_extent_dims(*space, sizes.data(), nullptr);
  const bool has_records = rank == 1 && H5Tget_class(*type) == H5T_COMPOUND;
  const bool has_labels = rank == 1 && (H5Tget_class(*type) == H5T_STRING ||
                                        H5Tget_class(*type) == H5T_ENUM);
  if (rank < 1 || rank > 2 ||
      !(has_records || has_labels || IsHdf5Number(*type)) ||
      std::max(sizes[0], sizes[1]) > hsize_t{1} << 56) {
    return {path};
  }
  return {path,
          has_records  ? kRecords
          : has_labels ? kLabels
          : rank == 1  ? kVector
                       : kMatrix,
          static_cast<std::int64_t>(sizes[0]),
          static_cast<std::int64_t>(sizes[1])};
}

std::vector<Hdf5Dataset> ListDatasets(hid_t file, const std::string& group,
                                      bool at_any_depth) {
  std::vector<Hdf5Dataset> datasets;
  for (const std::string& name : LinksIn(file, group, at_any_depth)) {
    Hdf5Dataset dataset = DescribeDataset(file, group + name);
    if (dataset.form != Hdf5Dataset::Form::kOther)
      datasets.push_back(std::move(dataset));
  }
  return datasets;
}

std::vector<std::string> FindCandidates(hid_t file) {
  std::vector<std::string> found = CandidatesIn(file, "/");
  if (!found.empty()) return found;
  // That search does not follow a link to a group in another file.
  for (const std::string& name : LinksIn(file, "/", true)) {
    for (std::string& path : CandidatesIn(file, '/' + name + '/'))
      found.push_back(std::move(path));
  }
  return found;
}

}  // namespace copse::internal
