#include "copse/comm/threads.h"

#include <algorithm>

#include "copse/base/internal/workers.h"

namespace copse {

void ForRanges(const Context& context, std::int64_t count, std::int64_t length,
               const std::function<void(std::int64_t, std::int64_t)>& task) {
  context.workers().ForRanges(count, std::max<std::int64_t>(length, 1), task);
}

}  // namespace copse
