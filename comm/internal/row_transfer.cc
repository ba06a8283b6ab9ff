#include "copse/comm/internal/row_transfer.h"

#include <fmt/format.h>

#include <cstring>
#include <map>
#include <utility>
#include <vector>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kRowsPerCopy = 1 << 15;

// For short rows, a word at a time is quicker than a memcpy of unknown length.
void CopyRow(void* to, std::int64_t to_row, const void* from,
             std::int64_t from_row, std::size_t row_bytes) {
  for (std::size_t at = 0; at < row_bytes; at += sizeof(std::int64_t)) {
    std::memcpy(static_cast<std::byte*>(to) + to_row * row_bytes + at,
                static_cast<const std::byte*>(from) + from_row * row_bytes + at,
                sizeof(std::int64_t));
  }
}

// Calls copy(place, row of the share) for the rows that this rank holds, and
// returns the places of the others by their holders.
template <class Copy>
std::map<int, Buffer<std::int64_t>> CopyOwnRows(const Context& context,
                                                const RowTransfer& transfer,
                                                Copy copy) {
  const RowShares& shares = transfer.shares;
  const std::span<const std::int64_t> rows = transfer.rows;
  const std::int64_t first = shares.first(context.rank());
  const std::uint64_t held = shares.count(context.rank());
  std::vector<std::vector<std::int64_t>> far(rows.size() / kRowsPerCopy + 1);
  std::map<int, Buffer<std::int64_t>> places;
  Together(context, [&] {
    context.workers().ForRanges(
        std::ssize(rows), kRowsPerCopy, [&](auto begin, auto end) {
          // Parted with no branch: whose a row is may be a coin toss.
          std::vector<std::int64_t> own(end - begin);
          std::vector<std::int64_t> others(end - begin);
          std::size_t owns = 0;
          std::size_t rest = 0;
          for (std::int64_t place = begin; place < end; ++place) {
            const bool is_own =
                static_cast<std::uint64_t>(rows[place] - first) < held;
            own[owns] = others[rest] = place;
            owns += is_own ? 1 : 0;
            rest += !is_own && rows[place] >= 0 ? 1 : 0;
          }
          for (const std::int64_t place : std::span(own).first(owns)) {
            copy(place, rows[place] - first);
          }
          far[begin / kRowsPerCopy].assign(others.data(), others.data() + rest);
        });
    int holder = -1;
    Buffer<std::int64_t>* list = nullptr;
    for (const auto& some : far) {
      for (const std::int64_t place : some) {
        if (rows[place] >= shares.offsets.back()) {
          throw InputError(fmt::format("there is no row {} among {}",
                                       rows[place], shares.offsets.back()));
        }
        if (const int next = shares.HolderOf(rows[place]); next != holder) {
          list = &places[holder = next];
        }
        list->push_back(place);
      }
    }
  });
  return places;
}

// The rows' numbers, with room for `bytes_each` more after them all.
Bytes NumbersAt(const Buffer<std::int64_t>& places, const RowTransfer& transfer,
                std::size_t bytes_each) {
  Bytes bytes;
  Extend(bytes, places.size() * (sizeof(std::int64_t) + bytes_each));
  std::int64_t* next = View<std::int64_t>(bytes).data();
  for (const std::int64_t place : places) *next++ = transfer.rows[place];
  return bytes;
}

}  // namespace

void LookUpRowBytes(const Context& context, const RowTransfer& transfer,
                    const void* share, void* out) {
  constexpr std::string_view kOperation = "the looking up of rows";
  const Runtime::Call call(context.runtime());
  const std::size_t row_bytes = transfer.row_bytes;
  const std::int64_t first = transfer.shares.first(context.rank());
  const auto places = CopyOwnRows(context, transfer, [&](auto place, auto row) {
    CopyRow(out, place, share, row, row_bytes);
  });

  std::map<int, Bytes> questions;
  for (const auto& [holder, list] : places) {
    questions[holder] = NumbersAt(list, transfer, 0);
  }
  std::map<int, Bytes> answers;
  for (const Message& asked :
       ExchangeBytes(context.mailbox(), std::move(questions), kOperation)) {
    const auto rows = View<std::int64_t>(asked.bytes);
    std::byte* answer = Extend(answers[asked.source], rows.size() * row_bytes);
    for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
      CopyRow(answer, i, share, rows[i] - first, row_bytes);
    }
  }
  for (const Message& answer :
       ExchangeBytes(context.mailbox(), std::move(answers), kOperation)) {
    std::int64_t i = 0;
    for (const std::int64_t place : places.at(answer.source)) {
      CopyRow(out, place, answer.bytes.data(), i++, row_bytes);
    }
  }
}

void PlaceRowBytes(const Context& context, const RowTransfer& transfer,
                   const void* values, void* share) {
  const Runtime::Call call(context.runtime());
  const std::size_t row_bytes = transfer.row_bytes;
  const std::int64_t first = transfer.shares.first(context.rank());
  std::map<int, Bytes> outgoing;
  for (const auto& [holder, places] :
       CopyOwnRows(context, transfer, [&](auto place, auto row) {
         CopyRow(share, row, values, place, row_bytes);
       })) {
    Bytes& bytes = outgoing[holder] = NumbersAt(places, transfer, row_bytes);
    std::byte* rows = bytes.data() + places.size() * sizeof(std::int64_t);
    for (std::int64_t i = 0; i < std::ssize(places); ++i) {
      CopyRow(rows, i, values, places[i], row_bytes);
    }
  }
  for (const Message& sent : ExchangeBytes(
           context.mailbox(), std::move(outgoing), "the placing of rows")) {
    const auto count = static_cast<std::int64_t>(
        sent.bytes.size() / (sizeof(std::int64_t) + row_bytes));
    const std::int64_t* rows = View<std::int64_t>(sent.bytes).data();
    for (std::int64_t i = 0; i < count; ++i) {
      CopyRow(share, rows[i] - first, rows + count, i, row_bytes);
    }
  }
}

}  // namespace copse::internal
