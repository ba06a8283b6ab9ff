#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>

namespace copse::internal {

// The bytes of a compressed file, which are unpacked as they are asked for, and
// then kept. It is thread-safe.
class UnpackedBytes {
 public:
  virtual ~UnpackedBytes() = default;

  // Where byte 0 lies. Only those that have been asked for can be read.
  virtual const char* Unpack(std::int64_t begin, std::int64_t end) = 0;
  // Whether to get at a byte, all before it must be unpacked.
  virtual bool is_sequential() const = 0;
};

// An open regular file, or what one unpacks to. Reads and writes name their
// place, so threads and ranks may share one.
class File {
 public:
  // Under kUpdate, a write returns once it is on the disk.
  enum class Mode { kRead, kCreate, kUpdate };

  // For reading, a failure is an InputError. Every message names the path.
  explicit File(const std::filesystem::path& path, Mode mode = Mode::kRead);
  File(std::string name, std::int64_t size,
       std::shared_ptr<UnpackedBytes> unpacked);
  File(File&& other) noexcept;
  File& operator=(File&&) = delete;
  ~File();

  const std::string& name() const { return name_; }
  std::int64_t size() const { return size_; }  // When it was opened.
  UnpackedBytes* unpacked() const { return unpacked_.get(); }

  // Says that threads are about to read these bytes, in any order.
  void Expect(std::int64_t begin, std::int64_t end) const;

  // Up to `count` bytes: fewer where the file ends.
  std::string Read(std::int64_t offset, std::int64_t count) const;
  // The number, from 1, of the line that holds this byte. It reads up to there.
  std::int64_t LineAt(std::int64_t offset, char line_end = '\n') const;
  void Write(std::int64_t offset, std::string_view bytes) const;
  void Resize(std::int64_t size) const;

  // Returns once what was written is on the disk.
  void Sync() const;

  // Throws an InputError that starts with the file's name.
  [[noreturn]] void Refuse(std::string_view cause) const;

 private:
  std::string name_;
  int descriptor_ = -1;
  std::int64_t size_ = 0;
  std::shared_ptr<UnpackedBytes> unpacked_;
};

}  // namespace copse::internal
