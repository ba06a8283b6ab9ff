#include "copse/io/internal/file_set.h"

#include <filesystem>

#include "copse/io/internal/file_list.h"
#include "copse/io/internal/open_table.h"

namespace copse::internal {

std::shared_ptr<Table> FileSet::Open(std::size_t file) {
  constexpr std::size_t kKeptOpen = 4;
  for (const auto& [number, table] : open_) {
    if (number == file) return table;
  }
  if (open_.size() == kKeptOpen) open_.pop_front();
  std::shared_ptr<Table> table = OpenTable(names[file]);
  if (keeps_invalid_) table->KeepInvalid();
  if (!surveys.empty()) {
    // The ranks' shares were cut to fit the file as it was surveyed.
    if (BytesOf(file) != surveys[file].bytes) RefuseChanged(file);
    table->SetLandmarks(surveys[file].landmarks);
  }
  return open_.emplace_back(file, std::move(table)).second;
}

std::int64_t FileSet::BytesOf(std::size_t file) const {
  std::error_code ignored;
  return static_cast<std::int64_t>(
      std::filesystem::file_size(SplitName(names[file]).file, ignored));
}

void FileSet::RefuseChanged(std::size_t file) const {
  throw InputError(names[file] +
                   ": its size is not the same each time that a rank opens it. "
                   "It may be being written, or differ between the hosts");
}

}  // namespace copse::internal
