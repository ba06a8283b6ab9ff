#include "copse/comm/internal/row_transfer.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <cstring>
#include <map>
#include <optional>

#include "copse/base/internal/counting_sort.h"
#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kRowsPerCopy = 1 << 13;
constexpr std::int64_t kRowsPerSort = 1 << 10;  // On the stack.
constexpr std::size_t kNumberBytes = sizeof(std::int64_t);

// A memcpy of unknown length costs more than a short row does.
[[gnu::always_inline]] inline void CopyRow(void* to, std::int64_t to_row,
                                           const void* from,
                                           std::int64_t from_row,
                                           std::size_t row_bytes) {
  to = static_cast<std::byte*>(to) + to_row * row_bytes;
  from = static_cast<const std::byte*>(from) + from_row * row_bytes;
  if (row_bytes == 8) {
    std::memcpy(to, from, 8);
  } else if (row_bytes - 16 <= 16) {
    // Its two ends, which may overlap.
    std::memcpy(to, from, 16);
    std::memcpy(static_cast<std::byte*>(to) + row_bytes - 16,
                static_cast<const std::byte*>(from) + row_bytes - 16, 16);
  } else if (row_bytes > 0) {
    std::memcpy(to, from, row_bytes);
  }
}

// The rows of a transfer that other ranks hold, sorted by holder. A place is an
// index into the transfer's `rows`.
class FarRows {
 public:
  // Calls copy(place, row of the share) for the rows that this rank holds.
  template <class Copy>
  FarRows(const Context& context, const RowTransfer& transfer, Copy copy)
      : workers_(context.workers()),
        transfer_(transfer),
        places_(CountingSort::ChunksFor(workers_, std::ssize(transfer.rows),
                                        context.size())),
        sort_(workers_, std::ssize(places_), context.size(),
              [&](std::int64_t chunk, std::int64_t* counts) {
                const std::int64_t all = std::ssize(transfer.rows);
                const std::int64_t begin = all * chunk / std::ssize(places_);
                const std::int64_t end =
                    all * (chunk + 1) / std::ssize(places_);
                if (context.size() > 1) places_[chunk].reserve(end - begin);
                for (std::int64_t at = begin; at < end; at += kRowsPerSort) {
                  Separate(context.rank(), at, std::min(end, at + kRowsPerSort),
                           copy, places_[chunk], counts);
                }
              }) {}

  std::int64_t count(int holder) const { return sort_.size(holder); }

  // Calls visit(holder, index among its rows, place) for each, on threads.
  template <class Visit>
  void ForEach(Visit visit) {
    workers_.ForEach(std::ssize(places_), [&](std::int64_t chunk) {
      const std::int64_t* const first = sort_.cursors(chunk);
      std::vector cursors(first, first + transfer_.shares.offsets.size() - 1);
      for (const Far far : places_[chunk]) {
        const auto holder = static_cast<int>(far.holder);
        visit(holder, cursors[holder]++, static_cast<std::int64_t>(far.place));
      }
    });
  }

 private:
  struct Far {
    std::uint64_t place : 40;
    std::uint64_t holder : 24;
  };

  template <class Copy>
  void Separate(int rank, std::int64_t begin, std::int64_t end, Copy copy,
                Buffer<Far>& far, std::int64_t* counts) const {
    const RowShares shares = transfer_.shares;
    const std::int64_t* const rows = transfer_.rows.data();
    const std::int64_t first = shares.first(rank);
    const std::uint64_t held = shares.count(rank);
    // With no branch: whose a row is may be a coin toss.
    std::array<std::int64_t, kRowsPerSort> own;
    std::array<std::int64_t, kRowsPerSort> others;
    std::size_t owns = 0;
    std::size_t rest = 0;
    for (std::int64_t place = begin; place < end; ++place) {
      const bool is_own =
          static_cast<std::uint64_t>(rows[place] - first) < held;
      own[owns] = others[rest] = place;
      owns += is_own ? 1 : 0;
      rest += !is_own && rows[place] >= 0 ? 1 : 0;
    }
    for (const std::int64_t place : std::span(own).first(owns))
      copy(place, rows[place] - first);
    if (rest == 0) return;

    far.resize(far.size() + rest);
    Far* next = far.data() + far.size() - rest;
    for (const std::int64_t place : std::span(others).first(rest)) {
      if (rows[place] >= shares.offsets.back()) {
        throw InputError(fmt::format("there is no row {} among {}", rows[place],
                                     shares.offsets.back()));
      }
      const int holder = shares.HolderOf(rows[place]);
      ++counts[holder];
      *next++ = {static_cast<std::uint64_t>(place),
                 static_cast<std::uint64_t>(holder)};
    }
  }

  Workers& workers_;
  const RowTransfer& transfer_;
  std::vector<Buffer<Far>> places_;  // By chunk.
  CountingSort sort_;
};

// A message for each holder, with `bytes_each` for each of its rows.
struct MessagesToHolders {
  MessagesToHolders(const FarRows& far, int ranks, std::size_t bytes_each)
      : starts(ranks) {
    for (int holder = 0; holder < ranks; ++holder) {
      if (far.count(holder) > 0)
        starts[holder] = Extend(bytes[holder], far.count(holder) * bytes_each);
    }
  }

  std::map<int, Bytes> bytes;
  std::vector<std::byte*> starts;
};

// Calls visit(part, begin, end) for ranges of the rows of each part, on
// threads.
template <class Visit>
void ForRowsOf(Workers& workers, std::span<const std::int64_t> offsets,
               Visit visit) {
  workers.ForRanges(offsets.back(), kRowsPerCopy, [&](auto begin, auto end) {
    for (int i = RowShares{offsets}.HolderOf(begin); offsets[i] < end; ++i) {
      visit(i, std::max(begin, offsets[i]) - offsets[i],
            std::min(end, offsets[i + 1]) - offsets[i]);
    }
  });
}

std::vector<std::int64_t> OffsetsOf(const std::vector<Message>& messages,
                                    std::size_t bytes_each) {
  std::vector<std::int64_t> offsets = {0};
  for (const Message& message : messages) {
    offsets.push_back(offsets.back() + static_cast<std::int64_t>(
                                           message.bytes.size() / bytes_each));
  }
  return offsets;
}

void LogTransfer(const Context& context, const RowTransfer& transfer,
                 bool is_look_up) {
  auto& entries = context.Attached<TransferLog>().entries;
  if (!entries) return;
  // Of random rows, this share is over a tenth of the array from its place.
  constexpr double kFarByChance = 0.81;
  const std::size_t step = transfer.rows.size() / 4096 + 1;
  const auto count = static_cast<double>(transfer.rows.size());
  const auto total = static_cast<double>(transfer.shares.offsets.back());
  double far = 0;
  for (std::size_t place = 0; place < transfer.rows.size(); place += step) {
    const auto row = static_cast<double>(transfer.rows[place]);
    if (row >= 0 &&
        std::abs(row / total - static_cast<double>(place) / count) > 0.1)
      far += static_cast<double>(step);
  }
  entries->push_back({std::min(count, far / kFarByChance),
                      static_cast<double>(transfer.row_bytes), is_look_up});
}

}  // namespace

void LookUpRowBytes(const Context& context, const RowTransfer& transfer,
                    const void* share, void* out) {
  constexpr std::string_view kOperation = "the looking up of rows";
  const Runtime::Call call(context.runtime());
  const std::size_t row_bytes = transfer.row_bytes;
  const std::int64_t first = transfer.shares.first(context.rank());
  LogTransfer(context, transfer, true);
  std::optional<FarRows> far;
  std::map<int, Bytes> questions;
  Together(context, [&] {
    far.emplace(context, transfer, [=](auto place, auto row) {
      CopyRow(out, place, share, row, row_bytes);
    });
    MessagesToHolders messages(*far, context.size(), kNumberBytes);
    far->ForEach([&](int holder, auto index, auto place) {
      CopyRow(messages.starts[holder], index, transfer.rows.data(), place,
              kNumberBytes);
    });
    questions = std::move(messages.bytes);
  });

  std::map<int, Bytes> answers;
  std::vector<std::byte*> starts(context.size());
  {
    const std::vector<Message> asked =
        ExchangeBytes(context.mailbox(), std::move(questions), kOperation);
    Together(context, [&] {
      for (const Message& question : asked) {
        starts[question.source] =
            Extend(answers[question.source],
                   question.bytes.size() / kNumberBytes * row_bytes);
      }
    });
    ForRowsOf(context.workers(), OffsetsOf(asked, kNumberBytes),
              [&](int message, auto begin, auto end) {
                const auto rows = View<std::int64_t>(asked[message].bytes);
                std::byte* const answer = starts[asked[message].source];
                for (std::int64_t i = begin; i < end; ++i)
                  CopyRow(answer, i, share, rows[i] - first, row_bytes);
              });
  }

  std::vector<Message> answered =
      ExchangeBytes(context.mailbox(), std::move(answers), kOperation);
  for (Message& answer : answered) starts[answer.source] = answer.bytes.data();
  far.value().ForEach([&](int holder, auto index, auto place) {
    CopyRow(out, place, starts[holder], index, row_bytes);
  });
}

// In a message, each row follows its number.
void PlaceRowBytes(const Context& context, const RowTransfer& transfer,
                   const void* values, void* share) {
  const Runtime::Call call(context.runtime());
  const std::size_t row_bytes = transfer.row_bytes;
  const std::size_t bytes_each = kNumberBytes + row_bytes;
  const std::int64_t first = transfer.shares.first(context.rank());
  LogTransfer(context, transfer, false);
  std::map<int, Bytes> outgoing;
  Together(context, [&] {
    FarRows far(context, transfer, [=](auto place, auto row) {
      CopyRow(share, row, values, place, row_bytes);
    });
    MessagesToHolders messages(far, context.size(), bytes_each);
    far.ForEach([&](int holder, auto index, auto place) {
      std::byte* const to = messages.starts[holder] + index * bytes_each;
      CopyRow(to, 0, transfer.rows.data(), place, kNumberBytes);
      CopyRow(to + kNumberBytes, 0, values, place, row_bytes);
    });
    outgoing = std::move(messages.bytes);
  });

  const std::vector<Message> sent = ExchangeBytes(
      context.mailbox(), std::move(outgoing), "the placing of rows");
  ForRowsOf(context.workers(), OffsetsOf(sent, bytes_each),
            [&](int message, auto begin, auto end) {
              for (std::int64_t i = begin; i < end; ++i) {
                const auto* const from = reinterpret_cast<const std::int64_t*>(
                    sent[message].bytes.data() + i * bytes_each);
                CopyRow(share, *from - first, from + 1, 0, row_bytes);
              }
            });
}

void SendRowBytes(const Context& context, std::span<const std::int64_t> starts,
                  std::size_t row_bytes, const void* values,
                  const std::function<void*(std::int64_t)>& allocate) {
  const Runtime::Call call(context.runtime());
  const auto stretch_of = [&](int rank) {
    return std::span(
        static_cast<const std::byte*>(values) + starts[rank] * row_bytes,
        (starts[rank + 1] - starts[rank]) * row_bytes);
  };
  std::map<int, Bytes> outgoing;
  Together(context, [&] {
    std::vector<std::byte*> targets(context.size());
    for (int rank = 0; rank < context.size(); ++rank) {
      if (rank != context.rank() && !stretch_of(rank).empty())
        targets[rank] = Extend(outgoing[rank], stretch_of(rank).size());
    }
    ForRowsOf(context.workers(), starts, [&](int rank, auto begin, auto end) {
      if (targets[rank] == nullptr) return;
      std::memcpy(targets[rank] + begin * row_bytes,
                  &stretch_of(rank)[begin * row_bytes],
                  (end - begin) * row_bytes);
    });
  });

  const std::vector<Message> sent = ExchangeBytes(
      context.mailbox(), std::move(outgoing), "the sending of rows");
  std::vector<std::span<const std::byte>> sources(context.size());
  sources[context.rank()] = stretch_of(context.rank());
  for (const Message& message : sent) sources[message.source] = message.bytes;
  std::vector<std::int64_t> offsets = {0};
  for (const auto& source : sources)
    offsets.push_back(offsets.back() +
                      static_cast<std::int64_t>(source.size() / row_bytes));
  std::byte* out = nullptr;
  Together(context,
           [&] { out = static_cast<std::byte*>(allocate(offsets.back())); });
  ForRowsOf(context.workers(), offsets, [&](int rank, auto begin, auto end) {
    std::ranges::copy(
        sources[rank].subspan(begin * row_bytes, (end - begin) * row_bytes),
        out + (offsets[rank] + begin) * row_bytes);
  });
}

}  // namespace copse::internal
