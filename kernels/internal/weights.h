#pragma once

#include <utility>

#include "copse/kernels/options.h"

namespace copse::internal {

// Collective. A tree of the points, with `options.weights` if there are any.
KdTree BuildWeighted(const Context& context, const Points& points,
                     const KernelOptions& options);

// Collective. A tree for a kernel that takes no weights, and so refuses them.
KdTree BuildUnweighted(const Context& context, const Points& points,
                       const KernelOptions& options);

// Which of a kernel's two sets may have weights.
enum class Weighable { kNeither, kReferences, kBoth };

// Collective. The trees of the queries and of the references.
std::pair<KdTree, KdTree> BuildBoth(const Context& context,
                                    const Points& queries,
                                    const Points& references,
                                    const KernelOptions& options,
                                    Weighable weighable);

// Collective. The tree with a weight for each point: its own, or else 1. Throws
// InputError for one that is not finite, or that is negative if none may be.
KdTree WithWeights(const KdTree& tree, bool may_be_negative = true);

// Collective. The largest absolute weight of a tree that has weights.
double HeaviestOf(const KdTree& tree);

}  // namespace copse::internal
