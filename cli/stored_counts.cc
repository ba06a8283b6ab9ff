#include "copse/cli/stored_counts.h"

#include <fmt/format.h>

#include <array>
#include <bit>
#include <cstring>

#include "copse/comm/collectives.h"
#include "copse/io/internal/digest.h"
#include "copse/io/internal/shared_file.h"

namespace copse::cli {
namespace {

using StoredWords = Eigen::VectorX<std::int64_t>;

constexpr std::string_view kCountsMagic = "COPSERRC";
constexpr std::int64_t kCountsVersion = 1;
constexpr std::int64_t kBytesOfWord = 8;

struct CountsHeader {
  std::array<char, kBytesOfWord> magic;
  std::int64_t version;
  std::int64_t bins;
  std::int64_t regions;
  decltype(RandomPairs::digests) digests;
};
constexpr std::int64_t kCountsHeaderWords = sizeof(CountsHeader) / kBytesOfWord;
static_assert(std::endian::native == std::endian::little,
              "counts are stored as they lie in memory");

std::int64_t WordsInFile(const CountsHeader& header) {
  return kCountsHeaderWords + (2 + 4 * header.regions) * header.bins + 1;
}

// Calls visit(array, rows, columns, its first word) in the order of the file.
void ForEachArray(auto& pairs, const CountsHeader& header, auto visit) {
  std::int64_t next = kCountsHeaderWords;
  const auto step = [&](auto& array, std::int64_t rows, std::int64_t columns) {
    if (rows > 0) visit(array, rows, columns, next);
    next += rows * columns;
  };
  step(pairs.all.counts, header.bins, 1);
  step(pairs.all.weighted, header.bins, 1);
  for (auto* part : {&pairs.by_region.inside, &pairs.by_region.crossing}) {
    step(part->counts, header.regions, header.bins);
    step(part->weighted, header.regions, header.bins);
  }
}

// Of all words but the last.
std::int64_t ChecksumOf(const StoredWords& words) {
  return static_cast<std::int64_t>(
      internal::DigestOfWords(words.data(), words.size() - 1));
}

CountsHeader HeaderOfCounts(const internal::File& file) {
  const std::string bytes = file.Read(0, sizeof(CountsHeader));
  if (!bytes.starts_with(kCountsMagic))
    file.Refuse("it holds no counts of randoms, such as --save-rr writes");
  CountsHeader header{};
  std::memcpy(&header, bytes.data(), bytes.size());
  if (header.version > kCountsVersion) {
    file.Refuse(
        fmt::format("it is of version {}, and this Copse reads only up to "
                    "version {}: use the Copse that wrote it",
                    header.version, kCountsVersion));
  }
  if (header.bins < 1 || header.bins > INT32_MAX || header.regions < 0 ||
      header.regions > kMaxRegions ||
      file.size() != WordsInFile(header) * kBytesOfWord) {
    file.Refuse("it is damaged, as its size does not match its header");
  }
  return header;
}

}  // namespace

StoredWords WordsOfCounts(const RandomPairs& pairs) {
  CountsHeader header{{},
                      kCountsVersion,
                      pairs.all.counts.size(),
                      pairs.by_region.inside.counts.rows(),
                      pairs.digests};
  kCountsMagic.copy(header.magic.data(), kBytesOfWord);
  StoredWords words(WordsInFile(header));
  std::memcpy(words.data(), &header, sizeof header);
  ForEachArray(pairs, header,
               [&](const auto& array, auto rows, auto columns, auto first) {
                 std::memcpy(&words[first], array.data(),
                             rows * columns * kBytesOfWord);
               });
  words[words.size() - 1] = ChecksumOf(words);
  return words;
}

void WriteStoredCounts(const Context& context, const internal::Array& words,
                       const std::filesystem::path& path) {
  internal::WriteShared(context, path, "", std::ssize(words.bytes()),
                        [&](const internal::File& file, std::int64_t offset) {
                          file.Write(offset, words.bytes());
                        });
}

RandomPairs ReadStoredCounts(const Context& context,
                             const std::filesystem::path& path) {
  StoredWords words;
  Together(context, [&] {
    if (context.rank() > 0) return;
    const internal::File file(path);
    words.setZero(WordsInFile(HeaderOfCounts(file)));
    file.Read(0, file.size())
        .copy(reinterpret_cast<char*>(words.data()), file.size());
    if (words[words.size() - 1] != ChecksumOf(words))
      file.Refuse("it is damaged, as its values do not match their checksum");
  });
  words = Broadcast(context, words);
  RandomPairs pairs;
  Together(context, [&] {
    CountsHeader header{};
    std::memcpy(&header, words.data(), sizeof header);
    pairs.digests = header.digests;
    ForEachArray(pairs, header,
                 [&](auto& array, auto rows, auto columns, auto first) {
                   array.resize(rows, columns);
                   std::memcpy(array.data(), &words[first],
                               rows * columns * kBytesOfWord);
                 });
  });
  return pairs;
}

}  // namespace copse::cli
