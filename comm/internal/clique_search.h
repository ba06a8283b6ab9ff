#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "copse/comm/clique_reducer.h"

namespace copse::internal {

// Collective. Each key's holders meet at a rank chosen by its hash, which tells
// them of each other. Two exchanges, whatever the overlap.
std::vector<Clique> FindCliques(const Context& context,
                                std::span<const std::int64_t> keys);

}  // namespace copse::internal
