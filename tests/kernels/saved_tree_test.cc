#include "copse/io/saved_tree.h"

#include <fstream>

#include "copse/formulas/over.h"
#include "copse/framework/checker/awkward_points.h"
#include "copse/kernels/emst.h"
#include "copse/kernels/knn.h"
#include "copse/tests/support/oracle.h"
#include "copse/tests/support/ranks.h"
#include "copse/trees/standardize.h"

namespace copse::test {
namespace {

constexpr Column<"name", std::int64_t> kSavedName;
constexpr Column<"colour", std::array<double, 2>> kSavedColour;

std::filesystem::path IndexPath() {
  return std::filesystem::path(testing::TempDir()) / "points.index";
}

// Runs the step on rank 0, as a context of its own.
void OnFirstRank(const std::function<void(const Context&)>& step) {
  if (World().rank() == 0) step(Context(MPI_COMM_SELF, {.threads = 2}));
  Barrier(World());
}

std::vector<std::vector<double>> FindingsIn(const KdTree& tree,
                                            const Matrix<double>& queries) {
  const Context& context = tree.context();
  const auto whole = [&](const auto& array) {
    return WholeFlat(context, array.template cast<double>().eval());
  };
  const KdTree few = BuildQueries(tree, ShareOf(context, queries));
  const Neighbors nearest = Knn(few, tree, {3, INFINITY});
  const auto own_values = [](const auto& pair) {
    return std::array{pair.reference[kSavedName] - (std::int64_t{1} << 60),
                      pair.reference[kSavedColour][1]};
  };
  const auto itself = [](const auto& pair) {
    return pair.distance <= 0 && pair.query.id() == pair.reference.id();
  };
  return {
      whole(nearest.indices), whole(nearest.distances),
      whole(
          Over(tree, tree, {.self_pairs = true}).Where(itself).Sum(own_values)),
      whole(Emst(tree).edges)};
}

TEST(SavedTree, OpensOnAnyRanksWithItsSpaceAndColumns) {
  for (int seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Setting setting(seed);
    setting.layout.saved_chunk_bytes = Draw(seed, 0, 1, 4000);
    const int dimensions = seed % 5 == 0 ? 2 : Draw(seed, 1, 1, 7);
    const int count = seed < 3 ? seed : Draw(seed, 2, 3, 300);
    const Matrix<double> points =
        internal::AwkwardPoints(seed, count, dimensions).array() + 0.01;
    const Matrix<double> queries =
        internal::AwkwardPoints(seed + 1, 9, dimensions).array() + 0.01;
    const Matrix<double> mine = ShareOf(World(), points);
    const Space space =
        std::array{Space::Sphere(), Space().WithMetric("cosine"),
                   DrawSpace(seed, dimensions).WithMetric("minkowski:2.5"),
                   StandardizedSpace(World(), mine),
                   DrawSpace(seed, dimensions)}[seed % 5];
    KdTree tree = setting.Build(points, space);
    tree.SetColumn(kSavedName,
                   (mine.col(0) * 1e6).cast<std::int64_t>().array() +
                       (std::int64_t{1} << 60));
    tree.SetColumn(kSavedColour, mine.col(0) * Eigen::RowVector2d(2, 3));
    const auto expected = FindingsIn(tree, queries);

    SaveTree(tree, IndexPath());
    EXPECT_EQ(FindingsIn(OpenTree(World(), IndexPath()), queries), expected);
    OnFirstRank([&](const Context& alone) {
      const KdTree opened = OpenTree(alone, IndexPath());
      EXPECT_EQ(FindingsIn(opened, queries), expected);
      SaveTree(OpenTree(alone, IndexPath()), IndexPath());
    });
    EXPECT_EQ(FindingsIn(OpenTree(World(), IndexPath()), queries), expected);
  }
}

TEST(SavedTree, OneRankReadsOnlyWhatASearchNeeds) {
  // There are enough axes and queries for matrix products to be considered.
  Matrix<double> points = Matrix<double>::Zero(50'000, 8);
  for (int i = 0; i < 2 * points.rows(); ++i)
    points(i / 2, i % 2) = Draw(1, i, 0, 999'999);
  SaveTree(KdTree(World(), ShareOf(World(), points), {},
                  {.saved_chunk_bytes = 12'288}),
           IndexPath());
  OnFirstRank([&](const Context& alone) {
    const KdTree tree = OpenTree(alone, IndexPath());
    const KdTree few = BuildQueries(tree, points.topRows(5));
    EXPECT_THAT(Flat(Knn(few, tree, {1}).indices),
                testing::ElementsAre(0, 1, 2, 3, 4));
    const auto same = [](const auto& pair) {
      return pair.distance <= 1 && pair.offset(0) == 0;
    };
    EXPECT_EQ(Over(few, tree).Where(same).TotalCount(), 5);
    EXPECT_TRUE(
        Knn(BuildQueries(tree, points.topRows(1).replicate(20, 1).eval()), tree,
            {1})
            .indices.isZero());
    EXPECT_LE(tree.outline().unread->chunks_read(), 10);
    EXPECT_EQ(tree.owned_ids().sum(), 50'000L * 49'999 / 2);
    EXPECT_GE(tree.outline().unread->chunks_read(), 300);
  });
}

TEST(SavedTree, AnyChangedByteOrLengthIsRefused) {
  const Matrix<double> points = internal::AwkwardPoints(0, 12, 2);
  SaveTree(KdTree(World(), ShareOf(World(), points), {.leaf_size = 2},
                  {.saved_chunk_bytes = 100}),
           IndexPath());
  const auto size = std::filesystem::file_size(IndexPath());
  std::string sound(size, '\0');
  std::ifstream(IndexPath()).read(sound.data(), std::ssize(sound));
  const std::filesystem::path path = IndexPath().replace_extension("damaged");
  const auto expect_refused = [&](const Context& context,
                                  const std::string& bytes) {
    if (context.rank() == 0) std::ofstream(path) << bytes;
    Barrier(context);
    EXPECT_THAT([&] { OpenTree(context, path).owned_ids(); }, Refuses(path));
  };
  const auto try_places = [&](const Context& context, std::size_t step) {
    for (std::size_t at = 0; at < size; at += step) {
      SCOPED_TRACE(at);
      std::string changed = sound;
      changed[at] = static_cast<char>(changed[at] ^ 1 << at % 8);
      expect_refused(context, changed);
      expect_refused(context, sound.substr(0, at));
    }
    expect_refused(context, sound + '\0');
  };
  OnFirstRank([&](const Context& alone) { try_places(alone, 1); });
  try_places(World(), 97);
}

TEST(SavedTree, KeepsTheOldFileIfItCannotWrite) {
  const KdTree tree = BuildTree(World(), ShareOf(World(), Line({1, 2, 4})));
  SaveTree(tree, IndexPath());
  MoveOptions move;
  if (tree.owned_points() > 0) move.removed = {0};
  const KdTree fewer = tree.Moved(tree.owned_coordinates(), move);
  EXPECT_THAT([&] { SaveTree(fewer, IndexPath()); }, Refuses("removed"));
  EXPECT_EQ(OpenTree(World(), IndexPath()).size(), 3);
}

}  // namespace
}  // namespace copse::test
