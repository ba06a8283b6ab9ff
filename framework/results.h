#pragma once

#include <cstdint>

#include "copse/trees/points.h"

// The kinds of result that a rule may declare beside numbers, arrays and
// tuples, and the forms in which `Run` returns them.
namespace copse {

// A result of ResultWidth() numbers for each query. T is double or int64_t. A
// Row may also be the statistic of a node, and T is then any plain value.
template <class T>
struct Row {};

// A result of the ResultWidth() nearest references that the rule offers.
struct Nearest {
  // For `using Bound`: the last of those so far, by distance and then id.
  struct Bound {};
};

// A result of the distance to the last of the ResultWidth() nearest, alone. The
// rule is written as for Nearest.
struct LastOfNearest {};

// A result of the ResultWidth() references for which the rule offers the least
// keys. Ties go to the lower id.
struct Smallest {
  // For `using Bound`: the last of those so far, by key and then id.
  struct Bound {};
};

// The same for the greatest keys. Ties still go to the lower id.
struct Largest {
  struct Bound {};
};

// For FromNeighbors: every reference that the rule offers.
struct AllOffered {};

// A result that the rule's `Finish` computes for each query in turn, from the
// coordinates and columns of its neighbours. `Choice` says who those are:
// Nearest, Smallest, Largest or AllOffered. `Values` is a number, an array or a
// tuple, or is left out by a rule whose only output is its Global.
template <class Choice, class Values = void>
struct FromNeighbors {};

// A result of totals in the bins that the rule's HistogramBins() gives.
struct Histogram {};
struct WeightedHistogram {};

// One of those two, with totals for each of RegionCount() regions of the
// points.
template <class AnyHistogram>
struct ByRegion {};

// A result of links between the points of one set. For each point, `Run` gives
// the lowest id among those that a chain of links joins it to, itself included.
struct Links {};

// A result of the lightest Edge that the rule offers from the queries of each
// key. The keys are the values of a column of integers, from 0 to below the
// number of queries. The Bound, if any, is Nearest::Bound.
template <auto kKeyColumn>
struct LightestEdges {};

// Edges are ordered by length, and then by the lower and the higher of the ids.
struct Edge {
  std::int64_t key;
  double length;
  std::int64_t query_id;
  std::int64_t reference_id;
  std::int64_t query_position;
  std::int64_t reference_position;
};

// For each query, nearest first and ties to the lower id. Places that no
// reference fills hold -1 and infinity. Of Smallest and Largest, `distances`
// holds the keys, and Largest fills with minus infinity.
struct Neighbors {
  Matrix<std::int64_t> indices;
  Matrix<double> distances;
};

// The records of query i are rows offsets[i] up to offsets[i + 1], ordered by
// the id of the reference that each was emitted for.
template <class Values>
struct Lists {
  Eigen::VectorX<std::int64_t> offsets;
  Eigen::VectorX<std::int64_t> indices;
  Values values;
};

// A histogram, the same on all ranks. Its rows are the bins of the first axis.
// Its columns are those of the other axes, of which the last runs fastest.
struct BinTotals {
  Matrix<std::int64_t> counts;
  Matrix<double> weights;  // Without weights, the counts again.
};

// A histogram by region. Each part has a row for each region, and a column for
// each bin, with the last axis running fastest.
struct RegionTotals {
  BinTotals inside;  // Of the pairs that have both points in the region.
  // Of those that have just one there. Each such pair is in two rows.
  BinTotals crossing;
};

// Of a rule that has both a result for each query and a Global.
template <class Results, class Global>
struct Outcome {
  Results results;
  Global global;
};

}  // namespace copse
