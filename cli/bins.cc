#include "copse/cli/bins.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "copse/base/error.h"
#include "copse/io/internal/words.h"
#include "copse/kernels/internal/bin_edges.h"

namespace copse::cli {
namespace {

std::vector<double> SpacedEdges(const std::string& option,
                                const std::string& bins) {
  std::vector<std::string> parts =
      internal::SplitAt(':', internal::Lowered(bins));
  const bool has_all = parts.size() == 4;
  parts.resize(4);
  const double low = internal::ParseReal(parts[1]).value_or(NAN);
  const double high = internal::ParseReal(parts[2]).value_or(NAN);
  const std::int64_t count = internal::ParseInteger(parts[3]).value_or(0);
  const bool is_log = parts[0] == "log";
  if (!has_all || !(low < high) || low < 0 || (is_log && low == 0) ||
      std::isinf(high) || count < 1 || count > internal::kMaxBins) {
    throw InputError(fmt::format(
        "--{} takes {}:LO:HI:N with 0 {} LO < HI and N from 1 to {}, not {}",
        option, parts[0], is_log ? "<" : "<=", internal::kMaxBins,
        internal::Quoted(bins)));
  }
  // As NumPy's linspace and geomspace round them.
  const double start = is_log ? std::log10(low) : low;
  const double step =
      ((is_log ? std::log10(high) : high) - start) / static_cast<double>(count);
  std::vector<double> edges = {low};
  for (std::int64_t i = 1; i < count; ++i) {
    const double place = start + static_cast<double>(i) * step;
    edges.push_back(is_log ? std::pow(10, place) : place);
  }
  edges.push_back(high);
  return edges;
}

}  // namespace

std::vector<double> BinEdges(const Loader& loader, const std::string& option,
                             const std::string& bins) {
  const std::string kind = internal::Lowered(bins.substr(0, 4));
  std::vector<double> edges = kind == "log:" || kind == "lin:"
                                  ? SpacedEdges(option, bins)
                                  : loader.LoadEdges(option, bins);
  try {
    internal::CheckBinEdges(edges);
  } catch (const InputError& error) {
    throw InputError(bins + ": " + error.what());
  }
  return edges;
}

}  // namespace copse::cli
