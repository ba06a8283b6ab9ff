#pragma once

#include <cstdint>

#include "copse/trees/points.h"

// The kinds of result that a rule may declare, other than numbers, arrays and
// tuples, and the types in which `Run` returns them.
namespace copse {

// Each query gets ResultWidth() numbers of type T, which is double or int64_t.
// A Row may also be the statistic of a node, and T may then be any plain type.
template <class T>
struct Row {};

// Each query gets the ResultWidth() nearest of the references that the rule
// offers.
struct Nearest {
  // For `using Bound`. It is the worst of those so far, by distance and then
  // id.
  struct Bound {};
};

// Each query gets only the distance to the last of its ResultWidth() nearest
// references. The rule is written in the same way as for Nearest.
struct LastOfNearest {};

// Each query gets the ResultWidth() references that the rule offers with the
// smallest keys. Of two equal keys, the one with the lower id wins.
struct Smallest {
  // For `using Bound`. It is the worst of those so far, by key and then id.
  struct Bound {};
};

// Like Smallest, but for the largest keys. The lower id still wins a tie.
struct Largest {
  struct Bound {};
};

// Tells FromNeighbors that every reference which the rule offers is a
// neighbour.
struct AllOffered {};

// Each query gets values that the rule's `Finish` computes from the coordinates
// and columns of its neighbours. `Choice` says which references those are:
// Nearest, Smallest, Largest or AllOffered. `Values` is a number, an array or a
// tuple. Leave it out if the rule's only output is its Global.
template <class Choice, class Values = void>
struct FromNeighbors {};

// The result is a histogram over the bins that the rule's HistogramBins()
// returns.
struct Histogram {};
struct WeightedHistogram {};

// The result is a Histogram or a WeightedHistogram with separate totals for
// each of RegionCount() regions of the points.
template <class AnyHistogram>
struct ByRegion {};

// The rule links points of one set. For each point, `Run` returns the lowest id
// among that point and all those connected to it by a chain of links.
struct Links {};

// The queries form groups, and each group gets the shortest Edge that the rule
// offers from it. A query's group is its value in the column kKeyColumn, an
// integer from 0 to below the number of queries. If the rule has a Bound, it
// must be Nearest::Bound.
template <auto kKeyColumn>
struct LightestEdges {};

// An edge from a query of the group `key` to a reference. Edges are ordered by
// length, then by the lower of their two ids, and then by the higher.
struct Edge {
  std::int64_t key;
  double length;
  std::int64_t query_id;
  std::int64_t reference_id;
  std::int64_t query_position;
  std::int64_t reference_position;
};

// The neighbours of each query, one row for each, with the nearest first. The
// lower id wins a tie. If there are too few, the remaining places hold -1 and
// infinity. For Smallest and Largest, `distances` holds the keys, and Largest
// fills those places with minus infinity.
struct Neighbors {
  Matrix<std::int64_t> indices;
  Matrix<double> distances;
};

// A list of records for each query. Those of query i are the rows from
// offsets[i] to below offsets[i + 1]. They are ordered by `indices`, which
// holds the id of each record's reference.
template <class Values>
struct Lists {
  Eigen::VectorX<std::int64_t> offsets;
  Eigen::VectorX<std::int64_t> indices;
  Values values;
};

// A histogram, which is the same on all ranks. It has a row for each bin of the
// first axis. Its columns are the bins of the other axes, with the last axis
// varying fastest.
struct BinTotals {
  Matrix<std::int64_t> counts;
  // The sum of the weights in each bin. Without weights, it equals the counts.
  Matrix<double> weighted;
};

// A histogram by region. Each part has a row for each region and a column for
// each bin, with the last axis varying fastest.
struct RegionTotals {
  // The pairs that have both points in the region.
  BinTotals inside;
  // The pairs that have just one point in the region. Each is in two rows.
  BinTotals crossing;
};

// What `Run` returns for a rule that has both a result for each query and a
// Global.
template <class Results, class Global>
struct Outcome {
  Results results;
  Global global;
};

}  // namespace copse
