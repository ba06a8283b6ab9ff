#pragma once

#include <map>
#include <string>
#include <vector>

#include "copse/cli/job.h"

namespace copse::cli {

// Finds the jobs of a batch whose results would depend on the order in which
// they run: two that write in one folder, or one that reads what another writes
// or removes. It compares the files that names lead to, now or once they are
// written, and not the names.
class ClashFinder {
 public:
  void Add(int line, const Job& job);

  // Why each line is at fault.
  std::map<int, std::string> Clashes() const;

 private:
  struct Output {
    int line;
    std::string folder;
    Words files;
  };

  std::vector<Output> outputs_;
  std::vector<std::pair<int, std::string>> tables_;  // With their lines.
  std::map<std::string, std::vector<int>> readers_;  // By the name as typed.
};

}  // namespace copse::cli
