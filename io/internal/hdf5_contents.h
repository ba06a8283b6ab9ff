#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "copse/io/internal/hdf5_handle.h"

// What an HDF5 file holds that could be points. The caller has the lock.
namespace copse::internal {

struct Hdf5Dataset {
  // What is broken is named by a link, but cannot be opened.
  // Labels are a vector of text, truth values or an enumeration.
  enum class Form { kVector, kMatrix, kRecords, kLabels, kBroken, kOther };

  std::string path;  // From the root.
  Form form = Form::kOther;
  std::int64_t rows = 0;
  std::int64_t width = 1;

  std::string group() const { return path.substr(0, path.rfind('/') + 1); }
  std::string name() const { return path.substr(path.rfind('/') + 1); }
};

bool IsHdf5Number(hid_t type);

// Its form is kOther if it is no dataset.
Hdf5Dataset DescribeDataset(hid_t file, const std::string& path);

// Those directly in a group, whose path ends in a slash, or at any depth.
std::vector<Hdf5Dataset> ListDatasets(hid_t file, const std::string& group,
                                      bool at_any_depth);

// The paths of matrices, records, and groups with vectors x and y or the like.
// If there is none of those, of the other vectors or their groups.
std::vector<std::string> FindCandidates(hid_t file);

}  // namespace copse::internal
