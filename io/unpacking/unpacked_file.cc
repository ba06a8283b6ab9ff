#include "copse/io/unpacking/unpacked_file.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>
#include <vector>

#include "copse/base/error.h"
#include "copse/base/internal/host.h"

namespace copse::internal {
namespace {

constexpr std::int64_t kBlockBytes = 1 << 20;

using Blocks = std::map<std::int64_t, std::string>;  // By number.

double FreeMemory() { return std::min(MemoryOfHost(), MemoryOfProcess()); }

[[noreturn]] void RefuseTooLarge(const std::string& name, double bytes) {
  throw InputError(fmt::format(
      "{}: it unpacks to about {:.3g} GiB, and {:.3g} GiB of memory is "
      "available: unpack it on a disk first, or split it",
      name, bytes / 0x1p30, FreeMemory() / 0x1p30));
}

// Reads the stream through, and returns its size. It keeps the first blocks,
// which are all of a small file, and the last two, which readers look at too.
std::int64_t MeasureStream(const std::string& name, Decoder& decoder,
                           Blocks& kept) {
  constexpr std::int64_t kFirstKept = 64;
  // From here on, the part that has been read is taken to be like the rest.
  constexpr std::int64_t kSampled = 256;
  const double room = FreeMemory();
  for (std::int64_t number = 0;; ++number) {
    if (number - 2 >= kFirstKept) kept.erase(number - 2);
    std::string& block = kept[number];
    block.resize(kBlockBytes);
    block.resize(decoder.Read(block));
    const std::int64_t size = number * kBlockBytes + std::ssize(block);
    if (std::ssize(block) < kBlockBytes) return size;
    const double likely = static_cast<double>(size) / decoder.progress();
    if (static_cast<double>(size) > room ||
        (number >= kSampled && likely > 1.5 * room)) {
      RefuseTooLarge(name, likely);
    }
  }
}

// Address space for the whole, of which only the unpacked blocks take memory.
class BlockStore final : public UnpackedBytes {
 public:
  BlockStore(std::string name, Packing packing, std::int64_t size, Blocks kept)
      : name_(std::move(name)),
        packing_(std::move(packing)),
        size_(size),
        is_held_(size / kBlockBytes + 1),
        bytes_(static_cast<char*>(
            mmap(nullptr, size + 1, PROT_READ | PROT_WRITE,
                 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    if (bytes_ == MAP_FAILED) RefuseTooLarge(name_, static_cast<double>(size));
    for (; !kept.empty(); kept.erase(kept.begin()))
      Hold(kept.begin()->first, kept.begin()->second);
  }
  BlockStore(const BlockStore&) = delete;
  BlockStore& operator=(const BlockStore&) = delete;
  ~BlockStore() override { munmap(bytes_, size_ + 1); }

  bool is_sequential() const override { return !packing_.seeks; }

  const char* Unpack(std::int64_t begin, std::int64_t end) override {
    Cursor own;
    std::string block;
    std::unique_lock lock(mutex_);
    for (auto number = begin / kBlockBytes; number * kBlockBytes < end;
         ++number) {
      if (is_held_[number]) continue;
      if (packing_.seeks) lock.unlock();
      Decode(packing_.seeks ? own : shared_, number * kBlockBytes, block);
      if (packing_.seeks) lock.lock();
      if (!is_held_[number]) Hold(number, block);
    }
    return bytes_;
  }

 private:
  struct Cursor {
    std::unique_ptr<Decoder> decoder;
    std::int64_t at = 0;
  };

  void Hold(std::int64_t number, const std::string& block) {
    std::ranges::copy(block, bytes_ + number * kBlockBytes);
    is_held_[number] = true;
  }

  void Decode(Cursor& kept, std::int64_t offset, std::string& block) const {
    Cursor cursor = std::move(kept);  // After an error, it is not used again.
    if (!cursor.decoder || cursor.at > offset) cursor = {packing_.open()};
    if (packing_.seeks && cursor.at != offset)
      cursor.decoder->Seek(cursor.at = offset);
    for (; cursor.at <= offset; cursor.at += kBlockBytes) {
      block.resize(std::min(kBlockBytes, size_ - cursor.at));
      if (cursor.decoder->Read(block) < std::ssize(block))
        throw InputError(name_ + ": it is cut short");
    }
    if (cursor.at < size_) {
      kept = std::move(cursor);
    } else if (char more = 0; cursor.decoder->Read({&more, 1}) > 0) {
      // Reading on also makes a library compare its checksum.
      throw InputError(name_ + ": it unpacks to more than it says");
    }
  }

  std::string name_;
  Packing packing_;
  std::int64_t size_;
  std::mutex mutex_;
  std::vector<bool> is_held_;
  char* bytes_;
  Cursor shared_;
};

}  // namespace

void RequireRoomToUnpack(const std::string& name, double bytes) {
  constexpr double kTrifle = 1 << 24;
  if (bytes > kTrifle && bytes > FreeMemory()) RefuseTooLarge(name, bytes);
}

File UnpackedFile(const std::string& name, Packing packing) {
  constexpr std::int64_t kMostBytes = std::int64_t{1} << 45;
  Blocks kept;
  const std::int64_t size =
      packing.size ? *packing.size : MeasureStream(name, *packing.open(), kept);
  if (size < 0 || size > kMostBytes)
    RefuseTooLarge(name, static_cast<double>(static_cast<std::uint64_t>(size)));
  if (!packing.seeks) RequireRoomToUnpack(name, static_cast<double>(size));
  return {name, size,
          std::make_shared<BlockStore>(name, std::move(packing), size,
                                       std::move(kept))};
}

}  // namespace copse::internal
