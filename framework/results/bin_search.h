#pragma once

#include <cstdint>

#include "copse/base/lanes.h"
#include "copse/framework/results/bin_table.h"

namespace copse::internal {

// Finds the bins of some entries on one more axis, which runs fastest. It may
// take an entry more, to make their number even.
//
// `bins` has a number for each lane, among the `earlier` bins of the axes
// before. For the first axis, `earlier` is 0, and the numbers are not read. A
// lane that is outside on any axis gets the number of all bins plus up to 7, so
// that such lanes need not wait for each other.
void SearchAxis(const BinTable& table, const Reals* values, int entries,
                std::int32_t earlier, std::int32_t* bins);

}  // namespace copse::internal
