#pragma once

#include <filesystem>
#include <string_view>

#include "copse/io/internal/array.h"
#include "copse/kernels/correlation.h"

// The file that keeps the counts of the randoms, as docs/files.md lays it out.
namespace copse::cli {

inline constexpr std::string_view kStoredCountsName = "rr.copse";

// The file's contents.
Eigen::VectorX<std::int64_t> WordsOfCounts(const RandomPairs& pairs);

// Collective. Rank 0 has those words.
void WriteStoredCounts(const Context& context, const internal::Array& words,
                       const std::filesystem::path& path);

// Collective. Throws InputError for a file that is damaged, or of a later
// version.
RandomPairs ReadStoredCounts(const Context& context,
                             const std::filesystem::path& path);

}  // namespace copse::cli
