#include "copse/comm/internal/tags.h"

#include <fmt/format.h>

#include "copse/base/error.h"

namespace copse::internal {

int Tags::Reserve(const std::string& name) {
  const std::lock_guard lock(mutex_);
  int free = first_;
  for (const auto& [tag, taken] : names_) {
    if (taken == name) {
      throw InputError(fmt::format("the tag '{}' is already reserved", name));
    }
    if (tag == free) ++free;
  }
  if (free > last_) {
    throw Error(fmt::format(
        "no tag is left for '{}': all up to {} are reserved", name, last_));
  }
  names_[free] = name;
  return free;
}

void Tags::Release(int tag) {
  const std::lock_guard lock(mutex_);
  names_.erase(tag);
}

std::string Tags::Describe(int tag) const {
  const std::lock_guard lock(mutex_);
  const auto found = names_.find(tag);
  return found == names_.end() ? fmt::format("tag {}", tag)
                               : fmt::format("tag '{}'", found->second);
}

}  // namespace copse::internal
