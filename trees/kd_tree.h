#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "copse/comm/context.h"
#include "copse/trees/column.h"
#include "copse/trees/points.h"
#include "copse/trees/space.h"

namespace copse {

namespace internal {
struct ColumnData;
struct TreeData;
struct TreeLayout;
}  // namespace internal

struct TreeOptions {
  Space space{};
  // The most points in a leaf. 0 lets Copse choose. It changes only the speed.
  int leaf_size = 0;
};

class KdTree;

// What else changes when a tree's points move.
struct MoveOptions {
  // Rows of this rank's coordinates, whose points are dropped. Their ids are
  // not used again, and their coordinates may be anything.
  std::vector<std::int64_t> removed{};
  // New points, as a tree with the same columns. Each gets its id in that tree,
  // plus the number of ids that have been used so far.
  const KdTree* added = nullptr;
  // Domains are balanced by the time that their points have taken as this
  // tree's queries, and not by their number.
  bool balance_by_cost = false;
};

// A kd-tree over the points of all ranks, of which each rank owns a share.
//
// A point's id is its row plus the number of rows that lower ranks gave. Its
// position is its place in tree order, counted over all ranks: near points have
// near positions, and each rank owns one stretch of them.
//
// Results and columns have one row for each point. A rank has the rows that it
// gave, unless the tree is `InTreeOrder`. That holds wherever a header speaks
// of the rows that a rank gave.
//
// The tree has its own copy of the points. Copies of a KdTree are cheap and
// share those, but a column that is set on one is not set on the others.
class KdTree {
  // A column's values: a vector, or a matrix with a row for each point.
  template <class Named>
  using Values = std::conditional_t<internal::Number<typename Named::Value>,
                                    Eigen::VectorX<typename Named::Element>,
                                    Matrix<typename Named::Element>>;

  template <class T>
  using Table = Eigen::Map<const Eigen::MatrixX<T>, 0, Eigen::OuterStride<>>;

 public:
  const Context& context() const;
  std::int64_t size() const;          // Of all ranks together.
  std::int64_t given_points() const;  // The rows that this rank gave.
  std::int64_t owned_points() const;  // The points that it holds now.
  int dimensions() const;             // As a rule sees them: 3 on the sphere.
  Space space() const;                // If periodic, with a side for each axis.
  // The least and the greatest coordinate of all points, with a row for each
  // axis, as a rule sees them. With no points, they are infinite and reversed.
  Eigen::Map<const Matrix<double>> box() const;
  // Collective. The least magnitude of a coordinate that is not 0, or else 0.
  double SmallestCoordinate() const;

  // Whether the two share their points, and so are one set. Their columns may
  // still differ.
  bool operator==(const KdTree& other) const { return data_ == other.data_; }

  // Numbers the points and each column. Equal labels mean equal contents, so
  // `RequireSame` can check that all ranks have passed one tree.
  std::string Label() const;

  // Collective. Gives each of this rank's rows a value, in the same order.
  // For a column of arrays, `values` is a matrix with a row for each point.
  template <class Named>
  void SetColumn(Named /*column*/,
                 const Eigen::Ref<const Values<Named>>& values) {
    SetWords(Named::kName, WordsIn(values), in_tree_order_);
  }

  // The same, for a name and a width that are known only at run time.
  void SetColumn(std::string_view name,
                 const Eigen::Ref<const Matrix<double>>& values);
  void SetColumn(std::string_view name,
                 const Eigen::Ref<const Matrix<std::int64_t>>& values);

  template <class Named>
  bool HasColumn(Named /*column*/) const {
    return columns_.contains(Named::kName.name);
  }

  // Collective, but it moves no point between ranks. A new set, whose
  // coordinates and box are this one's times 2^exponent, with the same ids,
  // positions and columns. A power of two changes the unit of length and no
  // digit. Throws InputError on the sphere, with the cosine distance, for an
  // exponent outside -1000 to 1000, or if a coordinate or a side would pass its
  // limit.
  KdTree ScaledByPowerOfTwo(int exponent) const;

  // A copy in which a rank's rows are the points that it owns, by position. So
  // results are not sent back, and `owned_ids` says which point each row is
  // for. The ids inside a result keep their meaning.
  KdTree InTreeOrder() const;
  bool in_tree_order() const { return in_tree_order_; }
  // How many rows this rank has in a result or a column.
  std::int64_t rows() const {
    return in_tree_order_ ? owned_points() : given_points();
  }

  // Collective. A tree of the same points, with their ids and columns, in new
  // places. `coordinates` has a row for each owned point, as `BuildTree` takes
  // them. The domains stay while they are balanced, and only the points that
  // leave theirs are sent. The result is `InTreeOrder`.
  //
  // Once points have been removed, ids have gaps and may pass `size()`. Once
  // any have been added, each rank counts as having given an even share of all
  // ids.
  KdTree Moved(const Points& coordinates,
               const MoveOptions& options = {}) const;

  // For algorithms of many passes: the points that this rank owns, by position.
  // The views last while the tree does, and a column's until it is set again.

  Eigen::Map<const Eigen::VectorX<std::int64_t>> owned_ids() const;
  // As a rule sees them: wrapped into the box, scaled, or as unit vectors.
  Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>> owned_coordinates()
      const;
  template <class Named>
  auto owned_values(Named /*column*/) const {
    using Element = typename Named::Element;
    [[maybe_unused]] const auto* const first =
        static_cast<const Element*>(WordsOf(Named::kName));
    if constexpr (internal::Number<typename Named::Value>) {
      return Eigen::Map<const Values<Named>>(first, owned_points());
    } else {
      return std::get<Table<Element>>(owned_column(Named::kName.name));
    }
  }
  // A column of any type, with a row for each point. Throws InputError if the
  // tree has none of that name.
  std::variant<Table<double>, Table<std::int64_t>> owned_column(
      std::string_view name) const;
  // Collective, but it moves no value between ranks.
  template <class Named>
  void SetOwnedValues(Named /*column*/,
                      const Eigen::Ref<const Values<Named>>& values) {
    SetWords(Named::kName, WordsIn(values), true);
  }

  // For Copse's own use.
  KdTree(const Context& context, const Points& points,
         const TreeOptions& options, const internal::TreeLayout& layout);
  using ColumnMap =
      std::map<std::string, std::shared_ptr<const internal::ColumnData>,
               std::less<>>;
  explicit KdTree(std::shared_ptr<internal::TreeData> data,
                  ColumnMap columns = {})
      : data_(std::move(data)), columns_(std::move(columns)) {}
  // Of a saved tree, `data` reads all that is still in the file, and `outline`
  // and the columns may lack it.
  const internal::TreeData& data() const;
  const internal::TreeData& outline() const { return *data_; }
  const ColumnMap& columns() const { return columns_; }
  const internal::ColumnData& column(const internal::ColumnName& name) const;

 private:
  // A view of a table of 8-byte numbers, whose rows lie `row_stride` numbers
  // apart.
  struct WordTable {
    const void* first;
    std::int64_t rows;
    std::int64_t columns;
    std::int64_t row_stride;
  };

  template <class Dense>
  static WordTable WordsIn(const Dense& values) {
    return {values.data(), values.rows(), values.cols(), values.rowStride()};
  }

  const void* WordsOf(const internal::ColumnName& name) const;
  void SetWords(internal::ColumnName name, const WordTable& values,
                bool in_tree_order);

  std::shared_ptr<internal::TreeData> data_;
  ColumnMap columns_;
  bool in_tree_order_ = false;
};

// Collective. `points` is this rank's share, of any size. Throws InputError, on
// every rank, for a coordinate that is not finite or options that do not fit.
KdTree BuildTree(const Context& context, const Points& points,
                 const TreeOptions& options = {});

// Collective. A tree of queries, in the context and the space of `references`.
//
// If the context has one rank, several threads may each build queries, set
// their columns and run them against the same references, all at once, unless a
// Trace is recording.
KdTree BuildQueries(const KdTree& references, const Points& points);

}  // namespace copse
