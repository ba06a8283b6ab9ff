#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <type_traits>
#include <vector>

#include "copse/comm/clique_reducer.h"
#include "copse/framework/rows.h"

namespace copse {

// Combines the values of items that have the same key, across all ranks. The
// items with one key form a group. Keys must be row numbers, as the labels from
// Links are. The rank that holds a key's row is the home of that group.
//
// Each rank numbers its groups from 0. First come the groups whose home it is,
// in order of key. Then come the other groups to which its items belong.
class Groups {
 public:
  using Values = Eigen::Ref<const Eigen::VectorX<std::int64_t>>;

  // Collective. `keys` has the key of each of this rank's items, or -1 for an
  // item that is in no group. `rows` is how many of the rows this rank holds.
  Groups(const Context& context, const RowNumbers& keys, std::int64_t rows);

  std::int64_t size() const { return std::ssize(keys_); }
  std::int64_t home_size() const { return home_size_; }
  std::int64_t key(std::int64_t group) const { return keys_[group]; }
  // Returns the number of the item's group, or -1 if it has none.
  std::int64_t of(std::int64_t item) const { return group_of_[item]; }

  // Collective. `array` holds this rank's contribution to each group, as
  // `width` values for each. On return it holds the values combined over all
  // ranks. A rank must contribute to a group whose home it is even if it has no
  // item in it. The array is a std::vector, an Eigen vector or a Matrix.
  template <class Array, class Operation = std::plus<>>
  void Reduce(Array& array, int width = 1, Operation operation = {}) const {
    auto* const values = array.data();
    RequireSameWidth(width, sizeof(*values));
    std::vector<std::decay_t<decltype(*values)>> field;
    Together(context_, [&] {
      RequireLength(array.size(), size() * width);
      for (const std::int64_t group : shared_) {
        field.insert(field.end(), values + group * width,
                     values + (group + 1) * width);
      }
    });
    reducer_->Reduce(field, width, operation);
    const auto* next = field.data();
    for (const std::int64_t group : shared_) {
      std::copy_n(next, width, values + group * width);
      next += width;
    }
  }

  // Collective. Takes a value for each item, and returns the least for each
  // group.
  Eigen::VectorX<std::int64_t> Least(const Values& values) const;

  // Collective. Takes a value for each group, and returns for each item the
  // value of its group, or `absent` if it has none.
  Eigen::VectorX<std::int64_t> Spread(const Values& values,
                                      std::int64_t absent = -1) const;

 private:
  void RequireSameWidth(int width, std::size_t value_bytes) const;
  void RequireLength(std::int64_t length, std::int64_t wanted) const;

  Context context_;
  internal::Buffer<std::int64_t> keys_;
  internal::Buffer<std::int32_t> group_of_;
  std::int64_t home_size_ = 0;
  std::vector<std::int64_t> shared_;  // The groups that other ranks have too.
  std::unique_ptr<CliqueReducer> reducer_;
};

}  // namespace copse
