#pragma once

#include <cstddef>
#include <functional>

#include "copse/trees/internal/tree_data.h"

// The skeleton is what a rank knows of the tree above the ranks' own roots: its
// top levels, and below those the rank's own path with the siblings along it.
namespace copse::internal {

// Makes the skeleton's nodes, with their counts and stubs, and empty boxes.
void LayOutSkeleton(TreeData& tree);

// A value for each node, such as its box or a rule's statistic.
struct NodeValues {
  std::size_t bytes = 0;
  std::function<std::byte*(int node)> at;
  std::function<void(int node)> merge_children;
};

// Collective. Given the value of each rank's own root, fills in the skeleton's.
void SpreadOverSkeleton(const TreeData& tree, const NodeValues& values);

// Collective. Does so for the boxes and lowest ids.
void CompleteSkeleton(TreeData& tree);

// Appends what a rank that owns no points needs of the tree: the skeleton, with
// a stub in place of this rank's own subtree.
void DescribeSkeleton(const TreeData& tree, Bytes& out);

// The tree, from such a description, as a helper has it.
std::shared_ptr<TreeData> HelperTree(const Context& helper,
                                     Reader& description);

// The index here of the node that another rank's stub calls `handle`.
int NodeOfHandle(const TreeData& tree, int handle);

}  // namespace copse::internal
