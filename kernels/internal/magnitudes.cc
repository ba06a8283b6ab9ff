#include "copse/kernels/internal/magnitudes.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <span>

#include "copse/comm/collectives.h"
#include "copse/kernels/internal/on_threads.h"

namespace copse::internal {

Magnitudes Spanning(const Magnitudes& a, const Magnitudes& b) {
  if (a.largest == 0) return b;
  if (b.largest == 0) return a;
  return {std::min(a.smallest, b.smallest), std::max(a.largest, b.largest)};
}

// Magnitudes are ordered as their bits are, and a loop over those vectorizes.
// Taking 1 from them turns a zero into the highest of all.
Magnitudes MagnitudesOf(const Context& context,
                        const Eigen::Ref<const Eigen::MatrixXd>& values) {
  const auto of_rows = [&](std::int64_t begin, std::int64_t end) {
    std::uint64_t below_smallest = ~std::uint64_t{0};
    std::uint64_t largest = 0;
    for (const auto& column : values.colwise()) {
      for (const double value : std::span(column.data() + begin, end - begin)) {
        const auto bits = std::bit_cast<std::uint64_t>(std::abs(value));
        below_smallest = std::min(below_smallest, bits - 1);
        largest = std::max(largest, bits);
      }
    }
    return Magnitudes{std::bit_cast<double>(below_smallest + 1),
                      std::bit_cast<double>(largest)};
  };
  Magnitudes here{0, 0};
  for (const auto& some :
       MapRanges(context, values.rows(), kRowsPerRange, of_rows))
    here = Spanning(here, some);
  return AllReduce(context, here, Spanning);
}

int ExponentToUnit(double number) {
  return number == 0 ? 0 : -std::clamp(std::ilogb(number), -1000, 1000);
}

double FactorToUnit(double number) {
  return std::ldexp(1.0, ExponentToUnit(number));
}

// Coordinates below 2^498 are within the limit of 1e150.
int RoomToMagnify(double largest) {
  return largest == 0 ? 1000 : std::clamp(497 - std::ilogb(largest), 0, 1000);
}

}  // namespace copse::internal
