#include <numeric>

#include "copse/framework/checker/awkward_points.h"
#include "copse/tests/support/ranks.h"

namespace copse::test {
namespace {

using internal::AwkwardPoints;
using internal::Node;
using internal::TreeData;

// Checks boxes, sizes and lowest ids at and below one of the rank's own nodes.
void ExpectSound(const TreeData& tree, int index, const Matrix<double>& all) {
  const Node& node = tree.node(index);
  const std::int64_t* first = &tree.ids[node.first - tree.own().first];
  const std::vector<std::int64_t> ids(first, first + node.size);
  const Matrix<double> points = all(ids, Eigen::all);
  EXPECT_EQ(node.lowest_id, std::ranges::min(ids));
  for (int axis = 0; axis < tree.dimensions(); ++axis) {
    EXPECT_EQ(node.low(axis), points.col(axis).minCoeff());
    EXPECT_EQ(node.high(axis), points.col(axis).maxCoeff());
  }
  if (node.is_leaf()) {
    EXPECT_LE(node.size, tree.leaf_size);
    return;
  }
  EXPECT_EQ(tree.node(node.child).size + tree.node(node.child + 1).size,
            node.size);
  ExpectSound(tree, node.child, all);
  ExpectSound(tree, node.child + 1, all);
}

TEST(KdTree, HoldsEveryPointOnceInTightBoxesAndEvenShares) {
  for (int seed = 0; seed < 25; ++seed) {
    SCOPED_TRACE(seed);
    const int count = seed < 20 ? Draw(seed, 0, 1, 300) : 40'000;
    const Matrix<double> all = AwkwardPoints(seed, count, Draw(seed, 1, 1, 5));
    const Context& context = World(1 + seed % 2);
    const KdTree tree = BuildTree(context, ShareOf(context, all),
                                  {.leaf_size = Draw(seed, 2, 1, 40)});
    const TreeData& data = tree.data();
    EXPECT_NEAR(tree.owned_points(), 1.0 * count / context.size(), 0.999);
    if (tree.owned_points() > 0) ExpectSound(data, data.own_root(), all);

    auto ids = AllGather(
        context,
        std::vector(data.ids.begin(), data.ids.begin() + tree.owned_points()));
    std::ranges::sort(ids);
    std::vector<std::int64_t> each(count);
    std::iota(each.begin(), each.end(), 0);
    EXPECT_EQ(ids, each);
    EXPECT_EQ(data.node(0).high(0), all.col(0).maxCoeff());
  }
}

#ifdef __SSE3__
TEST(KdTree, SplitsDuplicatesWhereDenormalsAreTakenForZero) {
  const Matrix<double> all = Matrix<double>::Zero(40'000, 2);
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
  const KdTree tree = BuildTree(World(1), ShareOf(World(1), all));
  _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_OFF);
  ExpectSound(tree.data(), tree.data().own_root(), all);
}
#endif

TEST(KdTree, ScalesByAPowerOfTwoWithinTheLimits) {
  const Matrix<double> all = AwkwardPoints(1, 200, 2);
  const KdTree tree =
      BuildTree(World(), ShareOf(World(), all), {Space::Periodic({2, 0})});
  const KdTree scaled = tree.ScaledByPowerOfTwo(-3);
  EXPECT_NE(scaled, tree);
  EXPECT_EQ(scaled.owned_ids(), tree.owned_ids());
  EXPECT_EQ(scaled.owned_coordinates(), tree.owned_coordinates() / 8);
  EXPECT_THAT(scaled.space().sides(), testing::ElementsAre(0.25, 0));
  ExpectSound(scaled.data(), scaled.data().own_root(), all / 8);
  EXPECT_THAT([&] { tree.ScaledByPowerOfTwo(498); }, Refuses("1e150"));
  EXPECT_THAT(
      [&] { BuildTree(World(), all, {Space::Sphere()}).ScaledByPowerOfTwo(1); },
      Refuses("sphere"));
}

TEST(KdTree, TakesAnyStridedViewOrNumberType) {
  const Matrix<double> mine = ShareOf(World(), AwkwardPoints(2, 200, 3));
  const Eigen::MatrixXd by_column = mine;
  Matrix<double> wide = Matrix<double>::Zero(mine.rows(), 5);
  wide.middleCols(1, 3) = mine;
  const Eigen::MatrixXf floats = mine.cast<float>();  // The lattice is exact.
  const auto coordinates = [](const Points& points) {
    return BuildTree(World(), points).data().coordinates;
  };
  const auto expected = coordinates(mine);
  EXPECT_EQ(coordinates(by_column), expected);
  EXPECT_EQ(coordinates(wide.middleCols(1, 3)), expected);
  EXPECT_EQ(coordinates(floats), expected);
}

TEST(KdTree, ABadCoordinateOnTheLastRankIsNamedOnAll) {
  for (const double bad : {double{NAN}, double{INFINITY}, -1e200}) {
    Matrix<double> all = AwkwardPoints(0, 100, 2);
    all(99, 1) = bad;
    EXPECT_THAT([&] { BuildTree(World(), ShareOf(World(), all)); },
                Refuses("row 99: coordinate 1"));
  }
}

TEST(KdTree, RefusesOptionsThatDoNotFit) {
  const Matrix<double> points = Matrix<double>::Constant(2, 2, 91);
  const auto build = [&](const TreeOptions& options) {
    return [&points, options] { BuildTree(World(), points, options); };
  };
  EXPECT_THAT(build({Space::Periodic({1, 1, 1})}), Refuses("3 sides"));
  EXPECT_THAT(build({Space::Periodic({-1})}), Refuses("must be positive"));
  EXPECT_THAT(build({Space::Sphere()}), Refuses("latitude beyond 90"));
  EXPECT_THAT(build({.leaf_size = -1}), Refuses("leaf size"));
  EXPECT_THAT([] { BuildTree(World(), Matrix<double>(0, 5000)); },
              Refuses("1 to 4096"));
  if (World().size() == 1) return;
  EXPECT_THAT([] { BuildTree(World(), Matrix<double>(0, 1 + World().rank())); },
              Refuses("rank 1 has dimensions = 2"));
}

}  // namespace
}  // namespace copse::test
