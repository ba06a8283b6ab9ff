#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "copse/framework/contract/destination.h"
#include "copse/framework/rows.h"
#include "copse/trees/kd_tree.h"

// This header has what you need to write your own kind of result.
// docs/extending.md has an example, and lists the optional parts. Copse's own
// kinds, in framework/results/, are written in the same way.
namespace copse {

// A class that a rule may name as its Result. For each run, each rank
// constructs one object of it from the rule and a `ResultSetting&`, and never
// moves that object.
template <class Kind>
concept ResultKind = requires(Kind& kind) {
  // A Store holds the running results of one grain, which is the subtree of
  // queries that one thread runs. Only that thread uses it.
  typename Kind::Store;
  // A Handle is what the rule's methods are given as their result.
  typename Kind::Store::Handle;
  // Returns roughly how many bytes a Store holds for each query. The size of
  // the grains is chosen from it.
  { kind.bytes_per_query() } -> std::convertible_to<std::size_t>;
  // Collective. It is called once, after the traversal, and `Run` returns its
  // value.
  kind.Collect();
};

// A range of points that are consecutive in tree order, as the points of a node
// or a block are.
struct PositionRange {
  std::int64_t first;
  std::int64_t size;
};

namespace internal {

// Up to kLanes queries of one leaf, which are run together.
struct QueryBlock {
  PositionRange positions() const { return {first, size}; }

  std::int64_t first;  // A position.
  int size;
  int leaf;  // The number of its node.
};

}  // namespace internal

// Describes a run to a kind of result, and takes its requests to the engine.
class ResultSetting {
 public:
  const KdTree& queries() const { return queries_; }
  const KdTree& references() const { return references_; }
  // Whether the result's rows are the points that each rank owns, in order of
  // position. That is so in `RunInTreeOrder`, or if the queries are
  // `InTreeOrder`.
  bool in_tree_order() const { return destination_.in_tree_order; }
  // The positions of the queries that this rank owns. A helper in a batch owns
  // none.
  PositionRange owned() const;

  // Asks for an array with a row of `columns` values for each query. `array`
  // must be a member of the kind, and be an Eigen vector or a Matrix. The
  // engine allocates it, and fetches each row from the rank that wrote it.
  // There may be up to 16 arrays, which are numbered from 0 in the order of
  // these calls.
  template <internal::RowArray Dense>
  void AddArray(Dense& array, std::int64_t columns = 1) {
    AddWords(columns, Dense::ColsAtCompileTime == 1,
             [&array, columns](std::int64_t rows) {
               return internal::AllocateDense(array, rows, columns);
             });
  }

  // Refuses the run unless all ranks pass the same text, such as "k = 10".
  void RequireSame(std::string_view parameters);

  // For Copse's own use.
  ResultSetting(const KdTree& queries, const KdTree& references,
                bool in_tree_order)
      : queries_(queries),
        references_(references),
        names_positions_(in_tree_order),
        destination_{in_tree_order || queries.in_tree_order()} {}
  // Whether a result that refers to points must do so by position instead of by
  // id.
  bool names_positions() const { return names_positions_; }
  bool on_sphere() const;
  std::int64_t rows() const;  // That this rank gets.
  const std::string& shared_parameters() const { return shared_parameters_; }
  const internal::Destination& destination() const { return destination_; }
  void SetListOffsets(const std::int64_t* offsets) {
    destination_.offsets = offsets;
  }
  void AllocateArrays();

 private:
  using Allocator = std::function<std::byte*(std::int64_t rows)>;

  void AddWords(std::int64_t columns, bool is_vector, Allocator allocate);

  const KdTree& queries_;
  const KdTree& references_;
  bool names_positions_;
  internal::Destination destination_;
  std::vector<Allocator> allocators_;
  std::string shared_parameters_;
};

// The place where one query's row of each array is to be written. That is
// either the array itself, or a message to the rank that will receive the row.
class OutputRow {
 public:
  // Returns a pointer to this row's values in the array with the given number.
  // T must be the type of that array's elements.
  template <internal::Number T>
  T* values(int array) const {
    const internal::Destination::Array& to = arrays_[array];
    return reinterpret_cast<T*>(packed_ != nullptr
                                    ? packed_ + to.bytes_before * entries_
                                    : to.data + to.entry_bytes * entries_);
  }

  // For Copse's own use. In a message, `entries` is the length of the row at
  // `packed`. Otherwise it is the number of entries that come before the row.
  OutputRow(const internal::Destination& to, std::byte* packed,
            std::size_t entries)
      : arrays_(to.arrays.data()), packed_(packed), entries_(entries) {}

 private:
  const internal::Destination::Array* arrays_;
  std::byte* packed_;
  std::size_t entries_;
};

}  // namespace copse
