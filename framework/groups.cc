#include "copse/framework/groups.h"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <limits>
#include <map>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "copse/comm/internal/runtime.h"
#include "copse/comm/threads.h"

namespace copse {
namespace {

constexpr std::int64_t kRange = 1 << 16;

}  // namespace

Groups::Groups(const Context& context, const RowNumbers& keys,
               std::int64_t rows)
    : context_(context) {
  const internal::Runtime::Call call(context.runtime());
  const auto offsets = ShareOffsets(context, rows);
  const std::int64_t first = offsets[context.rank()];
  const auto is_home = [&](std::int64_t key) {
    return static_cast<std::uint64_t>(key - first) <
           static_cast<std::uint64_t>(rows);
  };

  // Only keys away from home can be shared, so only those go to the reducer.
  internal::Buffer<std::int32_t> home_group;
  std::unordered_map<std::int64_t, std::int32_t> away_group;
  std::vector<std::int64_t> away;
  std::map<int, std::vector<std::int64_t>> by_home;
  Together(context, [&] {
    if (rows + keys.size() > std::numeric_limits<std::int32_t>::max()) {
      throw InputError("a rank has too many items to group: use more ranks");
    }
    home_group.resize(rows);
    group_of_.resize(keys.size());
    ForEachIndex(context, rows, [&](auto row) { home_group[row] = 0; });
    const auto find_away = [&](std::int64_t begin, std::int64_t end) {
      std::unordered_set<std::int64_t> seen;
      std::vector<std::int64_t> found;
      std::int64_t last_away = -1;
      for (const std::int64_t key : keys.segment(begin, end - begin)) {
        if (is_home(key)) {
          std::atomic_ref(home_group[key - first])
              .store(1, std::memory_order_relaxed);
        } else if (key >= 0 && std::exchange(last_away, key) != key &&
                   seen.insert(key).second) {
          found.push_back(key);
        }
      }
      return found;
    };
    for (const auto& some :
         MapRanges(context, keys.size(), kRange, find_away)) {
      for (const std::int64_t key : some) {
        if (key >= offsets.back()) {
          throw InputError(fmt::format("the key {} is not below the {} rows",
                                       key, offsets.back()));
        }
        if (!away_group.emplace(key, away.size()).second) continue;
        away.push_back(key);
        by_home[internal::RowShares{offsets}.HolderOf(key)].push_back(key);
      }
    }
  });

  std::vector<std::int64_t> shared;
  for (const auto& [rank, named] : Exchange(context, by_home)) {
    shared.insert(shared.end(), named.begin(), named.end());
  }
  std::ranges::sort(shared);
  shared.erase(std::unique(shared.begin(), shared.end()), shared.end());
  for (const std::int64_t key : shared) home_group[key - first] = 1;

  std::vector<std::int64_t> firsts =
      MapRanges(context, rows, kRange, [&](auto begin, auto end) {
        return std::reduce(&home_group[begin], home_group.data() + end,
                           std::int64_t{0});
      });
  for (std::int64_t& count : firsts)
    home_size_ += std::exchange(count, home_size_);
  Together(context, [&] { keys_.reserve(home_size_ + away.size()); });
  keys_.resize(home_size_);
  ForRanges(context, rows, kRange, [&](std::int64_t begin, std::int64_t end) {
    // A row that is no key is written over. The last such would be written in
    // the next range's place.
    while (end > begin && home_group[end - 1] == 0) --end;
    std::int64_t group = firsts[begin / kRange];
    for (std::int64_t row = begin; row < end; ++row) {
      keys_[group] = first + row;
      group += std::exchange(home_group[row], group);
    }
  });
  keys_.insert(keys_.end(), away.begin(), away.end());
  const auto group_with = [&](std::int64_t key) -> std::int32_t {
    if (is_home(key)) return home_group[key - first];
    return key < 0 ? -1
                   : static_cast<std::int32_t>(home_size_) + away_group.at(key);
  };
  ForEachIndex(context, keys.size(),
               [&](auto item) { group_of_[item] = group_with(keys[item]); });
  shared.insert(shared.end(), away.begin(), away.end());
  for (const std::int64_t key : shared) shared_.push_back(group_with(key));
  reducer_ = std::make_unique<CliqueReducer>(context, shared);
}

void Groups::RequireSameWidth(int width, std::size_t value_bytes) const {
  RequireSame(
      context_, "Groups::Reduce",
      fmt::format("width = {}, bytes of a value = {}", width, value_bytes));
}

void Groups::RequireLength(std::int64_t length, std::int64_t wanted) const {
  if (length == wanted) return;
  throw InputError(fmt::format("the groups need {} values on rank {}, not {}",
                               wanted, context_.rank(), length));
}

Eigen::VectorX<std::int64_t> Groups::Least(const Values& values) const {
  Eigen::VectorX<std::int64_t> least;
  Together(context_, [&] {
    RequireLength(values.size(), std::ssize(group_of_));
    least = Filled<Eigen::VectorX<std::int64_t>>(
        context_, size(), 1, std::numeric_limits<std::int64_t>::max());
  });
  ForEachIndex(context_, std::ssize(group_of_), [&](std::int64_t item) {
    if (of(item) < 0) return;
    const std::atomic_ref lowest(least[of(item)]);
    for (std::int64_t known = lowest.load(std::memory_order_relaxed);
         values[item] < known &&
         !lowest.compare_exchange_weak(known, values[item]);) {
    }
  });
  Reduce(least, 1, [](auto a, auto b) { return std::min(a, b); });
  return least;
}

Eigen::VectorX<std::int64_t> Groups::Spread(const Values& values,
                                            std::int64_t absent) const {
  Eigen::VectorX<std::int64_t> spread;
  Together(context_, [&] {
    RequireLength(values.size(), size());
    internal::AllocateDense(spread, std::ssize(group_of_), 1);
  });
  ForEachIndex(context_, spread.size(), [&](std::int64_t item) {
    spread[item] = of(item) < 0 ? absent : values[of(item)];
  });
  return spread;
}

}  // namespace copse
