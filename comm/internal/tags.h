#pragma once

#include <map>
#include <mutex>
#include <string>

namespace copse::internal {

// Hands out message tags by name. Ranks that reserve and release in the same
// order get the same tags. Thread-safe.
class Tags {
 public:
  Tags(int first, int last) : first_(first), last_(last) {}

  // The lowest free tag. Throws if the name is taken or no tag is left.
  int Reserve(const std::string& name);
  void Release(int tag);

  // For messages to people.
  std::string Describe(int tag) const;

 private:
  int first_;
  int last_;
  mutable std::mutex mutex_;
  std::map<int, std::string> names_;
};

}  // namespace copse::internal
