#pragma once

#include <array>

#include "copse/cli/kernel_run.h"

namespace copse::cli {

// The options that give the jackknife its regions.
class RegionOptions {
 public:
  std::vector<Option> Options();

  // Throws InputError for values that are wrong, alone or together.
  void Check(const CommonOptions& common) const;

  bool is_given() const { return count || files_[0]; }

  // Collective. Reads the set's regions, if they come from a file, and then
  // builds its tree.
  KdTree Build(KernelRun& work, Input& input) const;

  // Collective. How many regions the files have named for these trees. It adds
  // a note to the input if some are empty.
  static std::int64_t CountInFiles(const std::vector<KdTree>& trees,
                                   Input& input);

  std::optional<std::int64_t> count;  // Of regions that are to be made.

 private:
  static constexpr std::array kRoles = {"input", "randoms", "query",
                                        "query-randoms"};

  std::array<std::optional<std::string>, kRoles.size()> files_;
  std::optional<std::string> column_;
};

}  // namespace copse::cli
