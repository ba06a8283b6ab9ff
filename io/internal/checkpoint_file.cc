#include "copse/io/internal/checkpoint_file.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstring>

#include "copse/base/internal/workers.h"
#include "copse/comm/collectives.h"
#include "copse/io/internal/digest.h"
#include "copse/io/internal/shared_file.h"

namespace copse::internal {
namespace {

constexpr std::string_view kCheckpointMagic = "COPSECKP";
constexpr std::int64_t kCheckpointVersion = 1;
constexpr std::int64_t kCheckpointWordBytes = 8;
constexpr std::int64_t kWordsPerTask = 1 << 20;
constexpr std::int64_t kHeaderWords = 13;

struct StoredHeader {
  // Of the words before the checksum.
  std::uint64_t Digest() const {
    const auto words =
        std::bit_cast<std::array<std::uint64_t, kHeaderWords>>(*this);
    return DigestOfWords(words.data(), kHeaderWords - 1);
  }

  std::array<char, kCheckpointWordBytes> magic;
  std::int64_t version;
  CheckpointHeader header;
  std::uint64_t checksum;
};
static_assert(std::endian::native == std::endian::little,
              "checkpoints are stored as they lie in memory");

// Where this rank's values lie, in words after the header.
struct BodyLayout {
  BodyLayout(const Context& context, const CheckpointHeader& header,
             std::int64_t rows)
      : positions(header.step + 1 +
                  ShareOffsets(context, rows)[context.rank()] *
                      header.conditions.dimensions),
        velocities(positions +
                   header.conditions.bodies * header.conditions.dimensions) {}

  std::int64_t positions;
  std::int64_t velocities;
};

std::int64_t ByteOfBodyWord(std::int64_t word) {
  return (kHeaderWords + word) * kCheckpointWordBytes;
}

template <class Dense>
auto WordsOf(Dense& values) {
  return std::span(values.data(), values.size());
}

// What these values add to a digest, in which the first is word number `first`.
std::uint64_t PartOfDigest(const Context& context,
                           std::span<const double> values, std::int64_t first) {
  std::atomic<std::uint64_t> total = 0;
  context.workers().ForRanges(std::ssize(values), kWordsPerTask,
                              [&](std::int64_t begin, std::int64_t end) {
                                total +=
                                    DigestOfWords(values.data() + begin,
                                                  end - begin, first + begin);
                              });
  return total;
}

std::uint64_t DigestOfBody(const Context& context, const BodyLayout& layout,
                           const Matrix<double>& positions,
                           const Matrix<double>& velocities,
                           const Eigen::VectorXd& energy) {
  return PartOfDigest(context, WordsOf(energy), 0) +
         AllReduce(
             context,
             PartOfDigest(context, WordsOf(positions), layout.positions) +
                 PartOfDigest(context, WordsOf(velocities), layout.velocities));
}

[[noreturn]] void RefuseAsDamaged(const std::filesystem::path& path,
                                  std::string_view sign) {
  throw InputError(fmt::format(
      "{}: it is damaged, as {}. Put back a copy, or delete it to start afresh",
      path.string(), sign));
}

CheckpointHeader HeaderOfCheckpoint(const File& file) {
  const std::string bytes = file.Read(0, sizeof(StoredHeader));
  if (!kCheckpointMagic.starts_with(bytes.substr(0, kCheckpointWordBytes)))
    file.Refuse("it is no checkpoint of Copse, or its start is damaged");
  StoredHeader stored{};
  std::memcpy(&stored, bytes.data(), bytes.size());
  if (stored.version > kCheckpointVersion) {
    file.Refuse(fmt::format(
        "it is a checkpoint of version {}, and this Copse reads only up to "
        "version {}: use the Copse that wrote it",
        stored.version, kCheckpointVersion));
  }
  if (bytes.size() < sizeof stored)
    RefuseAsDamaged(file.name(), "it is cut short within its header");
  const CheckpointHeader& header = stored.header;
  if (stored.checksum != stored.Digest() || header.step < 0)
    RefuseAsDamaged(file.name(), "its header does not match its checksum");
  const std::int64_t size = ByteOfBodyWord(header.step + 1 +
                                           2 * header.conditions.bodies *
                                               header.conditions.dimensions);
  if (file.size() != size) {
    RefuseAsDamaged(file.name(),
                    fmt::format("it is {}, with {} bytes in place of {}",
                                file.size() < size ? "cut short" : "too long",
                                file.size(), size));
  }
  return header;
}

void ReadBodyWords(const Context& context, const File& file, std::int64_t first,
                   std::span<double> values) {
  context.workers().ForRanges(
      std::ssize(values), kWordsPerTask,
      [&](std::int64_t begin, std::int64_t end) {
        const std::string bytes =
            file.Read(ByteOfBodyWord(first + begin),
                      (end - begin) * kCheckpointWordBytes);
        if (std::ssize(bytes) < (end - begin) * kCheckpointWordBytes)
          file.Refuse("the ranks see different files under this name");
        std::memcpy(&values[begin], bytes.data(), bytes.size());
      });
}

}  // namespace

std::uint64_t DigestOfShares(const Context& context,
                             std::span<const double> values) {
  const auto starts = ShareOffsets(context, std::ssize(values));
  return AllReduce(context,
                   PartOfDigest(context, values, starts[context.rank()]));
}

void WriteCheckpoint(const Context& context, const std::filesystem::path& path,
                     const OrbitConditions& conditions,
                     const Matrix<double>& positions,
                     const Matrix<double>& velocities,
                     const Eigen::VectorXd& energy) {
  StoredHeader stored{
      {}, kCheckpointVersion, {conditions, energy.size() - 1, 0}, 0};
  kCheckpointMagic.copy(stored.magic.data(), kCheckpointWordBytes);
  const BodyLayout layout(context, stored.header, positions.rows());
  stored.header.digest =
      DigestOfBody(context, layout, positions, velocities, energy);
  stored.checksum = stored.Digest();

  const auto bytes_of = [](const auto& values) {
    return std::string_view(reinterpret_cast<const char*>(values.data()),
                            values.size() * kCheckpointWordBytes);
  };
  std::string head(reinterpret_cast<const char*>(&stored), sizeof stored);
  head += bytes_of(energy);
  WriteShared(
      context, path, head, 2 * positions.size() * kCheckpointWordBytes,
      [&](const File& file, std::int64_t /*offset*/) {
        file.Write(ByteOfBodyWord(layout.positions), bytes_of(positions));
        file.Write(ByteOfBodyWord(layout.velocities), bytes_of(velocities));
      });
}

CheckpointHeader ReadCheckpointHeader(const Context& context,
                                      const std::filesystem::path& path) {
  CheckpointHeader header{};
  Together(context, [&] {
    if (context.rank() == 0) header = HeaderOfCheckpoint(File(path));
  });
  return Broadcast(context, header);
}

OrbitState ReadCheckpoint(const Context& context,
                          const std::filesystem::path& path,
                          const CheckpointHeader& header, std::int64_t rows) {
  const BodyLayout layout(context, header, rows);
  OrbitState state;
  Together(context, [&] {
    RefreshFoldersAbove(path);
    const File file(path);
    state.positions.resize(rows, header.conditions.dimensions);
    state.velocities.resize(rows, header.conditions.dimensions);
    ReadBodyWords(context, file, layout.positions, WordsOf(state.positions));
    ReadBodyWords(context, file, layout.velocities, WordsOf(state.velocities));
    if (context.rank() > 0) return;
    state.energy.resize(header.step + 1);
    ReadBodyWords(context, file, 0, WordsOf(state.energy));
  });
  state.energy = Broadcast(context, state.energy);
  if (DigestOfBody(context, layout, state.positions, state.velocities,
                   state.energy) != header.digest) {
    RefuseAsDamaged(path, "its values do not match their checksum");
  }
  return state;
}

}  // namespace copse::internal
