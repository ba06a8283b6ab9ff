#pragma once

#include <cstdint>

#include "copse/trees/points.h"

// The kinds of result that a rule may declare beside plain numbers and arrays
// of them, and the forms in which `Run` returns them.
namespace copse {

// A result of ResultWidth() numbers for each query. T is double or int64_t.
template <class T>
struct Row {};

// A result of the ResultWidth() nearest references that the rule offers.
struct Nearest {
  // For `using Bound`: the last of those so far, by distance and then id.
  struct Bound {};
};

// For each query, nearest first and ties to the lower id. Places that no
// reference fills hold -1 and infinity.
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

// Of a rule that has both a result for each query and a Global.
template <class Results, class Global>
struct Outcome {
  Results results;
  Global global;
};

}  // namespace copse
