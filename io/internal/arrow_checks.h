#pragma once

#ifdef COPSE_HAS_PARQUET

#include <arrow/result.h>

#include <stdexcept>
#include <utility>

namespace copse::internal {

// Parquet's library throws where Arrow's gives a status, so these throw too.
inline void Succeeded(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class T>
T Succeeded(arrow::Result<T> result) {
  Succeeded(result.status());
  return std::move(result).ValueUnsafe();
}

}  // namespace copse::internal

#endif
