#include "copse/trees/kd_tree.h"

#include <fmt/core.h>

#include <string>
#include <utility>

#include "copse/comm/collectives.h"
#include "copse/comm/internal/rank_state.h"
#include "copse/trees/internal/column_transfer.h"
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
                                     options.space.is_sphere() ? 1.0 : 0.0});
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
  TreeData& tree = *data_;
  tree.layout = layout;
  tree.leaf_size = options.leaf_size > 0 ? options.leaf_size : kDefaultLeafSize;
  tree.given_offsets = ShareOffsets(context, points.rows());
  tree.shares = {tree.given_offsets.back(),
                 layout.owners > 0 ? layout.owners : context.size()};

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
}

const Context& KdTree::context() const { return data_->context; }
std::int64_t KdTree::size() const { return data_->shares.total; }
std::int64_t KdTree::given_points() const { return data_->given(); }
std::int64_t KdTree::owned_points() const { return data_->own().size; }
int KdTree::dimensions() const { return data_->dimensions(); }

bool KdTree::HasWords(std::string_view name) const {
  return data_->columns.contains(name);
}

void KdTree::SetWords(std::string_view name, bool is_integer,
                      const void* values, std::int64_t count) {
  const internal::Runtime::Call call(context().state().runtime);
  Together(context(), [&] {
    if (count == given_points()) return;
    throw InputError(fmt::format(
        "the column '{}' has {} values for the {} points of rank {}", name,
        count, given_points(), context().rank()));
  });
  data_->columns[std::string(name)] = {
      internal::ToTreeOrder(*data_, static_cast<const std::byte*>(values)),
      is_integer, internal::NextEpoch(context())};
}

KdTree BuildTree(const Context& context, const Points& points,
                 const TreeOptions& options) {
  return {context, points, options, {}};
}

}  // namespace copse
