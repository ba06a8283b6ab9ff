#include "copse/cli/region_options.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "copse/cli/loader.h"
#include "copse/comm/collectives.h"
#include "copse/kernels/regions.h"

namespace copse::cli {
namespace {

std::string RegionsOptionOf(const std::string& role) {
  return (role == "input" ? "" : role + '-') + "regions-file";
}

}  // namespace

std::vector<Option> RegionOptions::Options() {
  std::vector<Option> options = {
      {"regions", "N", "Estimate jackknife errors from N regions", &count}};
  for (std::size_t i = 0; i < kRoles.size(); ++i) {
    options.push_back(
        Rare({RegionsOptionOf(kRoles[i]), "FILE",
              fmt::format("Your own region, from 0, for each row of --{}",
                          kRoles[i]),
              &files_[i]}));
  }
  options.push_back(
      Rare({"regions-column", "COLUMN",
            "The column to read from the files of regions", &column_}));
  return options;
}

void RegionOptions::Check(const CommonOptions& common) const {
  RequireWithin("regions", count, 2, kMaxRegions);
  if (count && files_[0])
    throw InputError("give --regions or --regions-file, not both");
  if (column_ && !files_[0])
    throw InputError("--regions-column needs --regions-file");
  const std::array sets = {&common.input, &common.randoms, &common.query,
                           &common.query_randoms};
  for (std::size_t i = 1; i < kRoles.size(); ++i) {
    if ((files_[0] && sets[i]->is_given()) == files_[i].has_value()) continue;
    throw InputError(fmt::format(
        fmt::runtime(files_[i] ? "--{} needs --regions-file and --{}"
                               : "--regions-file with --{1} needs --{0}"),
        RegionsOptionOf(kRoles[i]), kRoles[i]));
  }
}

KdTree RegionOptions::Build(KernelRun& work, Input& input) const {
  const auto& file =
      files_[std::ranges::find(kRoles, input.role) - kRoles.begin()];
  if (!file) return work.Build(input);
  const Matrix<double> read = work.inputs.LoadBeside(
      work.context, input,
      {*file, column_ ? Words{*column_} : Words(), "--regions-column"});
  const std::int64_t first =
      ShareOffsets(work.context, read.rows())[work.context.rank()];
  Eigen::VectorX<std::int64_t> regions;
  Together(work.context, [&] {
    if (read.cols() != 1) {
      throw InputError(
          fmt::format("{}: it has {} columns, so say which has the regions "
                      "with --regions-column",
                      *file, read.cols()));
    }
    for (std::int64_t row = 0; row < read.rows(); ++row) {
      const double region = read(row, 0);
      if (region >= 0 && region < kMaxRegions && region == std::floor(region))
        continue;
      throw InputError(
          fmt::format("{}: row {} has the region {}, but regions are whole "
                      "numbers from 0 to {}",
                      *file, first + row, region, kMaxRegions - 1));
    }
    regions = read.col(0).cast<std::int64_t>();
  });
  KdTree tree = work.Build(input);
  tree.SetColumn(kRegion, regions);
  return tree;
}

std::int64_t RegionOptions::CountInFiles(const std::vector<KdTree>& trees,
                                         Input& input) {
  std::vector<char> is_used(kMaxRegions);
  for (const KdTree& tree : trees) {
    for (const std::int64_t region : tree.owned_values(kRegion))
      is_used[region] = 1;
  }
  is_used = AllReduce(trees[0].context(), is_used, std::ranges::max);
  const auto used = std::ranges::count(is_used, 1);
  if (used < 2)
    throw InputError(fmt::format(
        "the jackknife needs points in 2 regions or more, not in {}", used));
  while (is_used.back() == 0) is_used.pop_back();
  if (used < std::ssize(is_used)) {
    input.set.notes.push_back(
        fmt::format("{} of the regions from 0 to {} have no points, the first "
                    "being {}. They count as regions, "
                    "and their samples are xi itself: to leave them out, "
                    "number the others with no gaps",
                    std::ssize(is_used) - used, is_used.size() - 1,
                    std::ranges::find(is_used, 0) - is_used.begin()));
  }
  return std::ssize(is_used);
}

}  // namespace copse::cli
