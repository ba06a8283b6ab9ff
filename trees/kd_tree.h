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
  // The largest number of points in a leaf, or 0 to let Copse choose. It
  // affects the speed, but no exact result.
  int leaf_size = 0;
};

class KdTree;

// Further changes that `KdTree::Moved` can make.
struct MoveOptions {
  // The points to drop, as row numbers in the coordinates that this rank
  // passes. Their coordinates are ignored, and their ids are never used again.
  std::vector<std::int64_t> removed{};
  // The points to add, as a tree with the same columns. Each one's new id is
  // its id in that tree plus the number of ids that have been used so far.
  const KdTree* added = nullptr;
  // If true, the ranks get equal shares of the time that the points have taken
  // as this tree's queries, and not equal numbers of points.
  bool balance_by_cost = false;
};

// A kd-tree over the points of all ranks. Each rank owns the points in one
// region of space, its domain. These are usually not the points that the rank
// gave, that is, passed to `BuildTree`.
//
// A point's id is its row number plus the number of rows that lower ranks gave.
// Its position is its number in tree order, counted over all ranks. Nearby
// points have nearby positions, and each rank owns one range of positions.
//
// Results and columns have one row for each point. Normally a rank has the rows
// of the points that it gave. If the tree is `InTreeOrder`, it has the rows of
// the points that it owns instead. That exception applies wherever a header
// speaks of the rows that a rank gave.
//
// The tree keeps its own copy of the points. Copies of a KdTree are cheap, and
// share those points. But setting a column on one copy does not set it on the
// others.
class KdTree {
  // The type of a column's values: a vector, or a matrix with a row for each
  // point.
  template <class Named>
  using Values = std::conditional_t<internal::Number<typename Named::Value>,
                                    Eigen::VectorX<typename Named::Element>,
                                    Matrix<typename Named::Element>>;

  template <class T>
  using Table = Eigen::Map<const Eigen::MatrixX<T>, 0, Eigen::OuterStride<>>;

 public:
  const Context& context() const;
  // The number of points on all ranks together.
  std::int64_t size() const;
  // The number of points that this rank gave.
  std::int64_t given_points() const;
  // The number of points that this rank owns.
  std::int64_t owned_points() const;
  // The number of axes as a rule sees them, which is 3 on the sphere.
  int dimensions() const;
  // The tree's space. If it is periodic, it has a side for each axis.
  Space space() const;
  // The bounding box of all the points, as a rule sees them. Each axis has a
  // row with its lowest and highest coordinate. If there are no points, the
  // lowest is infinity and the highest is minus infinity.
  Eigen::Map<const Matrix<double>> bounding_box() const;
  // Collective. Returns the smallest absolute value of any coordinate other
  // than 0, or 0 if there is no such coordinate.
  double SmallestMagnitude() const;

  // Returns true if the two trees share their points, and so count as one set.
  // Their columns may still differ.
  bool operator==(const KdTree& other) const { return data_ == other.data_; }

  // Returns a text that identifies the tree's points and each of its columns.
  // Trees with equal labels have equal contents, so `RequireSame` can use it to
  // check that all ranks have passed the same tree.
  std::string Fingerprint() const;

  // Collective. Sets a column. `values` has an entry for each of this rank's
  // rows, in the same order. For a column of arrays, it is a matrix with a row
  // for each point.
  template <class Named>
  void SetColumn(Named /*column*/,
                 const Eigen::Ref<const Values<Named>>& values) {
    SetWords(Named::kName, WordsIn(values), in_tree_order_);
  }

  // These set a column whose name and width are known only at run time.
  void SetColumn(std::string_view name,
                 const Eigen::Ref<const Matrix<double>>& values);
  void SetColumn(std::string_view name,
                 const Eigen::Ref<const Matrix<std::int64_t>>& values);

  template <class Named>
  bool HasColumn(Named /*column*/) const {
    return columns_.contains(Named::kName.name);
  }

  // Collective, but no point moves between ranks. Returns a new set of points,
  // whose coordinates and box are this tree's multiplied by 2^exponent. The
  // ids, positions and columns stay the same. Scaling by a power of two changes
  // the unit of length without any rounding.
  //
  // Throws InputError on the sphere, with the cosine distance, if the exponent
  // is outside -1000 to 1000, or if a coordinate or a side would exceed its
  // limit.
  KdTree ScaledByPowerOfTwo(int exponent) const;

  // Returns a copy of the tree in which a rank's rows are the points that it
  // owns, in order of position. Results are then not sent back to the ranks
  // that gave the points, and `owned_ids` says which point each row belongs to.
  // Ids inside a result still refer to the rows of the input.
  KdTree InTreeOrder() const;
  bool in_tree_order() const { return in_tree_order_; }
  // The number of rows that this rank has in a result or a column.
  std::int64_t rows() const {
    return in_tree_order_ ? owned_points() : given_points();
  }

  // Collective. Returns a tree in which the same points have new coordinates,
  // and keep their ids and columns. `coordinates` has a row for each point that
  // this rank owns, in the form that `BuildTree` takes. The domains are kept
  // for as long as they are balanced, and only the points that leave their
  // domain are sent. The new tree is `InTreeOrder`.
  //
  // Once points have been removed, the ids have gaps and may exceed `size()`.
  // Once points have been added, each rank counts as having given an even share
  // of all the ids.
  KdTree Moved(const Points& coordinates,
               const MoveOptions& options = {}) const;

  // The following are for algorithms of many passes. They deal with the points
  // that this rank owns, in order of position. The views that they return are
  // valid for as long as the tree exists, or for a column until it is set
  // again.

  Eigen::Map<const Eigen::VectorX<std::int64_t>> owned_ids() const;
  // The coordinates as a rule sees them: wrapped into a periodic box, scaled,
  // or turned into unit vectors, as the space requires.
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
  // Returns a column of any type, with a row for each point. Throws InputError
  // if the tree has no column of that name.
  std::variant<Table<double>, Table<std::int64_t>> owned_column(
      std::string_view name) const;
  // Collective, but no value moves between ranks. Sets a column from values for
  // the points that this rank owns.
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
  // For a saved tree, `data` first reads whatever is still in the file.
  // `outline` and the columns do not, so they may be incomplete.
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

// Collective. Builds a tree of the points of all ranks. `points` is this rank's
// share, which may be of any size. Throws InputError on every rank if a
// coordinate is not finite, or if the options do not suit the points.
KdTree BuildTree(const Context& context, const Points& points,
                 const TreeOptions& options = {});

// Collective. Builds a tree of queries, with the same context and space as
// `references`.
//
// If the context has one rank, several threads may use the same references at
// once. Each may build queries, set their columns and run them. That is not
// allowed while a Trace is recording.
KdTree BuildQueries(const KdTree& references, const Points& points);

}  // namespace copse
