#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "copse/cli/kernel_command.h"
#include "copse/cli/remarks.h"
#include "copse/kernels/hdbscan.h"
#include "copse/kernels/internal/on_threads.h"
#include "copse/trees/internal/rank_range.h"

namespace copse::cli {
namespace {

// Collective. The tree as the hdbscan package lays it out, with a row for each
// cluster but the root, and then one for each point. Clusters are numbered on
// from the last row of the input.
Matrix<double> EdgesOf(const CondensedTree& tree, const KdTree& points,
                       const KernelRun& work) {
  const Context& context = work.context;
  const std::int64_t own = tree.parents.size();
  const auto clusters = ShareOffsets(context, own);
  if (clusters.back() == 0) return Matrix<double>(0, 4);
  const std::int64_t first = clusters[context.rank()];
  const std::int64_t first_row =
      ShareOffsets(context, points.rows())[context.rank()];
  const auto owned = points.owned_ids();
  const auto ids = internal::VectorOf(context, points.rows(), [&](auto row) {
    return points.in_tree_order() ? owned[row] : first_row + row;
  });
  const auto rows = work.AsInputRows(ids);
  const std::int64_t root = work.inputs.input.all_rows();
  Matrix<double> edges;
  Together(context,
           [&] { edges = Unfilled<Matrix<double>>(own + ids.size(), 4); });
  const auto places = internal::VectorOf(context, edges.rows(), [&](auto i) {
    const auto set = [&](auto parent, auto child, double lambda, auto size) {
      edges.row(i) << static_cast<double>(root + parent),
          static_cast<double>(child), work.unit.InDegrees(lambda),
          static_cast<double>(size);
    };
    if (i < own) {
      set(tree.parents[i], root + first + i, tree.births[i], tree.sizes[i]);
      return first + i - 1;
    }
    set(tree.point_clusters[i - own], rows[i - own],
        tree.point_lambdas[i - own], 1);
    return clusters.back() - 1 + ids[i - own];
  });
  const internal::EvenShares shares{clusters.back() - 1 + points.size(),
                                    context.size()};
  return PlaceRows(
      context, edges, places,
      shares.Start(context.rank() + 1) - shares.Start(context.rank()));
}

class HdbscanCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"hdbscan", "find clusters of any density, and label the noise",
            "--input points.npy --min-cluster-size 10 --output out"};
  }
  Abilities abilities() const override {
    return {.query = true, .sphere = true, .metric = true, .groups = true};
  }

  std::vector<Option> Options() override {
    return {
        {"min-cluster-size", "N", "Fewest points in a cluster; 2 or more",
         &min_cluster_size_, "", "50"},
        {"min-samples", "N",
         "Points to judge density by (default: cluster size)", &min_samples_},
        Rare({"selection", "NAME",
              "eom (default), or leaf for the finest clusters", &method_}),
        Rare({"selection-epsilon", "E",
              "Do not split a cluster below this distance", &epsilon_}),
        Rare({"allow-single-cluster", "",
              "Allow all the points to form one cluster",
              &selection_.allow_single_cluster})};
  }

  Words Prepare(const CommonOptions& common) override {
    RequireWithin("min-cluster-size", min_cluster_size_, 2, INFINITY);
    if (!min_samples_) min_samples_ = min_cluster_size_;
    RequireWithin("min-samples", min_samples_, 1, 1e6);
    RequireWithin("selection-epsilon", epsilon_, 0, INFINITY);
    RequireOneOrder(common);
    selection_.method = static_cast<HdbscanSelection::Method>(
        ChoiceOf("selection", method_.value_or("eom"), {"eom", "leaf"}));
    selection_.epsilon = common.ForLengths().InDegrees(epsilon_.value_or(0));
    Words results = {"labels", "probabilities", "outlier_scores",
                     "condensed_tree"};
    if (common.query.is_given())
      results.insert(results.end(), {"query_labels", "query_probabilities"});
    return results;
  }

  void Compute(KernelRun& work) const override {
    Input& input = work.inputs.input;
    const KdTree points = work.Build(input);
    const HdbscanHierarchy hierarchy(
        points, {min_cluster_size_.value_or(0), min_samples_}, work.run);
    HdbscanClusters clusters = hierarchy.Clusters(selection_);
    work.AddFor(input, "labels", std::move(clusters.labels));
    work.AddFor(input, "probabilities", std::move(clusters.probabilities));
    work.AddFor(input, "outlier_scores", hierarchy.OutlierScores());
    work.Add("condensed_tree", EdgesOf(hierarchy.Condensed(), points, work),
             {"parent", "child", "lambda_val", "child_size"});
    if (!work.inputs.query) return;
    clusters =
        hierarchy.Predict(work.BuildQueries(points), selection_, work.run);
    work.AddRows("query_labels", std::move(clusters.labels));
    work.AddRows("query_probabilities", std::move(clusters.probabilities));
  }

  void Describe(KernelRun& work) const override {
    RemarkOnClusters(
        work,
        fmt::format("Try a smaller --min-cluster-size or --min-samples{}.",
                    selection_.allow_single_cluster
                        ? ""
                        : ", or --allow-single-cluster if the points may be "
                          "all one cluster"));
  }

 private:
  std::optional<std::int64_t> min_cluster_size_;
  std::optional<std::int64_t> min_samples_;
  std::optional<std::string> method_;
  std::optional<double> epsilon_;
  HdbscanSelection selection_;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeHdbscanCommand() {
  return std::make_unique<HdbscanCommand>();
}

}  // namespace copse::cli
