#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "copse/comm/context.h"

// Moves rows of an array whose shares lie end to end over the ranks.
namespace copse::internal {

struct RowShares {
  // A helper has no rows, past the last.
  std::int64_t first(int rank) const {
    return offsets[std::min<std::size_t>(rank, offsets.size() - 1)];
  }
  std::int64_t count(int rank) const { return first(rank + 1) - first(rank); }
  int HolderOf(std::int64_t row) const {
    // Shares are mostly even, and a search would be a string of coin tosses.
    const auto guess =
        static_cast<int>(static_cast<double>(row) * ranks_per_row);
    if (offsets[guess] <= row && row < offsets[guess + 1]) return guess;
    const auto after = std::ranges::upper_bound(offsets, row);
    return static_cast<int>(after - offsets.begin()) - 1;
  }

  std::span<const std::int64_t> offsets;  // See `ShareOffsets`.
  double ranks_per_row = static_cast<double>(std::ssize(offsets) - 1) /
                         static_cast<double>(offsets.back() + 1);
};

// Rows of whole 8-byte words. A negative row number is passed over, and one
// past the end is an InputError.
struct RowTransfer {
  RowShares shares;
  std::span<const std::int64_t> rows;
  std::size_t row_bytes;
};

// What a run on one rank records for the simulator. It is attached to the
// context.
struct TransferLog {
  struct Entry {
    // Rows whose numbers have nothing to do with their places, such as ids in
    // tree order. On more ranks, these are the ones that travel.
    double scattered_rows;
    double row_bytes;
    bool is_look_up;
  };
  std::optional<std::vector<Entry>> entries;
};

// Collective. Copies the rows that are named, in that order, to `out`.
void LookUpRowBytes(const Context& context, const RowTransfer& transfer,
                    const void* share, void* out);

// Collective. Copies each of `values` to the row that is named for it.
void PlaceRowBytes(const Context& context, const RowTransfer& transfer,
                   const void* values, void* share);

// Collective. Sends each rank its stretch of `values`, which `starts` gives.
// Copies what comes here, by sender, to allocate(its number of rows).
void SendRowBytes(const Context& context, std::span<const std::int64_t> starts,
                  std::size_t row_bytes, const void* values,
                  const std::function<void*(std::int64_t)>& allocate);

}  // namespace copse::internal
