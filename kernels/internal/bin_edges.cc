#include "copse/kernels/internal/bin_edges.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <functional>

#include "copse/base/error.h"

namespace copse::internal {

void CheckBinEdges(const std::vector<double>& edges) {
  if (edges.size() < 2 || std::ssize(edges) > kMaxBins + 1) {
    throw InputError(
        fmt::format("there must be 1 to {} bins, with an edge more, but there "
                    "are {} edges",
                    kMaxBins, edges.size()));
  }
  if (!(edges[0] >= 0)) {
    throw InputError(
        fmt::format("the bins' edges must be 0 or more, not {}", edges[0]));
  }
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i] > edges[i - 1]) continue;
    throw InputError(fmt::format("the bins' edges must rise, but {} follows {}",
                                 edges[i], edges[i - 1]));
  }
}

std::string DescribeBinEdges(const std::vector<double>& edges) {
  constexpr std::size_t kMostListed = 12;
  const std::string list = fmt::format("{}", fmt::join(edges, " "));
  if (edges.size() <= kMostListed) return "edges = " + list;
  return fmt::format("edges = {} from {} to {} with the hash {:x}",
                     edges.size(), edges.front(), edges.back(),
                     std::hash<std::string>()(list));
}

double FirstPositiveEdge(const std::vector<double>& edges) {
  return edges[edges[0] > 0 ? 0 : 1];
}

}  // namespace copse::internal
