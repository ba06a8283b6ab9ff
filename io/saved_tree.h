#pragma once

#include <filesystem>

#include "copse/trees/kd_tree.h"

// A tree in a file, with its space and all its columns. The `copse` program
// calls such a file an index. docs/files.md describes the format.
namespace copse {

// Collective. Each rank writes its own points. The new file takes the place of
// an older one only when it is whole and on the disk.
//
// Throws InputError if the path names a file that is no saved tree, or if
// points have been removed from the tree.
void SaveTree(const KdTree& tree, const std::filesystem::path& path);

// Collective, on any number of ranks. The points have the ids that they had,
// and each rank counts as having given an even share of them.
//
// Several ranks read the whole file at once. A single rank reads each part when
// a search first needs it. So the InputError for a damaged file may come from
// any later call that is given the tree.
KdTree OpenTree(const Context& context, const std::filesystem::path& path);

}  // namespace copse
