#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <type_traits>

#include "copse/trees/column.h"
#include "copse/trees/distance.h"
#include "copse/trees/internal/metric_space.h"
#include "copse/trees/internal/node.h"

namespace copse {
template <class T>
struct Row;
}  // namespace copse

// What a rule's methods are given. A rule takes these as `const auto&`, and
// only the members that docs/rule-reference.md lists are public API.
namespace copse::internal {

// Stands for a part that a rule does not declare.
struct Absent {};

// The column's place in the list, or -1.
template <class Named, auto... kColumns>
consteval int SlotOf(Columns<kColumns...> /*list*/) {
  constexpr std::array<bool, sizeof...(kColumns) + 1> kMatches = {
      std::is_same_v<const Named, const decltype(kColumns)>..., true};
  int slot = 0;
  while (!kMatches[slot]) ++slot;
  return slot < static_cast<int>(sizeof...(kColumns)) ? slot : -1;
}

template <class Named>
concept ColumnKey = requires {
  Named::kName;
};

// A point's value in a column of vectors.
template <class Element, class Load>
struct VectorView {
  auto operator[](int i) const { return load(first + i * stride); }

  const Element* first;
  std::int64_t stride;
  [[no_unique_address]] Load load;
};

// How a node's statistic lies in memory, and how a rule's methods see it.
template <class Stat>
struct StatLayout {
  static constexpr bool kIsRow = false;
  using Handle = Stat&;

  static Handle Start(std::byte* place, std::size_t /*bytes*/) {
    return *new (place) Stat{};
  }
  static const Stat& Read(const void* place) {
    return *static_cast<const Stat*>(place);
  }
  static const std::byte* Of(const Subtree& tree, int node) {
    return tree.stats +
           (std::is_same_v<Stat, Absent> ? 0 : node * sizeof(Stat));
  }
};

template <class T>
struct StatLayout<Row<T>> {
  static constexpr bool kIsRow = true;
  using Element = T;
  using Handle = std::span<T>;

  static Handle Start(std::byte* place, std::size_t bytes) {
    const Handle row(reinterpret_cast<T*>(place), bytes / sizeof(T));
    std::uninitialized_value_construct(row.begin(), row.end());
    return row;
  }
  static const T* Read(const void* place) {
    return static_cast<const T*>(place);
  }
  static const std::byte* Of(const Subtree& tree, int node) {
    return tree.stats + node * tree.stat_bytes;
  }
};

// The types that go with the queries, or with the references, of one rule.
template <class SpaceOfSide, class ColumnList, class StatOfNode>
struct Side {
  using Space = SpaceOfSide;
  static constexpr int kDimensions = Space::kDimensions;
  using Stat = StatOfNode;

  // A column's value at one index. `load` reads a number, or lanes of them.
  template <class Named, class Load>
  static auto ValueAt(const Subtree& tree, std::int64_t index, Load load) {
    constexpr int kSlot = SlotOf<Named>(ColumnList());
    static_assert(kSlot >= 0,
                  "The rule reads a column that it does not list in "
                  "QueryColumns or ReferenceColumns, whichever side this is.");
    const auto* const first =
        index + reinterpret_cast<const typename Named::Element*>(
                    tree.columns[kSlot < 0 ? 0 : kSlot]);
    if constexpr (Number<typename Named::Value>) {
      return load(first);
    } else if constexpr (Named::kName.width == kAnyWidth) {
      return VectorView<typename Named::Element, Load>{
          first, tree.column_stride, load};
    } else {
      std::array<decltype(load(first)), Named::kName.width> components;
      for (int i = 0; i < Named::kName.width; ++i) {
        components[i] = load(first + i * tree.column_stride);
      }
      return components;
    }
  }
};

template <class Side>
class ViewBase {
 public:
  int dimensions() const { return space_.dimensions(); }
  // If false, the offsets that this call can ask for cross no periodic side.
  bool may_wrap() const { return !space_.is_open(); }
  const auto& space() const { return space_; }

 protected:
  explicit ViewBase(const typename Side::Space& space) : space_(space) {}

 private:
  typename Side::Space space_;
};

// One point.
template <class Side>
class PointView : public ViewBase<Side> {
 public:
  static constexpr bool kIsPoint = true;

  PointView(const typename Side::Space& space, const Subtree& tree,
            std::int64_t index)
      : PointView(space, tree, index,
                  {tree.coordinates + index, tree.axis_stride}) {}
  PointView(const typename Side::Space& space, const Subtree& tree,
            std::int64_t index, StridedPoint place)
      : ViewBase<Side>(space), tree_(tree), index_(index), place_(place) {}

  std::int64_t id() const { return tree_.ids[index_]; }
  double operator[](int axis) const { return place_.low(axis); }
  template <ColumnKey Named>
  auto operator[](Named /*column*/) const {
    return Side::template ValueAt<Named>(tree_, index_,
                                         [](const auto* at) { return *at; });
  }
  double low(int axis) const { return (*this)[axis]; }
  double high(int axis) const { return (*this)[axis]; }
  std::int64_t position() const { return tree_.first + index_; }

 private:
  const Subtree& tree_;
  std::int64_t index_;
  StridedPoint place_;
};

template <class Side>
class BoxView : public ViewBase<Side> {
 public:
  static constexpr bool kIsPoint = false;

  double low(int axis) const { return node_.low(axis); }
  double high(int axis) const { return node_.high(axis); }
  double middle(int axis) const { return node_.middle(axis); }
  const Node& node() const { return node_; }

 protected:
  BoxView(const typename Side::Space& space, const Node& node)
      : ViewBase<Side>(space), node_(node) {}

 private:
  const Node& node_;
};

// A node: a box, and what is known of the points in it.
template <class Side, class Bound = Absent>
class NodeView : public BoxView<Side> {
 public:
  NodeView(const typename Side::Space& space, const Node& node,
           const void* stat, const Bound& bound = {})
      : BoxView<Side>(space, node), stat_(stat), bound_(bound) {}

  std::int64_t size() const { return this->node().size; }
  std::int64_t lowest_id() const { return this->node().lowest_id; }
  std::int64_t position() const { return this->node().first; }  // The lowest.
  // False for another rank's leaf, until its points have been fetched.
  bool is_leaf() const { return this->node().is_leaf(); }

  decltype(auto) stat() const {
    static_assert(!std::is_same_v<typename Side::Stat, Absent>,
                  "stat() needs the rule to declare QueryStat or "
                  "ReferenceStat, whichever side this is.");
    return StatLayout<typename Side::Stat>::Read(stat_);
  }

  const Bound& bound() const {
    static_assert(!std::is_same_v<Bound, Absent>,
                  "bound() is for queries, in a rule that declares a Bound.");
    return bound_;
  }

  const void* stat_address() const { return stat_; }

 private:
  const void* stat_;
  Bound bound_;
};

// Some or all of the points of a leaf, with the leaf's box.
template <class Side>
class LeafView : public BoxView<Side> {
 public:
  LeafView(const typename Side::Space& space, const Node& node,
           const Subtree& tree, std::int64_t first, std::int64_t size)
      : BoxView<Side>(space, node),
        tree_(tree),
        begin_(first - tree.first),
        size_(static_cast<int>(size)),
        first_{tree.coordinates + begin_, tree.axis_stride} {}

  int size() const { return size_; }
  PointView<Side> operator[](int i) const {
    return {this->space(), tree_, begin_ + i, {first_.at + i, first_.stride}};
  }

 private:
  const Subtree& tree_;
  std::int64_t begin_;
  int size_;
  // Any store of lanes may change the tree, for all that the compiler knows. So
  // a loop would read these from it again for each point.
  StridedPoint first_;
};

// Up to kLanes pairs of nodes, which a rule summarizes together. A query node
// may be in several of them.
template <class Queries, class References, class Postponed>
class NodePairsView {
 public:
  struct Pair {
    NodeView<Queries> query;
    NodeView<References> reference;
    Postponed& postponed;
  };

  explicit NodePairsView(const typename Queries::Space& space)
      : space_(space) {}

  int size() const { return size_; }
  Pair operator[](int i) const {
    const Entry& entry = entries_[i];
    return {{space_, *entry.query, entry.query_stat},
            {space_, *entry.reference, entry.reference_stat},
            *entry.postponed};
  }
  // The points of a pair's reference, which must be a leaf.
  LeafView<References> leaf(int i) const {
    const Node& node = *entries_[i].reference;
    return {space_, node, *references_, node.first, node.size};
  }

  // For the engine.
  struct Entry {
    const Node* query;
    const void* query_stat;
    const Node* reference;
    const void* reference_stat;
    Postponed* postponed;
  };
  void Add(const Entry& entry, const Subtree& references) {
    entries_[size_++] = entry;
    references_ = &references;
  }
  void Clear() { size_ = 0; }

 private:
  typename Queries::Space space_;
  const Subtree* references_ = nullptr;  // The same for all the pairs.
  std::array<Entry, kLanes> entries_;
  int size_ = 0;
};

// Queries, one a lane. Some lanes may be idle: they hold arbitrary values, and
// what the rule computes there is dropped.
template <class Side, class Bound = Absent>
class BlockView : public ViewBase<Side> {
 public:
  static constexpr bool kIsPoint = true;

  BlockView(const typename Side::Space& space, const Subtree& tree,
            std::int64_t index, const Mask& active, const void* stat,
            const Bound& bound = {})
      : ViewBase<Side>(space),
        tree_(tree),
        index_(index),
        stat_(stat),
        active_(active),
        bound_(bound) {
    for (int axis = 0; axis < Side::kDimensions; ++axis) {
      coordinates_[axis] = Load(axis);
    }
  }

  Integers id() const { return Integers::Load(tree_.ids + index_); }
  Reals operator[](int axis) const {
    if constexpr (Side::kDimensions == kAnyDimensions) {
      return Load(axis);
    } else {
      return coordinates_[axis];
    }
  }
  template <ColumnKey Named>
  auto operator[](Named /*column*/) const {
    return Side::template ValueAt<Named>(tree_, index_, [](const auto* at) {
      return Lanes<typename Named::Element>::Load(at);
    });
  }

  // A node has these too, so one `Score` serves both. The statistic is that of
  // the block's leaf.
  Reals low(int axis) const { return (*this)[axis]; }
  Reals high(int axis) const { return (*this)[axis]; }
  Reals middle(int axis) const { return (*this)[axis]; }
  Integers lowest_id() const { return id(); }
  std::int64_t size() const { return Count(true); }
  decltype(auto) stat() const {
    static_assert(!std::is_same_v<typename Side::Stat, Absent>,
                  "stat() needs the rule to declare a QueryStat.");
    return StatLayout<typename Side::Stat>::Read(stat_);
  }
  const Bound& bound() const {
    static_assert(!std::is_same_v<Bound, Absent>,
                  "bound() is for Score, in a rule that declares a Bound.");
    return bound_;
  }

  // These reduce over the lanes that are not idle, for a rule's Global.
  std::int64_t Count(const Mask& condition) const {
    return std::popcount((condition && active_).bits());
  }
  template <class Value>
  auto Sum(const Value& values) const {
    CommonNumber<Value> sum = 0;
    for (const auto value : Select(active_, values, 0).ToArray()) sum += value;
    return sum;
  }
  template <class Value>
  auto Max(const Value& values) const {
    constexpr auto kLowest = std::numeric_limits<CommonNumber<Value>>::lowest();
    return std::ranges::max(Select(active_, values, kLowest).ToArray());
  }
  template <class Value>
  auto Min(const Value& values) const {
    return -Max(-values);
  }

  // Calls visit(lane) for each lane that is not idle.
  template <class Visit>
  void ForEachQuery(Visit visit) const {
    ForEachLane(active_, visit);
  }

  // The position of the query in lane 0. The other lanes' follow it.
  std::int64_t position() const { return tree_.first + index_; }

  void set_bound(const Bound& bound) { bound_ = bound; }
  const Mask& active() const { return active_; }
  PointView<Side> lane(int i) const {
    return {this->space(), tree_, index_ + i};
  }

 private:
  Reals Load(int axis) const {
    return Reals::Load(tree_.coordinates + axis * tree_.axis_stride + index_);
  }

  const Subtree& tree_;
  std::int64_t index_;
  const void* stat_;
  Mask active_;
  std::array<Reals, Side::kDimensions> coordinates_;
  Bound bound_;
};

// A query, or a block of them, with one reference point.
template <class Query, class Reference>
struct PairView {
  // The reference's coordinate minus the query's, at the nearest image.
  auto offset(int axis) const {
    return query.space().Offset(query[axis], reference[axis], axis);
  }

  const Query& query;
  Reference reference;
  Distance<std::remove_cvref_t<decltype(std::declval<Query>()[0])>> distance;
};

}  // namespace copse::internal
