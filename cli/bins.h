#pragma once

#include <string>
#include <vector>

namespace copse::cli {

// The edges that --bins gives: log:LO:HI:N, lin:LO:HI:N, or a file with an
// edge, or a bin's two, on each line. Throws InputError.
std::vector<double> BinEdges(const std::string& bins);

}  // namespace copse::cli
