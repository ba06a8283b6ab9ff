#include "copse/io/internal/npy_reader.h"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "copse/io/internal/record_table.h"
#include "copse/io/internal/words.h"

namespace copse::internal {
namespace {

using Json = nlohmann::json;

constexpr std::int64_t kMaxHeaderBytes = 1 << 20;
constexpr std::int64_t kMaxColumns = 1 << 16;
constexpr int kMaxNesting = 16;

// Takes the string that starts at `at`, and leaves `at` on its closing quote.
std::string TakeString(std::string_view literal, std::size_t& at,
                       bool is_latin1) {
  std::string text;
  for (const char quote = literal[at++];
       at < literal.size() && literal[at] != quote; ++at) {
    if (literal[at] == '\\' && at + 1 < literal.size() &&
        (literal[at + 1] == quote || literal[at + 1] == '\\')) {
      ++at;
    }
    const auto code = static_cast<unsigned char>(literal[at]);
    if (is_latin1 && code >= 0x80) {
      text +=
          {static_cast<char>(0xc0 | code >> 6), static_cast<char>(code & 0xbf)};
    } else {
      text += literal[at];
    }
  }
  return text;
}

// The header is a Python literal, which differs from JSON only in spelling.
// Before version 3 of the format it is in Latin-1, and since then in UTF-8.
Json ParseLiteral(std::string_view literal, int version, const File& file) {
  std::string json;
  int depth = 0;
  for (std::size_t at = 0; at < literal.size(); ++at) {
    const char c = literal[at];
    if (c == '\'' || c == '"') {
      json += Json(TakeString(literal, at, version < 3))
                  .dump(-1, ' ', false, Json::error_handler_t::replace);
    } else if (c == '(' || c == '[' || c == '{') {
      if (++depth > kMaxNesting)
        file.Refuse("its .npy header is nested too deeply");
      json += c == '{' ? '{' : '[';
    } else if (c == ')' || c == ']' || c == '}') {
      --depth;
      if (json.ends_with(',')) json.pop_back();
      json += c == '}' ? '}' : ']';
    } else if (c != ' ' && c != 'L') {  // Python 2 marked long integers.
      json += Lowered({&c, 1});
    }
  }
  return Json::parse(json);
}

// From a type such as "<f8".
Field FieldOf(const std::string& type, const File& file) {
  const std::size_t at = type.find_first_not_of("<>|=");
  const char code = at == std::string::npos ? '?' : type[at];
  if (code == 'O') file.Refuse("it holds pickled Python objects, not numbers");
  const auto size = ParseInteger(type.substr(at + 1, type.find('[') - at - 1));
  if (!size || *size < 0 || *size > kMaxHeaderBytes) {
    file.Refuse(fmt::format("its type {} is unknown", Quoted(type)));
  }
  using enum CellType::Kind;
  return {.kind = code == 'f'                  ? kFloat
                  : code == 'i'                ? kSigned
                  : code == 'u'                ? kUnsigned
                  : code == 'b'                ? kTruth
                  : code == 'S' || code == 'U' ? kText
                                               : kOther,
          .bytes = *size * (code == 'U' ? 4 : 1),
          .big_endian = type.starts_with('>'),
          .is_utf32 = code == 'U'};
}

std::int64_t SizeOf(const Json& number, const File& file) {
  if (!number.is_number_unsigned() || number > std::int64_t{1} << 56) {
    file.Refuse("its .npy header gives an impossible shape");
  }
  return number;
}

void RequireFewColumns(std::int64_t columns, const File& file) {
  if (columns <= kMaxColumns) return;
  file.Refuse(fmt::format(
      "it has {} columns, over the limit of {}: points go one a row, so it may "
      "need transposing",
      columns, kMaxColumns));
}

std::vector<Field> MatrixFields(const Json& header, std::int64_t rows,
                                std::int64_t start, const File& file) {
  Field field = FieldOf(header.at("descr"), file);
  if (field.type().kind == Field::Kind::kOther) {
    file.Refuse(fmt::format("its type {} is no real number",
                            Quoted(header.at("descr").get<std::string>())));
  }
  const Json& shape = header.at("shape");
  const std::int64_t columns = shape.size() == 2 ? SizeOf(shape[1], file) : 1;
  RequireFewColumns(columns, file);
  const bool by_column = header.at("fortran_order");
  field.stride = field.bytes * (by_column ? 1 : columns);
  std::vector<Field> fields(columns, field);
  for (Field& column : fields) {
    column.offset = start;
    start = std::min(start + field.bytes * (by_column ? rows : 1),
                     std::int64_t{1} << 61);
  }
  return fields;
}

// A field of n values, such as `pos`, gives the columns pos[0] to pos[n - 1].
std::vector<Field> RecordFields(const Json& members, std::int64_t start,
                                const File& file) {
  std::vector<Field> fields;
  std::int64_t stride = 0;
  for (const Json& member : members) {
    if (!member.at(1).is_string())
      file.Refuse("its records are nested, which is not supported");
    Field field = FieldOf(member[1], file);
    const std::string name = member[0].is_array() ? member[0].at(1) : member[0];
    std::int64_t count = 1;
    for (const Json& length : member.size() > 2 ? member[2] : Json::array()) {
      RequireFewColumns(SizeOf(length, file), file);
      count *= length.get<std::int64_t>();
      RequireFewColumns(std::ssize(fields) + count, file);
    }
    for (std::int64_t i = 0; i < count; ++i, stride += field.bytes) {
      field.name = member.size() > 2 ? fmt::format("{}[{}]", name, i) : name;
      field.offset = start + stride;
      if (!name.empty()) fields.push_back(field);  // Padding has no name.
    }
  }
  for (Field& field : fields) field.stride = stride;
  return fields;
}

}  // namespace

NpyLayout ReadNpyHeader(const File& file) {
  const std::string lead = file.Read(0, 12);
  if (lead.size() < 12) file.Refuse("it is cut short in its .npy header");
  const int version = static_cast<unsigned char>(lead[6]);
  if (version < 1 || version > 3) {
    file.Refuse(fmt::format("version {} of .npy is unknown", version));
  }
  const int text_start = version == 1 ? 10 : 12;
  std::int64_t length = 0;
  for (int at = text_start - 1; at >= 8; --at) {
    length = length << 8 | static_cast<unsigned char>(lead[at]);
  }
  const std::int64_t start = text_start + length;
  if (start > file.size()) file.Refuse("it is cut short in its .npy header");
  if (length > kMaxHeaderBytes)
    file.Refuse("its .npy header is over 1 MiB long");

  try {
    const Json header =
        ParseLiteral(file.Read(text_start, length), version, file);
    const Json& shape = header.at("shape");
    const bool has_records = header.at("descr").is_array();
    if (!shape.is_array() || shape.empty() ||
        shape.size() > (has_records ? 1 : 2)) {
      file.Refuse(
          fmt::format("its shape is {}, but points are n x d, one a row",
                      Quoted(shape.dump())));
    }
    const std::int64_t rows = SizeOf(shape[0], file);
    using enum NpyLayout::Form;
    if (has_records)
      return {kRecords, rows, RecordFields(header["descr"], start, file)};
    return {shape.size() == 1 ? kVector : kMatrix, rows,
            MatrixFields(header, rows, start, file)};
  } catch (const Json::exception&) {
    file.Refuse("its .npy header is malformed");
  }
}

std::unique_ptr<Table> OpenNpy(File file) {
  const auto [form, rows, fields] = ReadNpyHeader(file);
  if (form != NpyLayout::Form::kRecords && !fields.empty() &&
      !fields[0].is_numeric()) {
    file.Refuse("its type is text, which is no real number");
  }
  return std::make_unique<RecordTable>(std::move(file), rows, fields);
}

}  // namespace copse::internal
