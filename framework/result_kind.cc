#include "copse/framework/result_kind.h"

#include <fmt/format.h>

#include <utility>

#include "copse/trees/internal/tree_data.h"

namespace copse {

PositionRange ResultSetting::owned() const {
  return {queries_.data().owners().first(queries_.context().rank()),
          queries_.owned_points()};
}

bool ResultSetting::on_sphere() const {
  return queries_.data().geometry.on_sphere;
}

std::int64_t ResultSetting::rows() const {
  return in_tree_order() ? queries_.owned_points() : queries_.given_points();
}

void ResultSetting::RequireSame(std::string_view parameters) {
  if (!shared_parameters_.empty()) shared_parameters_ += ", ";
  shared_parameters_ += parameters;
}

void ResultSetting::AddWords(std::int64_t columns, bool is_vector,
                             Allocator allocate) {
  if (destination_.array_count == internal::kMaxResultArrays) {
    throw InputError(fmt::format("a result may have up to {} arrays",
                                 internal::kMaxResultArrays));
  }
  if (columns < 1 || (is_vector && columns > 1)) {
    throw InputError(fmt::format("a result's {} cannot have {} columns",
                                 is_vector ? "vector" : "matrix", columns));
  }
  RequireSame(fmt::format("columns of array {} = {}", destination_.array_count,
                          columns));
  const std::size_t bytes = columns * internal::kWordBytes;
  destination_.arrays[destination_.array_count++] = {nullptr, bytes,
                                                     destination_.entry_bytes};
  destination_.entry_bytes += bytes;
  allocators_.push_back(std::move(allocate));
}

void ResultSetting::AllocateArrays() {
  const std::int64_t* const offsets = destination_.offsets;
  for (int array = 0; array < destination_.array_count; ++array) {
    destination_.arrays[array].data =
        allocators_[array](offsets != nullptr ? offsets[rows()] : rows());
  }
}

}  // namespace copse
