#include "copse/io/internal/pcd_reader.h"

#include <fmt/format.h>

#include <map>

#include "copse/io/internal/record_table.h"
#include "copse/io/internal/words.h"
#include "copse/io/unpacking/streams.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kMaxPcdHeaderBytes = 1 << 16;
constexpr std::int64_t kMaxPcdColumns = 1 << 16;

// Each line is a keyword and its values. DATA is the last.
class BinaryPcdHeader {
 public:
  explicit BinaryPcdHeader(const File& file) : file_(file) {
    const std::string text = file.Read(0, kMaxPcdHeaderBytes);
    for (std::size_t end = 0; !lines_.contains("data") &&
                              (end = text.find('\n', bytes_)) < text.size();
         bytes_ = end + 1) {
      const auto words =
          WordsIn(std::string_view(text).substr(bytes_, end - bytes_));
      if (!words.empty())
        lines_[Lowered(words[0])].assign(words.begin() + 1, words.end());
    }
  }

  std::int64_t bytes() const { return static_cast<std::int64_t>(bytes_); }
  std::size_t fields() const {
    return Has("fields") ? lines_.at("fields").size() : 0;
  }
  bool Has(const std::string& keyword) const {
    return lines_.contains(keyword) && !lines_.at(keyword).empty();
  }

  const std::string& Word(const std::string& keyword,
                          std::size_t place = 0) const {
    if (!Has(keyword) || place >= lines_.at(keyword).size()) Refuse(keyword);
    return lines_.at(keyword)[place];
  }

  std::int64_t Number(const std::string& keyword, std::int64_t most,
                      std::size_t place = 0) const {
    const std::int64_t number = ParseInteger(Word(keyword, place)).value_or(-1);
    if (number < 0 || number > most) Refuse(keyword);
    return number;
  }

  [[noreturn]] void Refuse(const std::string& keyword) const {
    file_.Refuse(fmt::format(
        "it is binary PCD, but the {} line of its header is missing or wrong",
        Quoted(keyword)));
  }

 private:
  const File& file_;
  std::map<std::string, std::vector<std::string>> lines_;
  std::size_t bytes_ = 0;
};

// A colour is packed into the bytes of one number, blue first.
void AddPcdColour(const Field& packed, std::vector<Field>& fields) {
  for (const auto& [name, place] :
       {std::pair("red", 2), {"green", 1}, {"blue", 0}, {"alpha", 3}}) {
    if (place == 3 && packed.name == "rgb") return;
    fields.push_back({name, Field::Kind::kUnsigned, 1, false,
                      packed.offset + place, packed.stride});
  }
}

}  // namespace

bool IsBinaryPcd(const File& file) {
  const BinaryPcdHeader header(file);
  return header.Has("fields") && header.Has("data") &&
         IsAmong(Lowered(header.Word("data")), "binary binary_compressed");
}

std::unique_ptr<Table> OpenBinaryPcd(File file) {
  using enum CellType::Kind;
  constexpr std::int64_t kMost = 0xffffffff;
  const BinaryPcdHeader header(file);
  const std::int64_t rows =
      header.Has("points")
          ? header.Number("points", kMost)
          : header.Number("width", kMost) * header.Number("height", 1 << 20);
  // Compressed, each field has all its points' values together.
  const bool is_compressed = Lowered(header.Word("data")) != "binary";
  std::vector<Field> fields;
  std::int64_t row_bytes = 0;
  for (std::size_t i = 0; i < header.fields(); ++i) {
    const std::string name = header.Word("fields", i);
    const std::string type = Lowered(header.Word("type", i));
    const std::int64_t count =
        header.Has("count") ? header.Number("count", kMaxPcdColumns, i) : 1;
    Field field{name,
                type == "f"   ? kFloat
                : type == "i" ? kSigned
                : type == "u" ? kUnsigned
                              : kOther,
                header.Number("size", 8, i)};
    if (!field.is_numeric()) header.Refuse("type");
    if (row_bytes > 8 * kMaxPcdColumns || rows > kMost) header.Refuse("count");
    field.offset =
        is_compressed ? row_bytes * rows : header.bytes() + row_bytes;
    field.stride = count * field.bytes;
    row_bytes += field.stride;
    if (IsAmong(name, "rgb rgba") && field.stride == 4) {
      AddPcdColour(field, fields);
      continue;
    }
    for (std::int64_t k = 0; k < count && name != "_";
         ++k) {  // That is padding.
      if (count > 1) field.name = fmt::format("{}[{}]", name, k);
      fields.push_back(field);
      field.offset += field.bytes;
    }
  }
  if (!is_compressed) {
    for (Field& field : fields) field.stride = row_bytes;
    return std::make_unique<RecordTable>(std::move(file), rows, fields);
  }
  const std::string sizes = file.Read(header.bytes(), 8);
  if (sizes.size() < 8) file.Refuse("it is cut short");
  const auto size_at = [&](int place) {
    return static_cast<std::uint32_t>(
        Field{"", kUnsigned, 4}.ValueAt(&sizes[place]));
  };
  if (size_at(4) != row_bytes * rows) header.Refuse("points");
  return std::make_unique<RecordTable>(
      FromLzf(file, header.bytes() + 8, size_at(0), size_at(4)), rows, fields);
}

}  // namespace copse::internal
