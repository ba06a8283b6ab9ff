#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "copse/io/internal/file.h"

namespace copse::internal {

// A library's stream of unpacked bytes. It throws InputError for damage.
class Decoder {
 public:
  virtual ~Decoder() = default;

  // Fills `bytes`, or at the end fewer of them. Returns how many.
  virtual std::int64_t Read(std::span<char> bytes) = 0;
  // For a Packing that `seeks`.
  virtual void Seek(std::int64_t /*offset*/) {}
  // For one with no size: the share of the packed bytes that has been read.
  virtual double progress() const { return 1; }
};

struct Packing {
  std::function<std::unique_ptr<Decoder>()> open;
  std::optional<std::int64_t> size{};  // Unpacked, if the format tells it.
  bool seeks = false;
};

// A file of the unpacked bytes. It keeps the parts that are read, so a rank
// holds its own share, and at most 64 MiB more. With no size, it is read
// through once first. Unless it seeks, it is refused if it is larger than the
// free memory.
File UnpackedFile(const std::string& name, Packing packing);

// Throws InputError if the free memory is less than a file unpacks to.
void RequireRoomToUnpack(const std::string& name, double bytes);

}  // namespace copse::internal
