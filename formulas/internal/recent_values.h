#pragma once

#include <algorithm>
#include <list>
#include <mutex>
#include <utility>

namespace copse::internal {

// The values of the keys that were last asked for. Thread-safe.
template <class Key, class Value, std::size_t kCapacity>
class RecentValues {
 public:
  // No lock is held while `make` runs, since it may wait for other threads.
  Value Get(const Key& key, auto make) {
    std::unique_lock lock(mutex_);
    const auto found = std::ranges::find(entries_, key, &Entry::first);
    if (found != entries_.end()) {
      entries_.splice(entries_.begin(), entries_, found);
      return found->second;
    }
    lock.unlock();
    Value value = make();
    lock.lock();
    entries_.emplace_front(key, value);
    if (entries_.size() > kCapacity) entries_.pop_back();
    return value;
  }

 private:
  using Entry = std::pair<Key, Value>;

  std::mutex mutex_;
  std::list<Entry> entries_;
};

}  // namespace copse::internal
