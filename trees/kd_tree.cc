#include "copse/trees/kd_tree.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <string>
#include <utility>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/comm/threads.h"
#include "copse/trees/internal/assemble.h"
#include "copse/trees/internal/contraction.h"
#include "copse/trees/internal/embedding.h"
#include "copse/trees/internal/page.h"

namespace copse {
namespace {

using internal::TreeData;

constexpr int kDefaultLeafSize = 32;
constexpr int kMaxLeafSize = 1 << 16;

std::string Describe(const Space& space) {
  if (space.on_sphere()) return "sphere";
  std::string text =
      space.sides().empty()
          ? "open"
          : fmt::format("box of {}", fmt::join(space.sides(), " x "));
  if (!space.is_euclidean()) text += ", metric = " + space.metric();
  if (space.means().empty()) return text;
  return fmt::format("{}, means = {}, deviations = {}", text,
                     fmt::join(space.means(), " "),
                     fmt::join(space.deviations(), " "));
}

std::string KindOfValues(const internal::ColumnName& name) {
  const char* const numbers = name.is_integer ? "integers" : "doubles";
  if (name.width == internal::kAnyWidth)
    return fmt::format("vectors of {}", numbers);
  return name.width == 1 ? numbers
                         : fmt::format("arrays of {} {}", name.width, numbers);
}

void CheckArguments(const Points& points, const TreeOptions& options,
                    int rank) {
  if (options.leaf_size < 0 || options.leaf_size > kMaxLeafSize) {
    throw InputError(fmt::format("the leaf size must be from 1 to {}, not {}",
                                 kMaxLeafSize, options.leaf_size));
  }
  internal::CheckPointsOfRank(rank, points.rows());
}

void CheckScaling(const TreeData& tree, int exponent) {
  if (tree.geometry.on_sphere) {
    throw InputError("points on the sphere cannot be scaled");
  }
  if (tree.geometry.metric.is_cosine) {
    throw InputError("points with the cosine distance cannot be scaled");
  }
  const auto fits = [&](double length) {
    return std::abs(std::ldexp(length, exponent)) <= internal::kMaxCoordinate;
  };
  bool all_fit = exponent >= -1000 && exponent <= 1000;
  if (tree.shares.total > 0) {
    const std::span box(tree.node(0).box(), std::size_t{2} * tree.dimensions());
    all_fit = all_fit && std::ranges::all_of(box, fits);
  }
  for (const double side : tree.geometry.periods) {
    if (std::isinf(side)) continue;
    all_fit = all_fit && fits(side) && std::ldexp(side, exponent) > 0;
  }
  if (all_fit) return;
  throw InputError(fmt::format(
      "the points or their box cannot be scaled by 2^{}: the limits are "
      "2^-1000 to 2^1000, and 1e150 for a coordinate",
      exponent));
}

// Infinite if all are 0. Magnitudes are ordered as their bits are, and a loop
// over those vectorizes. Taking 1 from them makes a zero the highest of all.
double SmallestOwnCoordinate(const TreeData& tree) {
  const auto of_range = [&](std::int64_t begin, std::int64_t end) {
    auto below = std::bit_cast<std::uint64_t>(kInfinity) - 1;
    for (const double x :
         std::span(tree.coordinates).subspan(begin, end - begin)) {
      below = std::min(below, std::bit_cast<std::uint64_t>(std::abs(x)) - 1);
    }
    return std::bit_cast<double>(below + 1);
  };
  // The padding is zeros.
  return std::ranges::min(
      MapRanges(tree.context, std::ssize(tree.coordinates), 1 << 16, of_range));
}

void Scale(TreeData& tree, double factor) {
  for (double& side : tree.geometry.periods) side *= factor;
  for (double& deviation : tree.geometry.deviations) deviation /= factor;
  for (double& coordinate : tree.coordinates) coordinate *= factor;
  for (int node = 1; node < 1 << tree.splits.levels(); ++node)
    tree.splits[node].key.value *= factor;
  for (std::int64_t index = 0; index < tree.node_count(); ++index) {
    internal::Node& node = tree.node(index);
    for (int end = 0; end < 2 * tree.dimensions(); ++end) {
      node.box()[end] *= factor;
    }
    const int split_axis = node.axis;
    internal::MeasureNode(node, tree.dimensions());
    node.axis = split_axis;
  }
}

}  // namespace

KdTree::KdTree(const Context& context, const Points& points,
               const TreeOptions& options, const internal::TreeLayout& layout) {
  const internal::BuildSpan span(context);
  RequireSame(context, "BuildTree", [&] {
    return fmt::format("dimensions = {}, space = {}, leaf_size = {}",
                       points.cols(), Describe(options.space),
                       options.leaf_size);
  });
  if (context.rank() == 0) internal::WarnOfContraction();
  data_ = internal::NewTreeData(context);
  TreeData& tree = *data_;
  tree.layout = layout;
  tree.leaf_size = options.leaf_size > 0 ? options.leaf_size : kDefaultLeafSize;
  tree.given_offsets = ShareOffsets(context, points.rows());
  tree.shares = {tree.given_offsets.back(),
                 layout.owners > 0 ? layout.owners : context.size()};

  internal::Buffer<double> embedded;
  internal::Rows rows{points.rows(), points.data(), points.row_stride(),
                      points.col_stride(), tree.first_given()};
  Together(context, [&] {
    tree.geometry = internal::ResolveSpace(options.space, points.cols());
    CheckArguments(points, options, context.rank());
    // Before the points are read, where that takes no further message. They may
    // be a mapped file that is far larger than the memory.
    if (context.size() == 1)
      internal::RequireMemoryToBuild(tree, rows.count, 0);
    rows = internal::Embed(rows, tree.geometry, context.workers(), embedded);
  });
  internal::BuildFromRows(rows, tree);
  span.Finish(tree);
}

KdTree KdTree::InTreeOrder() const {
  KdTree copy = *this;
  copy.in_tree_order_ = true;
  return copy;
}

const Context& KdTree::context() const { return data_->context; }
std::int64_t KdTree::size() const { return data_->shares.total; }
std::int64_t KdTree::given_points() const { return data_->given(); }
std::int64_t KdTree::owned_points() const { return data_->own().size; }
int KdTree::dimensions() const { return data_->dimensions(); }

Space KdTree::space() const { return internal::SpaceOf(data_->geometry); }

const TreeData& KdTree::data() const {
  if (data_->unread) data_->unread->ReadAll(context());
  return *data_;
}

Eigen::Map<const Matrix<double>> KdTree::bounding_box() const {
  return {data_->node(0).box(), dimensions(), 2};
}

double KdTree::SmallestMagnitude() const {
  std::atomic<double>& kept = data_->findings->smallest_coordinate;
  if (kept < 0) kept = SmallestOwnCoordinate(*data_);
  const double smallest = AllReduce(context(), kept.load(), std::ranges::min);
  return smallest < kInfinity ? smallest : 0;
}

Eigen::Map<const Eigen::VectorX<std::int64_t>> KdTree::owned_ids() const {
  return {data().ids.data(), owned_points()};
}

Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>
KdTree::owned_coordinates() const {
  return {data().coordinates.data(), owned_points(), dimensions(),
          Eigen::OuterStride<>(data_->axis_stride())};
}

const internal::ColumnData& KdTree::column(
    const internal::ColumnName& name) const {
  const auto found = columns_.find(name.name);
  if (found == columns_.end() || found->second->is_integer != name.is_integer ||
      (found->second->width != name.width &&
       name.width != internal::kAnyWidth)) {
    throw InputError(fmt::format("no column '{}' of {} was set on the tree",
                                 name.name, KindOfValues(name)));
  }
  return *found->second;
}

std::string KdTree::Fingerprint() const {
  std::string label = fmt::format("tree #{}", data_->epoch);
  for (const auto& [name, column] : columns_) {
    label += fmt::format(" with '{}' #{}", name, column->epoch);
  }
  return in_tree_order_ ? label + " in tree order" : label;
}

KdTree KdTree::ScaledByPowerOfTwo(int exponent) const {
  const internal::Runtime::Call call(context().runtime());
  RequireSame(context(), "ScaledByPowerOfTwo",
              fmt::format("tree = {}, exponent = {}", Fingerprint(), exponent));
  CheckScaling(*data_, exponent);
  const double words =
      (dimensions() + 1.0) * static_cast<double>(owned_points());
  RequireMemory(
      context(),
      words * internal::kWordBytes + static_cast<double>(data_->nodes.size()),
      "the tree in another unit");
  KdTree scaled = *this;
  scaled.data_ = internal::NewTreeData(context());
  Together(context(), [&] {
    TreeData copy = data();
    copy.epoch = scaled.data_->epoch;
    copy.findings = scaled.data_->findings;
    copy.unread.reset();
    Scale(copy, std::ldexp(1.0, exponent));
    *scaled.data_ = std::move(copy);
  });
  return scaled;
}

const void* KdTree::WordsOf(const internal::ColumnName& name) const {
  data();
  return column(name).values.data();
}

auto KdTree::owned_column(std::string_view name) const
    -> std::variant<Table<double>, Table<std::int64_t>> {
  const auto found = columns_.find(name);
  if (found == columns_.end()) {
    throw InputError(fmt::format("no column '{}' was set on the tree", name));
  }
  const internal::ColumnData& column = *found->second;
  const auto table = [&]<class T>(T /*element*/) {
    return Table<T>(reinterpret_cast<const T*>(column.values.data()),
                    owned_points(), column.width,
                    Eigen::OuterStride<>(data().axis_stride()));
  };
  if (column.is_integer) return table(std::int64_t{});
  return table(double{});
}

void KdTree::SetColumn(std::string_view name,
                       const Eigen::Ref<const Matrix<double>>& values) {
  SetWords({name, false, internal::kAnyWidth}, WordsIn(values), in_tree_order_);
}

void KdTree::SetColumn(std::string_view name,
                       const Eigen::Ref<const Matrix<std::int64_t>>& values) {
  SetWords({name, true, internal::kAnyWidth}, WordsIn(values), in_tree_order_);
}

void KdTree::SetWords(internal::ColumnName name, const WordTable& values,
                      bool in_tree_order) {
  using internal::kWordBytes;
  const internal::Runtime::Call call(context().runtime());
  RequireSame(context(), in_tree_order ? "SetOwnedValues" : "SetColumn",
              fmt::format("tree = tree #{}, column = '{}' of {}", data_->epoch,
                          name.name, KindOfValues(name)));
  if (name.width == internal::kAnyWidth) {
    name.width = static_cast<int>(
        AllReduce(context(), values.columns, std::ranges::max));
  }
  const std::size_t stride = data_->axis_stride() * kWordBytes;
  const bool is_strided =
      !in_tree_order && (values.row_stride != 1 || name.width > 1);
  internal::Bytes words;
  internal::Bytes strided_component;
  Together(context(), [&] {
    const std::int64_t points = in_tree_order ? owned_points() : given_points();
    if (values.rows != points) {
      throw InputError(fmt::format(
          "the column '{}' has {} values for the {} points of rank {}",
          name.name, values.rows, points, context().rank()));
    }
    if (values.rows > 0 && values.columns != name.width) {
      throw InputError(
          fmt::format("the column '{}' takes {} numbers for each point, not {}",
                      name.name, name.width, values.columns));
    }
    words.resize(name.width * stride);
    if (is_strided) strided_component.resize(values.rows * kWordBytes);
  });
  // Each component of an array lies by itself, as each axis does.
  const std::size_t bytes = owned_points() * kWordBytes;
  for (int component = 0; component < name.width; ++component) {
    const std::byte* const first =
        static_cast<const std::byte*>(values.first) + component * kWordBytes;
    std::byte* const to = &words[component * stride];
    if (std::byte* const copy = in_tree_order ? to : strided_component.data();
        in_tree_order || is_strided) {
      ForEachIndex(context(), values.rows, [=](std::int64_t row) {
        std::copy_n(first + row * values.row_stride * kWordBytes, kWordBytes,
                    copy + row * kWordBytes);
      });
    }
    if (!in_tree_order) {
      internal::LookUpRowBytes(
          context(),
          {data_->givers(), std::span(data().ids).first(owned_points()),
           kWordBytes},
          is_strided ? strided_component.data() : first, to);
    }
    std::fill(to + bytes, to + stride, std::byte{0});
  }
  // All empty columns are alike, so cached pages need not be fetched again.
  const std::uint64_t epoch =
      name.width == 0 ? 0 : internal::NextEpoch(context());
  columns_[std::string(name.name)] =
      std::make_shared<internal::ColumnData>(internal::ColumnData{
          std::move(words), name.is_integer, name.width, epoch});
}

KdTree BuildTree(const Context& context, const Points& points,
                 const TreeOptions& options) {
  return {context, points, options, {}};
}

KdTree BuildQueries(const KdTree& references, const Points& points) {
  const TreeData& tree = references.outline();
  const int columns = tree.geometry.on_sphere ? 2 : tree.dimensions();
  const internal::Runtime::Call call(tree.context.runtime());
  Together(tree.context, [&] {
    if (points.cols() == columns) return;
    throw InputError(fmt::format(
        "the queries have {} coordinates, but the points to search have {}",
        points.cols(), columns));
  });
  return {tree.context, points, {references.space()}, tree.layout};
}

}  // namespace copse
