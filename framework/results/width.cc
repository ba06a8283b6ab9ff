#include "copse/framework/results/width.h"

#include <fmt/format.h>

namespace copse::internal {

int CheckedWidth(std::int64_t width, ResultSetting& setting) {
  if (width < 1 || width > kMaxResultWidth) {
    throw InputError(fmt::format("a result needs a width from 1 to {}, not {}",
                                 kMaxResultWidth, width));
  }
  setting.RequireSame(fmt::format("ResultWidth() = {}", width));
  return static_cast<int>(width);
}

}  // namespace copse::internal
