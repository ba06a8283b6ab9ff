#include "copse/framework/bins.h"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/base/error.h"

namespace copse {
namespace {

std::vector<double> Checked(std::vector<double> edges) {
  if (edges.size() < 2 || std::ssize(edges) > internal::kMaxHistogramBins + 1) {
    throw InputError(
        fmt::format("a histogram's axis needs from 2 to {} edges, not {}",
                    internal::kMaxHistogramBins + 1, edges.size()));
  }
  for (std::size_t i = 1; i < edges.size(); ++i) {
    if (edges[i] >= edges[i - 1]) continue;
    throw InputError(fmt::format("the bins' edges must rise, but {} follows {}",
                                 edges[i], edges[i - 1]));
  }
  return edges;
}

}  // namespace

Bins::Bins(std::vector<double> edges)
    : table_(std::make_shared<internal::BinTable>(Checked(std::move(edges)))) {}

Bins::Bins(const DistanceBins& distances, bool on_sphere)
    : table_(distances.table(on_sphere)) {}

DistanceBins::DistanceBins(std::vector<double> edges)
    : edges_(std::make_shared<std::vector<double>>(Checked(std::move(edges)))) {
  if (edges_->front() < 0) {
    throw InputError(
        fmt::format("the edges of bins of distance must be 0 or more, not {}",
                    edges_->front()));
  }
  for (const bool on_sphere : {false, true}) {
    std::vector<double> squares = *edges_;
    for (double& edge : squares)
      edge = internal::FirstSquareFrom(edge, on_sphere);
    tables_[on_sphere ? 1 : 0] =
        std::make_shared<internal::BinTable>(std::move(squares));
  }
}

}  // namespace copse
