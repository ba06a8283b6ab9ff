#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "copse/io/internal/table.h"

namespace copse::internal {

// Rows that follow each other in one file.
struct RowRange {
  std::size_t file;
  std::int64_t first;  // In the file's units.
  std::int64_t next;
  std::int64_t rows;
};

// The files of one set of points, and which of their rows this rank has read.
class FileSet {
 public:
  // What all ranks learn of a file from the one that looked at it.
  struct Survey {
    std::int64_t bytes = 0;
    std::vector<double> landmarks{};
  };

  FileSet(std::vector<std::string> names, bool keeps_invalid)
      : names(std::move(names)), keeps_invalid_(keeps_invalid) {}

  // The last few stay open: to find a text's dialect takes as long as to read
  // megabytes, and what has been unpacked is kept. Throws InputError if the
  // file has changed since its survey.
  std::shared_ptr<Table> Open(std::size_t file);

  // Or -1, if the file has gone.
  std::int64_t BytesOf(std::size_t file) const;

  [[noreturn]] void RefuseChanged(std::size_t file) const;

  std::vector<std::string> names;
  std::vector<Survey> surveys;   // Empty until all have been made.
  std::size_t first = 0;         // The first file that has the data.
  std::vector<int> coordinates;  // Their columns, in that file.
  std::vector<RowRange> ranges;  // In order.

 private:
  bool keeps_invalid_;
  std::deque<std::pair<std::size_t, std::shared_ptr<Table>>> open_;
};

}  // namespace copse::internal
