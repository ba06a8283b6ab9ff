#include "copse/trees/internal/column_transfer.h"

#include <cstring>
#include <map>
#include <utility>

#include "copse/comm/internal/byte_collectives.h"
#include "copse/comm/internal/rank_state.h"

namespace copse::internal {

Bytes ToTreeOrder(const TreeData& tree, const std::byte* given) {
  constexpr std::string_view kOperation = "the setting of a column";
  RankState& state = tree.context.state();
  const std::span ids(tree.ids.data(), tree.own().size);
  const std::int64_t first = tree.first_given();
  const std::int64_t end = first + tree.given();
  const auto value_of = [&](std::int64_t id) {
    return given + (id - first) * kWordBytes;
  };

  // Owners ask by id, and givers answer in the order asked.
  std::map<int, Bytes> questions;
  for (const std::int64_t id : ids) {
    if (id < first || id >= end) Append(questions[tree.GiverOf(id)], id);
  }
  std::map<int, Bytes> answers;
  for (Message& asked :
       ExchangeBytes(state, std::move(questions), kOperation)) {
    for (std::int64_t& word : View<std::int64_t>(asked.bytes)) {
      std::memcpy(&word, value_of(word), kWordBytes);
    }
    answers[asked.source] = std::move(asked.bytes);
  }
  const auto answered = ExchangeBytes(state, std::move(answers), kOperation);
  std::map<int, Reader> readers;
  for (const Message& answer : answered) {
    readers.emplace(answer.source, answer.bytes);
  }

  Bytes values(tree.axis_stride() * kWordBytes);
  std::byte* out = values.data();
  for (const std::int64_t id : ids) {
    const std::byte* value =
        id >= first && id < end
            ? value_of(id)
            : readers.at(tree.GiverOf(id)).Take(kWordBytes).data();
    std::memcpy(out, value, kWordBytes);
    out += kWordBytes;
  }
  std::memset(out, 0, kPointPadding * kWordBytes);
  return values;
}

}  // namespace copse::internal
