#pragma once

#include <functional>
#include <map>

#include "copse/comm/context.h"
#include "copse/io/internal/table.h"
#include "copse/trees/internal/rank_range.h"

namespace copse::internal {

// Collective. The ranks share some bytes, and each has `guesses` at the rows
// that start in its share, by where they start. Returns this rank's part of the
// chain of passages that leads from the first byte to the last.
//
// That takes one small collective. Only where the chain meets no guess does the
// rank there call `read_from`, whose error, the earliest, all ranks throw.
std::vector<Passage> ChainPassages(
    const Context& context, const EvenShares& bytes,
    std::map<std::int64_t, Passage> guesses,
    const std::function<Passage(std::int64_t first)>& read_from);

}  // namespace copse::internal
