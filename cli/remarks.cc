#include "copse/cli/remarks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <unordered_map>

#include "copse/kernels/internal/on_threads.h"

namespace copse::cli {
namespace {

constexpr std::size_t kSizesShown = 10;

void KeepLargest(std::vector<std::int64_t>& sizes) {
  const auto end =
      sizes.begin() + std::min<std::int64_t>(kSizesShown, std::ssize(sizes));
  std::ranges::partial_sort(sizes, end, std::greater());
  sizes.erase(end, sizes.end());
}

// This rank's share of the clusters' sizes.
Eigen::VectorX<std::int64_t> SizesOf(const Context& context,
                                     const internal::Array& labels,
                                     std::int64_t clusters) {
  const std::int64_t share = clusters / context.size() + 1;
  std::map<int, std::vector<std::array<std::int64_t, 2>>> counts;
  Together(context, [&] {
    std::unordered_map<std::int64_t, std::int64_t> own;
    for (const std::int64_t label : labels.As<std::int64_t>().col(0))
      ++own[label];
    own.erase(-1);
    for (const auto& [label, count] : own)
      counts[static_cast<int>(label / share)].push_back({label, count});
  });
  const std::int64_t first = share * context.rank();
  Eigen::VectorX<std::int64_t> sizes = Eigen::VectorX<std::int64_t>::Zero(
      std::clamp<std::int64_t>(clusters - first, 0, share));
  for (const auto& [rank, some] : Exchange(context, counts)) {
    for (const auto& [label, count] : some) sizes[label - first] += count;
  }
  return sizes;
}

}  // namespace

void RemarkOnClusters(KernelRun& work, const std::string& advice) {
  const Context& context = work.context;
  const internal::Array& labels = work.result("labels");
  const std::int64_t clusters =
      internal::HighestOf(context, labels.As<std::int64_t>()) + 1;
  const bool has_sizes =
      std::ranges::count(work.results, "sizes", &internal::Array::name) > 0;
  const internal::Array sizes =
      has_sizes ? work.result("sizes")
                : internal::Array("sizes", SizesOf(context, labels, clusters));
  const std::int64_t first = ShareOffsets(context, sizes.rows)[context.rank()];
  work.by_cluster = {
      {"labels", internal::VectorOf(context, sizes.rows,
                                    [=](auto i) { return first + i; })},
      sizes};

  const auto own = sizes.As<std::int64_t>().col(0);
  std::vector<std::int64_t> largest(own.begin(), own.end());
  KeepLargest(largest);
  KeepLargest(largest = AllGather(context, largest));
  work.remarks.push_back(
      fmt::format("Clusters: {}. Points in none: {}.", clusters,
                  work.inputs.input.size - AllReduce(context, own.sum())));
  if (clusters > 0) {
    work.remarks.push_back(
        fmt::format("Sizes, from the largest: {}{}.", fmt::join(largest, ", "),
                    clusters > std::ssize(largest) ? " and so on" : ""));
  } else if (work.inputs.input.size > 0) {
    work.remarks.push_back("Every point is noise. " + advice);
  }
  if (work.inputs.query)
    work.remarks.push_back(CountOfRows(work, "query_labels", 0) +
                           " queries are in a cluster.");
}

std::string CountOfRows(KernelRun& work, const std::string& result,
                        std::int64_t least) {
  const auto values = work.result(result).As<std::int64_t>().col(0);
  return fmt::format(
      "{} of {}",
      AllReduce(work.context,
                internal::CountOf(work.context, values.array() >= least)),
      work.queries().size);
}

void RemarkOnMean(KernelRun& work, const std::string& result,
                  const std::string& what) {
  struct Totals {
    Totals operator+(const Totals& other) const {
      return {count + other.count, sum + other.sum, std::max(most, other.most)};
    }

    double count = 0;
    double sum = 0;
    double most = 0;
  };
  const internal::Array& array = work.result(result);
  const auto parts = MapRanges(
      work.context, array.rows * array.columns, 1 << 16,
      [&](auto begin, auto end) {
        Totals totals;
        for (std::int64_t i = begin; i < end; ++i) {
          const double value =
              array.is_integer
                  ? static_cast<double>(array.As<std::int64_t>().data()[i])
                  : array.As<double>().data()[i];
          if (value >= 0 && std::isfinite(value))
            totals = totals + Totals{1, value, value};
        }
        return totals;
      });
  const Totals all = AllReduce(
      work.context, std::accumulate(parts.begin(), parts.end(), Totals()));
  if (all.count == 0) return;
  const std::string unit = array.unit.empty() ? "" : ' ' + array.unit;
  work.remarks.push_back(
      fmt::format("The mean {} is {:.6g}{}, and the greatest is {:.6g}{}.",
                  what, all.sum / all.count, unit, all.most, unit));
}

}  // namespace copse::cli
