#include "copse/io/tables/matched_rows.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "copse/comm/collectives.h"

namespace copse::internal {
namespace {

bool NeedsSpelling(const OutputColumn& column) {
  return column.profile.has(kSpelling) || column.type() == kTextCells;
}

// A rank's rows, each packed for sending: a number for each column, and for
// some the length of a text and then that text.
struct PackedRows {
  std::string bytes;
  std::vector<std::size_t> starts = {0};
};

PackedRows PackRows(FileColumns& source) {
  PackedRows packed;
  const auto put = [&](const auto& value) {
    packed.bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  std::vector<bool> is_spelled;
  for (const OutputColumn& column : source.columns())
    is_spelled.push_back(NeedsSpelling(column));
  std::string scratch;
  for (const RowRange& piece : source.pieces()) {
    const std::vector<Cells> columns = source.ReaderOf(piece)();
    for (std::int64_t row = 0; row < piece.rows; ++row) {
      for (std::size_t i = 0; i < columns.size(); ++i) {
        put(columns[i].numbers[row]);
        if (!is_spelled[i]) continue;
        const std::string_view text = columns[i].TextAt(row, scratch);
        put(text.size());
        packed.bytes += text;
      }
      packed.starts.push_back(packed.bytes.size());
    }
  }
  return packed;
}

template <class T>
T TakePacked(const char*& next) {
  T value;
  std::memcpy(&value, std::exchange(next, next + sizeof(T)), sizeof(T));
  return value;
}

// `next` is null for a row that is missing.
void UnpackCell(bool is_spelled, const char*& next, Cells& cells) {
  const Exact number = next == nullptr ? NAN : TakePacked<Exact>(next);
  if (!is_spelled) return cells.numbers.push_back(number);
  if (next == nullptr) return cells.Add(number, "");
  const auto length = TakePacked<std::size_t>(next);
  cells.Add(number, {std::exchange(next, next + length), length});
}

}  // namespace

std::vector<std::vector<Cells>> MatchRows(
    const Context& context, FileColumns& source,
    const Eigen::Ref<const Matrix<std::int64_t>>& ids) {
  double row_bytes = 0;
  for (const OutputColumn& column : source.columns())
    row_bytes += sizeof(Exact) + (NeedsSpelling(column) ? 16 : 0);
  RequireMemory(context, row_bytes * static_cast<double>(ids.size()),
                "the matched columns");
  PackedRows own;
  Together(context, [&] { own = PackRows(source); });
  const auto offsets = ShareOffsets(context, std::ssize(own.starts) - 1);
  const auto holder_of = [&](std::int64_t id) {
    return static_cast<int>(std::ranges::upper_bound(offsets, id) -
                            offsets.begin() - 1);
  };
  std::vector<std::vector<Cells>> matched(ids.cols());
  for (std::int64_t place = 0; place < ids.cols(); ++place) {
    std::map<int, std::vector<std::int64_t>> asked;
    Together(context, [&] {
      for (const std::int64_t id : ids.col(place)) {
        if (id >= 0) asked[holder_of(id)].push_back(id);
      }
    });
    asked = Exchange(context, asked);
    std::map<int, std::vector<char>> answers;
    Together(context, [&] {
      for (const auto& [rank, wanted] : asked) {
        std::vector<char>& answer = answers[rank];
        for (const std::int64_t id : wanted) {
          const std::size_t* start = &own.starts[id - offsets[context.rank()]];
          answer.insert(answer.end(), &own.bytes[start[0]],
                        &own.bytes[start[1]]);
        }
      }
    });
    answers = Exchange(context, answers);
    Together(context, [&] {
      std::map<int, const char*> next = {{-1, nullptr}};
      for (const auto& [rank, answer] : answers) next[rank] = answer.data();
      std::vector<bool> is_spelled;
      for (const OutputColumn& column : source.columns()) {
        matched[place].push_back({column.type()});
        is_spelled.push_back(NeedsSpelling(column));
      }
      for (const std::int64_t id : ids.col(place)) {
        const char*& row = next[holder_of(id)];
        for (std::size_t i = 0; i < is_spelled.size(); ++i)
          UnpackCell(is_spelled[i], row, matched[place][i]);
      }
    });
  }
  return matched;
}

}  // namespace copse::internal
