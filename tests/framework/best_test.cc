// The k best by any key, and Finish on a query's neighbours.

#include <algorithm>
#include <array>
#include <numeric>
#include <tuple>

#include "copse/framework/run.h"
#include "copse/tests/support/random_case.h"

namespace copse::test {
namespace {

constexpr Column<"pair of tags", std::array<std::int64_t, 2>> kTags;

// The key is the distance, so the least are the nearest and the greatest the
// furthest.
template <class Choice, class Output = Choice>
struct ByDistance {
  using Result = Output;
  using Bound = typename Choice::Bound;
  static constexpr int kDimensions = 2;

  int k;

  int ResultWidth() const { return k; }
  auto BoundOf(const auto& /*query*/, const auto& best) const {
    return best.worst();
  }
  auto BestKey(const auto& query, const auto& reference) const {
    return (std::is_same_v<Choice, Largest> ? MaxDistance(query, reference)
                                            : MinDistance(query, reference))
        .value();
  }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(query.bound().Excludes(BestKey(query, reference),
                                          reference.lowest_id()));
  }
  void BaseCase(const auto& pair, auto& best) const {
    best.Offer(pair, pair.distance.value());
  }
};

struct CountedFurthest : ByDistance<Largest> {
  using Global = std::int64_t;

  void BaseCase(const auto& pair, auto& best, Global& pairs) const {
    ByDistance::BaseCase(pair, best);
    pairs += pair.query.size();
  }
  void Combine(Global& all, const Global& part) const { all += part; }
};

// A hash of the neighbours' ids and tags, in their order, and the sums of their
// distances and first coordinates.
using Digest = std::tuple<std::int64_t, std::array<double, 2>>;

void AddTo(Digest& digest, std::int64_t id, std::int64_t tag, double distance,
           double x) {
  auto& [hash, sums] = digest;
  hash = (hash * 31 + id * 7 + tag) % 1'000'003;
  sums[0] += distance;
  sums[1] += x;
}

struct Digesting {
  using ReferenceColumns = Columns<kTags>;

  void Finish(const auto& /*query*/, const auto& neighbors,
              Digest& digest) const {
    for (const auto& pair : neighbors) {
      AddTo(digest, pair.reference.id(), pair.reference[kTags][1],
            pair.distance.value(), pair.reference[0]);
    }
  }
};

struct DigestOfFurthest : ByDistance<Largest, FromNeighbors<Largest, Digest>>,
                          Digesting {};

struct DigestOfNearest : Digesting {
  using Result = FromNeighbors<Nearest, Digest>;
  using Bound = Nearest::Bound;
  static constexpr int kDimensions = 2;

  int k;

  int ResultWidth() const { return k; }
  auto BoundOf(const auto& /*query*/, const auto& nearest) const {
    return nearest.worst();
  }
  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(query.bound().Excludes(MinDistance(query, reference),
                                          reference.lowest_id()));
  }
  void BaseCase(const auto& pair, auto& nearest) const { nearest.Offer(pair); }
};

struct DigestWithin : Digesting {
  using Result = FromNeighbors<AllOffered, Digest>;
  static constexpr int kDimensions = 2;

  Radius radius;

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius);
  }
  void BaseCase(const auto& pair, auto& near) const {
    near.OfferIf(pair.distance <= radius, pair);
  }
};

// The most neighbours that any query has.
struct MostWithin {
  using Result = FromNeighbors<AllOffered>;
  using Global = int;
  static constexpr int kDimensions = 2;

  Radius radius;

  auto Score(const auto& query, const auto& reference) const {
    return PruneIf(MinDistance(query, reference) > radius);
  }
  void BaseCase(const auto& pair, auto& near, int& /*most*/) const {
    near.OfferIf(pair.distance <= radius, pair);
  }
  void Finish(const auto& /*query*/, const auto& neighbors, int& most) const {
    Combine(most, neighbors.size());
  }
  void Combine(int& most, const int& part) const {
    most = std::max(most, part);
  }
};

constexpr CaseLimits kPlane = {.most_dimensions = 2, .least_dimensions = 2};

// The references of a query, by distance times `sign` and then by id.
std::vector<std::int64_t> Ranked(const RandomCase& drawn, std::int64_t query,
                                 int sign) {
  std::vector<std::int64_t> ids(drawn.points.rows());
  std::iota(ids.begin(), ids.end(), 0);
  if (drawn.one_set) ids.erase(ids.begin() + query);
  std::ranges::stable_sort(ids, {}, [&](std::int64_t id) {
    return sign * drawn.distances(query, id);
  });
  return ids;
}

// Lists in order, heaps, and more places than there are points.
int SomeWidth(int seed) { return std::array{1, 2, 7, 20, 70, 230}[seed % 6]; }

template <class Choice>
void ExpectTheBest(const RandomCase& drawn, int sign) {
  const int k = SomeWidth(drawn.seed);
  Matrix<std::int64_t> ids =
      Matrix<std::int64_t>::Constant(drawn.queries.rows(), k, -1);
  Matrix<double> keys =
      Matrix<double>::Constant(drawn.queries.rows(), k, sign * kInfinity);
  for (std::int64_t query = 0; query < ids.rows(); ++query) {
    const auto ranked = Ranked(drawn, query, sign);
    for (int place = 0; place < Min(k, ranked.size()); ++place) {
      ids(query, place) = ranked[place];
      keys(query, place) = drawn.distances(query, ranked[place]);
    }
  }
  const Neighbors best = copse::Run(ByDistance<Choice>{k}, drawn.query_tree,
                                    drawn.tree, drawn.setting.run);
  EXPECT_EQ(WholeFlat(drawn.setting.context, best.indices), Flat(ids))
      << drawn.seed;
  EXPECT_EQ(WholeFlat(drawn.setting.context, best.distances), Flat(keys))
      << drawn.seed;
}

TEST(Best, AreTheLeastOrGreatestKeysWithTiesToTheLowerId) {
  for (int seed = 0; seed < 18; ++seed) {
    const RandomCase drawn(seed, kPlane);
    ExpectTheBest<Smallest>(drawn, 1);
    ExpectTheBest<Largest>(drawn, -1);
  }
}

TEST(Best, AreSoughtFirstWhereTheKeyIsBest) {
  constexpr int kPoints = 20'000;
  Matrix<double> points(kPoints, 2);
  for (int i = 0; i < points.size(); ++i)
    points.data()[i] = Draw(i, 0, 0, 1'000'000);
  const KdTree tree = BuildTree(World(), ShareOf(World(), points));
  // Nearer nodes first would take thousands.
  EXPECT_LT(copse::Run(CountedFurthest{{1}}, tree, tree).global / kPoints, 100);
}

// `neighbors_of` gives a query's neighbours by brute force.
void ExpectDigests(const auto& rule, const RandomCase& drawn,
                   auto neighbors_of) {
  const Context& context = drawn.setting.context;
  Matrix<std::int64_t> tags(drawn.points.rows(), 2);
  for (int i = 0; i < tags.size(); ++i)
    tags.data()[i] = Draw(drawn.seed, i, 0, 99);
  KdTree tagged = drawn.tree;
  tagged.SetColumn(kTags, ShareOf(context, tags));

  std::vector<std::int64_t> hashes;
  std::vector<double> sums;
  for (std::int64_t query = 0; query < drawn.queries.rows(); ++query) {
    Digest digest{};
    for (const std::int64_t id : neighbors_of(query)) {
      AddTo(digest, id, tags(id, 1), drawn.distances(query, id),
            drawn.points(id, 0));
    }
    hashes.push_back(std::get<0>(digest));
    sums.insert(sums.end(), std::get<1>(digest).begin(),
                std::get<1>(digest).end());
  }
  const auto [found_hashes, found_sums] =
      copse::Run(rule, drawn.query_tree, tagged, drawn.setting.run);
  EXPECT_EQ(WholeFlat(context, found_hashes), hashes) << drawn.seed;
  EXPECT_EQ(WholeFlat(context, found_sums), sums) << drawn.seed;
}

TEST(Finish, SeesTheBestNeighboursInOrderWithTheirColumns) {
  for (int seed = 0; seed < 18; ++seed) {
    const RandomCase drawn(seed, kPlane);
    const int k = SomeWidth(seed);
    const auto best = [&](int sign) {
      return [&drawn, k, sign](std::int64_t query) {
        auto ids = Ranked(drawn, query, sign);
        ids.resize(Min(k, ids.size()));
        return ids;
      };
    };
    ExpectDigests(DigestOfNearest{{}, k}, drawn, best(1));
    ExpectDigests(DigestOfFurthest{{k}, {}}, drawn, best(-1));
  }
}

TEST(Finish, SeesAllThatWereOfferedById) {
  for (int seed = 0; seed < 12; ++seed) {
    const RandomCase drawn(seed, kPlane);
    const Radius radius(drawn.SomeDistance(0));
    int most = 0;
    ExpectDigests(DigestWithin{{}, radius}, drawn, [&](std::int64_t query) {
      auto ids = Ranked(drawn, query, 0);
      std::erase_if(ids, [&](std::int64_t id) {
        return drawn.distances(query, id) > radius.value();
      });
      most = std::max(most, static_cast<int>(ids.size()));
      return ids;
    });
    EXPECT_EQ(copse::Run(MostWithin{radius}, drawn.query_tree, drawn.tree,
                         drawn.setting.run),
              most);
  }
}

}  // namespace
}  // namespace copse::test
