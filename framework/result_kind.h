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

// What it takes to write a kind of result. docs/extending.md has an example and
// the optional parts. Copse's own kinds, in framework/results/, are such
// classes.
namespace copse {

// A class that a rule may name as its Result. Each rank makes one object of it
// for each run, from the rule and a `ResultSetting&`, and never moves it.
template <class Kind>
concept ResultKind = requires(Kind& kind) {
  // Holds the running results of one grain, and is used by one thread.
  typename Kind::Store;
  // What the rule's methods are given as their result.
  typename Kind::Store::Handle;
  // About how much a Store holds for a query. It decides the size of a grain.
  { kind.bytes_per_query() } -> std::convertible_to<std::size_t>;
  // Collective, and called once after the run. `Run` returns what it gives.
  kind.Collect();
};

// Points that follow each other in tree order, as those of a node or a block
// do.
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

// What a kind of result is told of a run, and what it asks of the engine.
class ResultSetting {
 public:
  const KdTree& queries() const { return queries_; }
  const KdTree& references() const { return references_; }
  // Whether rows are by position: the run is by `RunInTreeOrder`, or its
  // queries are `InTreeOrder`.
  bool in_tree_order() const { return destination_.in_tree_order; }
  // The queries that this rank owns. A helper in a batch owns none.
  PositionRange owned() const;

  // Asks for a row of `columns` values for each query. `array` is an Eigen
  // vector or a Matrix, and a member of the kind. The engine allocates it, and
  // brings each row there from the rank that wrote it. Arrays are numbered from
  // 0 in the order of these calls, and there may be 16.
  template <internal::RowArray Dense>
  void AddArray(Dense& array, std::int64_t columns = 1) {
    AddWords(columns, Dense::ColsAtCompileTime == 1,
             [&array, columns](std::int64_t rows) {
               return internal::AllocateDense(array, rows, columns);
             });
  }

  // The run is refused unless all ranks give the same text, such as "k = 10".
  void RequireSame(std::string_view parameters);

  // For Copse's own use.
  ResultSetting(const KdTree& queries, const KdTree& references,
                bool in_tree_order)
      : queries_(queries),
        references_(references),
        names_positions_(in_tree_order),
        destination_{in_tree_order || queries.in_tree_order()} {}
  // Whether a result that names points is to give positions, and not ids.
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

// Room for one query's row in each of the arrays. It is either in its final
// place, or in a message to the rank that gets it.
class OutputRow {
 public:
  // The row's values in the array of this number, whose type is T.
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
