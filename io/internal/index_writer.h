#pragma once

#include <filesystem>
#include <string>

#include "copse/io/internal/staged_file.h"
#include "copse/trees/kd_tree.h"

namespace copse::internal {

// Collective. Claims the place of a saved tree. Throws InputError if another
// kind of file is there.
StagedFile StageIndex(const Context& context,
                      const std::filesystem::path& path);

// Collective. The file is on the disk when it returns.
void WriteIndex(const KdTree& tree, const std::string& note,
                const std::filesystem::path& path);

}  // namespace copse::internal
