#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "copse/trees/space.h"

// What --index brings to a command, beside its points.
namespace copse::cli {

struct Abilities;
struct CommonOptions;
struct Input;

struct IndexFacts {
  Space space;
  bool gives_weights = false;  // It has some, and the kernel takes them.
  bool has_negative_longitudes = false;
  std::int64_t input_rows = 0;  // If --drop-invalid left some of them out.
};

// What is known of an index before its points are read.
struct IndexSummary {
  Space space;
  int dimensions = 0;
  bool has_weights = false;
  std::string note;  // From `NoteForIndex`, or empty.
};

// Reads the file's heading. Throws InputError.
IndexSummary SummaryOfIndex(const std::string& path);

// What an index must remember of how its points were read.
std::string NoteForIndex(const CommonOptions& options, const Input& input);

// Sets the options that --index settles. Throws
// InputError if one was given otherwise, or if the kernel cannot honour it.
void AdoptIndex(const std::string& kernel, const Abilities& abilities,
                CommonOptions& options);

}  // namespace copse::cli
