#include "copse/trees/kd_tree.h"

#include <fmt/format.h>

#include <string>
#include <utility>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/rank_state.h"
#include "copse/trees/internal/decompose.h"
#include "copse/trees/internal/embedding.h"
#include "copse/trees/internal/local_build.h"
#include "copse/trees/internal/page_cache.h"
#include "copse/trees/internal/skeleton.h"

namespace copse {
namespace {

using internal::TreeData;

constexpr int kDefaultLeafSize = 32;
constexpr int kMaxLeafSize = 1 << 16;

// A rank numbers its nodes, up to two a point, in 32 bits.
constexpr std::int64_t kMaxPointsPerRank = 1'000'000'000;

std::shared_ptr<TreeData> NewTreeData(const Context& context) {
  auto& cache = context.state().Attached<internal::PageCache>();
  return {
      new TreeData{.context = context, .epoch = internal::NextEpoch(context)},
      [&cache](const TreeData* tree) {
        cache.ForgetTree(tree->epoch);
        delete tree;
      }};
}

// What must be the same on all ranks.
std::vector<double> Settings(const Points& points, const TreeOptions& options) {
  std::vector<double> settings = options.space.sides();
  settings.insert(settings.begin(), {static_cast<double>(points.cols()),
                                     static_cast<double>(options.leaf_size),
                                     options.space.on_sphere() ? 1.0 : 0.0});
  return settings;
}

void CheckArguments(const Points& points, const TreeOptions& options,
                    const std::vector<double>& settings_of_first, int rank) {
  if (static_cast<double>(points.cols()) != settings_of_first[0]) {
    throw InputError(
        fmt::format("points have {} coordinates on rank {}, but {} on rank 0",
                    points.cols(), rank, settings_of_first[0]));
  }
  if (Settings(points, options) != settings_of_first) {
    throw InputError(
        fmt::format("the tree's options on rank {} are not rank 0's", rank));
  }
  if (options.leaf_size < 0 || options.leaf_size > kMaxLeafSize) {
    throw InputError(fmt::format("the leaf size must be from 1 to {}, not {}",
                                 kMaxLeafSize, options.leaf_size));
  }
  if (points.rows() > kMaxPointsPerRank) {
    throw InputError(fmt::format(
        "rank {} has {} points, over the limit of {}: use more ranks", rank,
        points.rows(), kMaxPointsPerRank));
  }
}

}  // namespace

KdTree::KdTree(const Context& context, const Points& points,
               const TreeOptions& options, const internal::TreeLayout& layout)
    : data_(NewTreeData(context)) {
  const internal::Runtime::Call call(context.state().runtime);
  const internal::TraceSpan span(context.state().runtime.tracer(), "phase",
                                 "build");
  const double start = internal::Now();
  TreeData& tree = *data_;
  tree.layout = layout;
  tree.leaf_size = options.leaf_size > 0 ? options.leaf_size : kDefaultLeafSize;
  tree.given_offsets = ShareOffsets(context, points.rows());
  tree.shares = {tree.given_offsets.back(),
                 layout.owners > 0 ? layout.owners : context.size()};

  for (int rank = 0; rank <= context.size(); ++rank) {
    tree.owned_offsets.push_back(tree.shares.Start(rank));
  }
  const auto settings_of_first = Broadcast(context, Settings(points, options));
  internal::Buffer<double> embedded;
  internal::Rows rows{points.rows(), points.data(), points.row_stride(),
                      points.col_stride(), tree.first_given()};
  Together(context, [&] {
    tree.geometry = internal::ResolveSpace(options.space, points.cols());
    CheckArguments(points, options, settings_of_first, context.rank());
    rows =
        internal::Embed(rows, tree.geometry, context.state().workers, embedded);
  });
  internal::LayOutSkeleton(tree);
  const double point_bytes =
      (tree.dimensions() + 1.0) * internal::kWordBytes +
      2.0 * static_cast<double>(internal::NodeBytes(tree.dimensions())) /
          tree.leaf_size;
  RequireMemory(context, point_bytes * static_cast<double>(tree.own().size),
                "the tree");

  internal::Domain domain =
      internal::Decompose(context, rows, tree.dimensions(), tree.shares);
  Together(context,
           [&] { internal::BuildOwnSubtree(std::move(domain), tree); });
  internal::CompleteSkeleton(tree);

  auto& tally = context.state().Attached<internal::BuildTally>();
  tally = {tally.seconds + internal::Now() - start, tally.trees + 1,
           tally.points + size()};
}

const Context& KdTree::context() const { return data_->context; }
std::int64_t KdTree::size() const { return data_->shares.total; }
std::int64_t KdTree::given_points() const { return data_->given(); }
std::int64_t KdTree::owned_points() const { return data_->own().size; }
int KdTree::dimensions() const { return data_->dimensions(); }

Space KdTree::space() const {
  if (data_->geometry.on_sphere) return Space::Sphere();
  std::vector<double> sides = data_->geometry.periods;
  std::ranges::replace(sides, kInfinity, 0);
  return Space::Periodic(sides);
}

Eigen::Map<const Eigen::VectorX<std::int64_t>> KdTree::owned_ids() const {
  return {data_->ids.data(), owned_points()};
}

Eigen::Map<const Eigen::MatrixXd, 0, Eigen::OuterStride<>>
KdTree::owned_coordinates() const {
  return {data_->coordinates.data(), owned_points(), dimensions(),
          Eigen::OuterStride<>(data_->axis_stride())};
}

const internal::ColumnData& KdTree::column(
    const internal::ColumnName& name) const {
  const auto found = columns_.find(name.name);
  if (found == columns_.end() || found->second->is_integer != name.is_integer) {
    throw InputError(fmt::format("no column '{}' of {} was set on the tree",
                                 name.name,
                                 name.is_integer ? "integers" : "doubles"));
  }
  return *found->second;
}

const void* KdTree::WordsOf(const internal::ColumnName& name) const {
  return column(name).values.data();
}

void KdTree::SetWords(const internal::ColumnName& name, const void* values,
                      std::int64_t count, bool in_tree_order) {
  using internal::kWordBytes;
  const internal::Runtime::Call call(context().state().runtime);
  internal::Bytes words;
  Together(context(), [&] {
    const std::int64_t points = in_tree_order ? owned_points() : given_points();
    if (count != points) {
      throw InputError(fmt::format(
          "the column '{}' has {} values for the {} points of rank {}",
          name.name, count, points, context().rank()));
    }
    words.resize(data_->axis_stride() * kWordBytes);
  });
  const std::size_t bytes = owned_points() * kWordBytes;
  if (in_tree_order) {
    std::copy_n(static_cast<const std::byte*>(values), bytes, words.data());
  } else {
    internal::LookUpRowBytes(
        context(),
        {data_->givers(), std::span(data_->ids).first(owned_points()),
         kWordBytes},
        values, words.data());
  }
  std::ranges::fill(std::span(words).subspan(bytes), std::byte{0});
  columns_[std::string(name.name)] =
      std::make_shared<internal::ColumnData>(internal::ColumnData{
          std::move(words), name.is_integer, internal::NextEpoch(context())});
}

KdTree BuildTree(const Context& context, const Points& points,
                 const TreeOptions& options) {
  return {context, points, options, {}};
}

}  // namespace copse
