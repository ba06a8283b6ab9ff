#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <string_view>

#include "copse/comm/context.h"
#include "copse/trees/column.h"
#include "copse/trees/points.h"
#include "copse/trees/space.h"

namespace copse {

namespace internal {
struct TreeData;
struct TreeLayout;
}  // namespace internal

struct TreeOptions {
  Space space{};
  // The most points in a leaf. 0 lets Copse choose. It changes only the speed.
  int leaf_size = 0;
};

// A kd-tree over the points of all ranks, of which each rank holds a share.
// It has its own copy of the points. Copies of a KdTree are one tree.
//
// A point's id is its row plus the number of rows that lower ranks gave.
class KdTree {
 public:
  const Context& context() const;

  std::int64_t size() const;          // Of all ranks together.
  std::int64_t given_points() const;  // The rows that this rank gave.
  std::int64_t owned_points() const;  // The points that it holds now.
  int dimensions() const;             // As a rule sees them: 3 on the sphere.

  // Whether the two are one tree, and so one set of points.
  bool operator==(const KdTree&) const = default;

  // Collective. Gives each row that this rank gave a value, in the same order.
  template <class Named>
  void SetColumn(
      Named /*column*/,
      const Eigen::Ref<const Eigen::VectorX<typename Named::Value>>& values) {
    SetWords(Named::kName, std::integral<typename Named::Value>, values.data(),
             values.size());
  }

  template <class Named>
  bool HasColumn(Named /*column*/) const {
    return HasWords(Named::kName);
  }

  // For Copse's own use.
  KdTree(const Context& context, const Points& points,
         const TreeOptions& options, const internal::TreeLayout& layout);
  const internal::TreeData& data() const { return *data_; }

 private:
  bool HasWords(std::string_view name) const;
  void SetWords(std::string_view name, bool is_integer, const void* values,
                std::int64_t count);

  std::shared_ptr<internal::TreeData> data_;
};

// Collective. `points` is this rank's share, of any size. Throws InputError, on
// every rank, for a coordinate that is not finite or options that do not fit.
KdTree BuildTree(const Context& context, const Points& points,
                 const TreeOptions& options = {});

}  // namespace copse
