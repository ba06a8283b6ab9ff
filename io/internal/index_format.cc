#include "copse/io/internal/index_format.h"

#include <fmt/format.h>

#include <bit>
#include <utility>

#include "copse/base/error.h"
#include "copse/io/internal/digest.h"
#include "copse/trees/internal/embedding.h"

namespace copse::internal {
namespace {

constexpr Word kIndexVersion = 1;
// The magic, the version, and the length and checksum of the rest.
constexpr std::int64_t kOpeningBytes = 4 * sizeof(Word);
constexpr std::int64_t kMostHeadingBytes = 64 << 20;

static_assert(std::endian::native == std::endian::little,
              "saved trees are stored as they lie in memory");

enum IndexFlag : Word { kSphereFlag = 1, kCosineFlag = 2 };

class HeadingWriter {
 public:
  void Integer(Word value) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof value);
  }
  void Real(double value) { Integer(std::bit_cast<Word>(value)); }
  void List(const std::vector<double>& values) {
    Integer(std::ssize(values));
    for (const double value : values) Real(value);
  }
  void Text(std::string_view text) {
    Integer(std::ssize(text));
    bytes.append(text).append(-text.size() % sizeof(Word), '\0');
  }

  std::string bytes;
};

class HeadingReader {
 public:
  HeadingReader(const File& file, std::span<const Word> words)
      : file_(file), words_(words) {}

  Word Next() { return Take(1)[0]; }
  Word Within(Word least, Word most) {
    const Word value = Next();
    RequireIntact(file_, least <= value && value <= most, kSign);
    return value;
  }
  double Real() { return std::bit_cast<double>(Next()); }
  std::vector<double> List() {
    std::vector<double> values(Within(0, kMaxDimensions));
    for (double& value : values) value = Real();
    return values;
  }
  std::string Text() {
    const Word length = Within(0, kMostHeadingBytes);
    return {reinterpret_cast<const char*>(Take((length + 7) / 8).data()),
            static_cast<std::size_t>(length)};
  }

  static constexpr std::string_view kSign = "its heading makes no sense";

 private:
  std::span<const Word> Take(Word count) {
    RequireIntact(file_, count <= std::ssize(words_), kSign);
    return std::exchange(words_, words_.subspan(count)).first(count);
  }

  const File& file_;
  std::span<const Word> words_;
};

Geometry ReadGeometry(const File& file, HeadingReader& reader) {
  const Word dimensions = reader.Within(1, kMaxDimensions);
  const Word flags = reader.Within(0, kCosineFlag);
  const double power = reader.Real();
  const std::vector<double> sides = reader.List();
  const std::vector<double> means = reader.List();
  const std::vector<double> deviations = reader.List();
  Geometry geometry;
  try {
    const Space space =
        (flags == kSphereFlag ? Space::Sphere() : Space::Periodic(sides))
            .WithScales(means, deviations)
            .WithMetric(flags == kCosineFlag
                            ? "cosine"
                            : fmt::format("minkowski:{}", power));
    geometry = ResolveSpace(space, space.on_sphere() ? 2 : dimensions);
  } catch (const InputError&) {
    // The geometry then has no dimensions.
  }
  RequireIntact(file, geometry.dimensions == dimensions, HeadingReader::kSign);
  return geometry;
}

}  // namespace

std::int64_t IndexHeading::words_of_point() const {
  std::int64_t words = geometry.dimensions + 1;
  for (const IndexColumn& column : columns) words += column.width;
  return words;
}

std::int64_t IndexHeading::words_of_table_row() const {
  return std::int64_t{sizeof(ChunkRow) / sizeof(Word)} +
         std::int64_t{2} * geometry.dimensions;
}

std::uint64_t ChecksumOf(std::span<const Word> words, std::int64_t first) {
  return DigestOfWords(words.data(), std::ssize(words), first);
}

std::string EncodeHeading(const IndexHeading& heading) {
  const Space space = SpaceOf(heading.geometry);
  HeadingWriter rest;
  rest.Integer(heading.points);
  rest.Integer(heading.chunks);
  rest.Integer(static_cast<Word>(heading.table_checksum));
  rest.Integer(heading.leaf_size);
  rest.Real(heading.smallest_coordinate);
  rest.Integer(heading.geometry.dimensions);
  rest.Integer((space.on_sphere() ? kSphereFlag : Word{0}) |
               (space.is_cosine() ? kCosineFlag : Word{0}));
  rest.Real(space.power());
  rest.List(space.sides());
  rest.List(space.means());
  rest.List(space.deviations());
  rest.Integer(std::ssize(heading.columns));
  for (const auto& [name, is_integer, width] : heading.columns) {
    rest.Text(name);
    rest.Integer(is_integer ? 1 : 0);
    rest.Integer(width);
  }
  rest.Text(heading.note);
  if (std::ssize(rest.bytes) > kMostHeadingBytes ||
      heading.words_of_point() - heading.geometry.dimensions - 1 >
          kMostIndexColumnWords) {
    throw InputError(fmt::format(
        "a saved tree's columns may have {} numbers for each point, and {} MiB "
        "of names",
        kMostIndexColumnWords, kMostHeadingBytes >> 20));
  }

  HeadingWriter opening{std::string(kIndexMagic)};
  opening.Integer(kIndexVersion);
  opening.Integer(std::ssize(rest.bytes));
  opening.Integer(static_cast<Word>(ChecksumOf(AsWords(rest.bytes))));
  return opening.bytes + rest.bytes;
}

IndexHeading ReadIndexHeading(const File& file) {
  const std::string opening = file.Read(0, kOpeningBytes);
  if (!kIndexMagic.starts_with(opening.substr(0, kIndexMagic.size()))) {
    file.Refuse(
        "it is no index of Copse, or its start is damaged. `copse index` makes "
        "one from a file of points");
  }
  RequireIntact(file, opening.size() == kOpeningBytes, "it is cut short");
  const auto words = AsWords(opening);
  if (words[1] > kIndexVersion) {
    file.Refuse(fmt::format(
        "it is an index of version {}, and this Copse reads only up to version "
        "{}: use the Copse that wrote it",
        words[1], kIndexVersion));
  }
  RequireIntact(file,
                words[1] == kIndexVersion && words[2] >= 0 &&
                    words[2] <= kMostHeadingBytes && words[2] % 8 == 0,
                HeadingReader::kSign);
  const std::string rest = file.Read(kOpeningBytes, words[2]);
  RequireIntact(file, std::ssize(rest) == words[2], "it is cut short");
  RequireChecksum(file, AsWords(rest), words[3], "its heading");

  HeadingReader reader(file, AsWords(rest));
  IndexHeading heading{.bytes = kOpeningBytes + words[2]};
  heading.points = reader.Within(0, Word{1} << 44);
  heading.chunks = reader.Within(0, Min(heading.points, Word{1} << 30));
  heading.table_checksum = reader.Next();
  heading.leaf_size = static_cast<int>(reader.Within(1, 1 << 16));
  heading.smallest_coordinate = reader.Real();
  RequireIntact(file,
                heading.smallest_coordinate >= 0 &&
                    heading.smallest_coordinate <= kMaxCoordinate,
                HeadingReader::kSign);
  heading.geometry = ReadGeometry(file, reader);
  Word room = kMostIndexColumnWords;
  for (Word left = reader.Within(0, words[2]); left > 0; --left) {
    // Braces make the three be read in this order.
    heading.columns.push_back({reader.Text(), reader.Within(0, 1) != 0,
                               static_cast<int>(reader.Within(0, room))});
    room -= heading.columns.back().width;
    const std::size_t count = heading.columns.size();
    RequireIntact(file,
                  count == 1 || heading.columns[count - 2].name <
                                    heading.columns.back().name,
                  HeadingReader::kSign);
  }
  heading.note = reader.Text();
  return heading;
}

void RequireIntact(const File& file, bool is_intact, std::string_view sign) {
  if (is_intact) return;
  file.Refuse(fmt::format(
      "it is damaged, as {}. Put back a copy, or make the index again", sign));
}

void RequireChecksum(const File& file, std::span<const Word> words,
                     std::uint64_t checksum, std::string_view part) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  checksum = ChecksumOf(words);  // Or no changed file would get any further.
#endif
  if (ChecksumOf(words) == checksum) return;
  RequireIntact(file, false,
                fmt::format("{} does not match its checksum", part));
}

}  // namespace copse::internal
