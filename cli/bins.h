#pragma once

#include <Eigen/Core>
#include <string>
#include <vector>

#include "copse/cli/loader.h"

namespace copse::cli {

// The edges that --bins gives: log:LO:HI:N, lin:LO:HI:N, or a file with an
// edge, or a bin's two, on each line. Throws InputError.
std::vector<double> BinEdges(const Loader& loader, const std::string& option,
                             const std::string& bins);

inline Eigen::VectorXd AsVector(const std::vector<double>& edges) {
  return Eigen::VectorXd::Map(edges.data(), std::ssize(edges));
}

}  // namespace copse::cli
