// KdTree::Moved.

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "copse/comm/collectives.h"
#include "copse/comm/threads.h"
#include "copse/trees/internal/assemble.h"
#include "copse/trees/internal/embedding.h"
#include "copse/trees/internal/page.h"
#include "copse/trees/internal/split_search.h"
#include "copse/trees/kd_tree.h"

namespace copse {
namespace internal {
namespace {

// New splits are sought when the fullest rank's load, as a share of the mean,
// is so much higher than it was when the splits were made.
constexpr double kToleratedImbalance = 0.1;
// Of a point's cost, as a share of the mean. The first limits a rank's memory.
constexpr double kLeastWeight = 0.25;
constexpr double kMostWeight = 16;

// Collective. What each owned point has cost, as a share of the mean. Empty if
// no pass has been run.
Buffer<double> WeightsByCost(const TreeData& tree) {
  const std::map<int, double> costs = tree.costs->All();
  double seconds = 0;
  for (const auto& [node, taken] : costs) seconds += taken;
  seconds = AllReduce(tree.context, seconds);
  Buffer<double> weights;
  if (seconds == 0) return weights;
  Together(tree.context, [&] { weights.resize(tree.own().size); });
  const double mean = seconds / static_cast<double>(tree.shares.total);
  ForRanges(tree.context, tree.own().size, 1 << 16, [&](auto begin, auto end) {
    std::fill(&weights[begin], weights.data() + end, 0);
    for (const auto& [index, taken] : costs) {
      const Node& node = tree.node(index);
      const std::int64_t first = node.first - tree.own().first;
      const std::int64_t last = std::min(end, first + node.size);
      for (std::int64_t row = std::max(begin, first); row < last; ++row)
        weights[row] += taken / static_cast<double>(node.size) / mean;
    }
    for (std::int64_t row = begin; row < end; ++row)
      weights[row] = std::clamp(weights[row], kLeastWeight, kMostWeight);
  });
  return weights;
}

// Some of this rank's points, with their ids and columns, ready to be sent.
class Travellers {
 public:
  using Columns =
      std::map<std::string, std::shared_ptr<const ColumnData>, std::less<>>;

  // They view the tree, and are where it has them.
  Travellers(const TreeData& tree, const Columns& columns)
      : context_(tree.context),
        rows{.count = tree.own().size,
             .data = tree.coordinates.data(),
             .row_stride = 1,
             .axis_stride = tree.axis_stride(),
             .ids = tree.ids.data()} {
    for (const auto& [name, column] : columns) {
      for (int word = 0; word < column->width; ++word) {
        cargo_.push_back(View<std::int64_t>(column->values).data() +
                         word * tree.axis_stride());
      }
    }
    rows.cargo = cargo_.data();
  }

  int cargo_words() const { return static_cast<int>(cargo_.size()); }

  void AddToIds(std::int64_t first_id) {
    rows.ids = Copied(words_, rows.count,
                      [&](auto row) { return first_id + rows.ids[row]; });
  }

  // `dimensions` is that of `rows`.
  void Remove(std::vector<std::int64_t> removed, int dimensions) {
    if (removed.empty()) return;
    std::ranges::sort(removed);
    removed.erase(std::unique(removed.begin(), removed.end()), removed.end());
    if (removed.front() < 0 || removed.back() >= rows.count) {
      throw InputError(fmt::format(
          "rank {} owns {} points, so it cannot remove row {}", context_.rank(),
          rows.count, removed.front() < 0 ? removed.front() : removed.back()));
    }
    // Each then gives the number of rows that are kept before it.
    for (std::int64_t i = 0; i < std::ssize(removed); ++i) removed[i] -= i;
    const std::int64_t count = rows.count - std::ssize(removed);
    const std::int64_t* const kept = Copied(words_, count, [&](auto row) {
      return row + (std::ranges::upper_bound(removed, row) - removed.begin());
    });

    const auto keep = [&](auto& storage, auto& values) {
      values =
          Copied(storage, count, [&](auto row) { return values[kept[row]]; });
    };
    rows.data = Copied(reals_, count * dimensions, [&](auto at) {
      return rows.at(kept[at / dimensions], static_cast<int>(at % dimensions));
    });
    rows.count = count;
    rows.row_stride = dimensions;
    rows.axis_stride = 1;
    keep(words_, rows.ids);
    if (rows.weights != nullptr) keep(reals_, rows.weights);
    for (const std::int64_t*& words : cargo_) keep(words_, words);
  }

 private:
  template <class T, class ValueAt>
  const T* Copied(std::vector<Buffer<T>>& storage, std::int64_t count,
                  ValueAt value_at) {
    T* const values = storage.emplace_back(count).data();
    ForEachIndex(context_, count, [&](auto i) { values[i] = value_at(i); });
    return values;
  }

  const Context& context_;
  std::vector<const std::int64_t*> cargo_;
  std::vector<Buffer<std::int64_t>> words_;
  std::vector<Buffer<double>> reals_;

 public:
  Rows rows;
};

// Where some splits would send this rank's points, and how well that would load
// the ranks.
struct Assignment {
  // Collective.
  Assignment(const TreeData& tree, const Pieces& points);

  Buffer<std::uint32_t> places;
  double imbalance = 1;  // The highest load over the mean.
  // As from the search: a rank has points if and only if its share has.
  bool fills_shares = true;
};

int RankOfPlace(const DomainSplits& splits, std::size_t place) {
  return splits.RanksOf((std::size_t{1} << splits.levels()) + place).begin;
}

Assignment::Assignment(const TreeData& tree, const Pieces& points) {
  struct Load {
    std::int64_t rank;
    double weight;
  };
  const Context& context = tree.context;
  const DomainSplits& splits = tree.splits;
  Bytes loads;
  Together(context, [&] {
    places = splits.Descend(points, 1, splits.levels(), context.workers());
    const auto weigh = [&](std::int64_t begin, std::int64_t end) {
      std::map<std::uint32_t, double> by_place;
      points.ForEachRun(begin, end, [&](const Rows& rows, std::int64_t first) {
        for (std::int64_t row = 0; row < rows.count;) {
          const std::uint32_t place = places[first + row];
          double weight = 0;
          for (; row < rows.count && places[first + row] == place; ++row)
            weight += rows.weight(row);
          by_place[place] += weight;
        }
      });
      return by_place;
    };
    std::map<std::uint32_t, double> by_place;
    for (const auto& some :
         MapRanges(context, points.count(), 1 << 16, weigh)) {
      for (const auto& [place, weight] : some) by_place[place] += weight;
    }
    for (const auto& [place, weight] : by_place)
      Append(loads, Load{RankOfPlace(splits, place), weight});
  });
  loads = RouteRecords(context.mailbox(), std::move(loads),
                       sizeof(Load) / kWordBytes, "the weighing of domains");

  struct Summary {
    double total;
    double highest;
    std::int64_t misfits;
  };
  double own = 0;
  for (const Load& load : View<Load>(loads)) own += load.weight;
  const int holds = tree.shares.Holders({context.rank(), context.rank() + 1});
  const Summary all = AllReduce(
      context, Summary{own, own, (own > 0 ? 1 : 0) ^ holds},
      [](const Summary& a, const Summary& b) {
        return Summary{a.total + b.total, std::max(a.highest, b.highest),
                       a.misfits + b.misfits};
      });
  if (all.total > 0) imbalance = all.highest / all.total * tree.shares.holders;
  fills_shares = all.misfits == 0;
}

// Collective. Keeps the splits of `tree` if they will do, and else mends them.
Domain Resettle(const Pieces& points, PointShape shape, TreeData& tree) {
  const Context& context = tree.context;
  if (context.size() == 1) return {points};
  Assignment assigned(tree, points);
  // A tiny set cannot be shared evenly, but that is no excuse once it has
  // grown.
  const double one_point =
      tree.shares.holders /
      std::max(1.0, static_cast<double>(tree.shares.total));
  const double expected =
      std::min(tree.imbalance_of_splits, 1 + kToleratedImbalance + one_point);
  if (!assigned.fills_shares ||
      assigned.imbalance > expected + kToleratedImbalance) {
    tree.splits = FindSplits(context, points, shape.dimensions, tree.shares,
                             context.size(), &tree.splits);
    assigned = Assignment(tree, points);
    tree.imbalance_of_splits = assigned.imbalance;
  }
  return SendPoints(context, points, shape, std::move(assigned.places),
                    1 << tree.splits.levels(),
                    [&](int place) { return RankOfPlace(tree.splits, place); });
}

// Collective. Builds the tree with each point's place in the domain for its id.
// That then leads to its true id, and to its values in the columns.
void AssembleWithColumns(const Domain& domain, TreeData& tree,
                         Travellers::Columns& columns) {
  const std::int64_t count = domain.points.count();
  const std::int64_t stride = count + kPointPadding;
  std::vector<std::uint64_t> epochs(columns.size());
  for (std::uint64_t& epoch : epochs) epoch = NextEpoch(tree.context);
  std::vector<std::int64_t*> targets;
  Together(tree.context, [&] {
    for (auto& [name, column] : columns) {
      if (column->width == 0) continue;
      auto moved = std::make_shared<ColumnData>(
          ColumnData{Bytes(column->width * stride * kWordBytes),
                     column->is_integer, column->width, epochs.back()});
      epochs.pop_back();
      for (int word = 0; word < column->width; ++word) {
        targets.push_back(&View<std::int64_t>(moved->values)[word * stride]);
        std::fill_n(targets.back() + count, kPointPadding, 0);
      }
      column = std::move(moved);
    }
  });

  Domain numbered;
  domain.points.ForEachRun(0, count, [&](Rows rows, std::int64_t first) {
    rows.ids = nullptr;
    rows.first_id = first;
    numbered.points.Add(rows);
  });
  Assemble(std::move(numbered), tree, [&](auto begin, auto end) {
    for (std::int64_t at = begin; at < end; ++at) {
      const Rows row = domain.points.Row(tree.ids[at]);
      tree.ids[at] = row.id(0);
      for (std::size_t word = 0; word < targets.size(); ++word)
        targets[word][at] = row.cargo_at(0, static_cast<int>(word));
    }
  });
}

void CheckAdded(const TreeData& tree, const Travellers::Columns& columns,
                const TreeData& added, const Travellers::Columns& of_added) {
  if (&added.context.mailbox() != &tree.context.mailbox() ||
      added.geometry != tree.geometry) {
    throw InputError(
        "the added points need the tree's context, dimensions and space");
  }
  for (const auto& [name, column] : columns) {
    const auto found = of_added.find(name);
    if (found != of_added.end() && found->second->width == column->width &&
        found->second->is_integer == column->is_integer) {
      continue;
    }
    throw InputError(fmt::format(
        "the added points need a column '{}', of the same type as the tree's",
        name));
  }
  for (const auto& [name, column] : of_added) {
    if (columns.contains(name)) continue;
    throw InputError(fmt::format(
        "the added points have a column '{}', which the tree lacks", name));
  }
}

}  // namespace
}  // namespace internal

KdTree KdTree::Moved(const Points& coordinates,
                     const MoveOptions& options) const {
  const internal::BuildSpan span(context());
  const internal::TreeData& old = data();
  const KdTree* const added = options.added;
  RequireSame(
      context(), "Moved",
      fmt::format("tree = {}, added = {}, balance_by_cost = {}", Fingerprint(),
                  added != nullptr ? added->Fingerprint() : "none",
                  options.balance_by_cost));
  KdTree moved = InTreeOrder();
  moved.data_ = internal::NewTreeData(context());
  internal::TreeData& tree = *moved.data_;
  tree.geometry = old.geometry;
  tree.leaf_size = old.leaf_size;
  tree.layout = old.layout;
  tree.given_offsets = old.given_offsets;
  tree.splits = old.splits;
  tree.imbalance_of_splits = old.imbalance_of_splits;

  const internal::Buffer<double> weights = options.balance_by_cost
                                               ? internal::WeightsByCost(old)
                                               : internal::Buffer<double>();
  internal::Travellers own(old, columns_);
  std::optional<internal::Travellers> newcomers;
  internal::Buffer<double> embedded;
  internal::Pieces points;
  Together(context(), [&] {
    const int columns = old.geometry.on_sphere ? 2 : dimensions();
    if (coordinates.rows() != owned_points() || coordinates.cols() != columns) {
      throw InputError(
          fmt::format("rank {} must give {} x {} coordinates, one row for each "
                      "point that it owns, but gives {} x {}",
                      context().rank(), owned_points(), columns,
                      coordinates.rows(), coordinates.cols()));
    }
    own.rows.data = coordinates.data();
    own.rows.row_stride = coordinates.row_stride();
    own.rows.axis_stride = coordinates.col_stride();
    if (!weights.empty()) own.rows.weights = weights.data();
    own.Remove(options.removed, columns);
    points.Add(
        internal::Embed(own.rows, old.geometry, context().workers(), embedded));
    if (added == nullptr) return;
    internal::CheckAdded(old, columns_, *added->data_, added->columns_);
    newcomers.emplace(added->data(), added->columns_);
    newcomers->AddToIds(old.given_offsets.back());
    points.Add(newcomers->rows);
  });
  if (added != nullptr && added->size() > 0) {
    const internal::EvenShares ids{
        old.given_offsets.back() + added->data_->given_offsets.back(),
        context().size()};
    for (int rank = 0; rank <= context().size(); ++rank)
      tree.given_offsets[rank] = ids.Start(rank);
  }
  tree.shares = {AllReduce(context(), points.count()), old.shares.holders};

  const internal::PointShape shape{dimensions(), own.cargo_words()};
  internal::RequireMemoryToBuild(tree, points.count(), shape.cargo);
  internal::AssembleWithColumns(internal::Resettle(points, shape, tree), tree,
                                moved.columns_);
  span.Finish(tree);
  ++context().Attached<internal::BuildTally>().moved_trees;
  return moved;
}

}  // namespace copse
