#pragma once

#include <cstdint>
#include <span>

#include "copse/framework/views.h"

namespace copse::internal {

// One query's neighbours, as `Finish` is given them. Each is a pair of the
// query and a reference, like that of a ScalarCase. They are valid until it
// returns.
template <class Query, class References>
class Neighborhood {
 public:
  struct Iterator {
    auto operator*() const { return (*all)[place]; }
    Iterator& operator++() {
      ++place;
      return *this;
    }
    bool operator==(const Iterator&) const = default;

    const Neighborhood* all;
    int place;
  };

  Neighborhood(const Query& query, const Subtree& points,
               std::span<const std::int64_t> indices)
      : query_(query), points_(points), indices_(indices) {}

  int size() const { return static_cast<int>(indices_.size()); }
  auto operator[](int place) const {
    return PairOf(query_, PointView<References>(query_.space(), points_,
                                                indices_[place]));
  }
  Iterator begin() const { return {this, 0}; }
  Iterator end() const { return {this, size()}; }

 private:
  const Query& query_;
  const Subtree& points_;
  std::span<const std::int64_t> indices_;
};

}  // namespace copse::internal
