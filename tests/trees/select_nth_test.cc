#include "copse/trees/internal/select_nth.h"

#include <vector>

#include "copse/base/internal/hash.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

TEST(SelectNth, PartsItemsOfAnyOrderAtAnyPlace) {
  struct Item {
    internal::ValueAndId key;
  };
  for (int seed = 0; seed < 100; ++seed) {
    const auto count = static_cast<int>(internal::SplitMix(0, seed) % 5000) + 1;
    std::vector<Item> items;
    for (int id = 0; id < count; ++id) {
      const int drawn = static_cast<int>(internal::SplitMix(seed, id) % 1000);
      const std::array values = {id, -id, std::min(id, count - id), 0, drawn};
      items.push_back({{static_cast<double>(values[seed % 5]), id}});
    }
    std::vector<Item> sorted = items;
    const auto by_key = [](const Item& a, const Item& b) {
      return a.key < b.key;
    };
    std::sort(sorted.begin(), sorted.end(), by_key);

    const int nth = std::array{0, count / 3, count / 2, count - 1}[seed % 4];
    internal::SelectNth(std::span(items), nth);
    std::sort(items.begin(), items.begin() + nth, by_key);
    std::sort(items.begin() + nth + 1, items.end(), by_key);
    for (int i = 0; i < count; ++i)
      ASSERT_EQ(items[i].key.id, sorted[i].key.id) << seed;
  }
}

}  // namespace
}  // namespace copse::test
