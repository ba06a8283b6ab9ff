#pragma once

#include <filesystem>

#include "copse/trees/kd_tree.h"

// Saves a tree in a file, with its space and all its columns, and opens it
// again. The `copse` program calls such a file an index. docs/files.md
// describes the format.
namespace copse {

// Collective. Saves the tree, with each rank writing its own points. An older
// file is replaced only once the new one is complete and on the disk.
//
// Throws InputError if the path names an existing file that is not a saved
// tree, or if points have been removed from the tree.
void SaveTree(const KdTree& tree, const std::filesystem::path& path);

// Collective. Opens a saved tree, on any number of ranks. The points keep their
// ids, and each rank counts as having given an even share of them.
//
// With several ranks, the whole file is read at once. With a single rank, each
// part is read when a search first needs it. So if the file is damaged, the
// InputError may come from any later call that uses the tree.
KdTree OpenTree(const Context& context, const std::filesystem::path& path);

}  // namespace copse
