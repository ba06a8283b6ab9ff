#include "copse/io/internal/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "copse/base/error.h"

namespace copse::internal {
namespace {

std::string LastError() { return std::generic_category().message(errno); }

int FlagsFor(File::Mode mode) {
  // Without O_NONBLOCK, opening a pipe would wait for its writer.
  if (mode == File::Mode::kRead) return O_RDONLY | O_NONBLOCK;
  if (mode == File::Mode::kCreate) return O_WRONLY | O_CREAT | O_TRUNC;
  return O_WRONLY | O_DSYNC;  // shared_file.cc says why NFS needs both.
}

[[noreturn]] void FailToWrite(const std::string& name) {
  throw Error(fmt::format("cannot write {}: {}", name, LastError()));
}

}  // namespace

File::File(const std::filesystem::path& path, Mode mode)
    : name_(path),
      descriptor_(open(path.c_str(), FlagsFor(mode) | O_CLOEXEC, 0666)) {
  if (descriptor_ < 0 && mode != Mode::kRead) FailToWrite(name_);
  if (descriptor_ < 0) Refuse(LastError());
  struct stat status {};
  fstat(descriptor_, &status);
  size_ = status.st_size;
  if (S_ISREG(status.st_mode)) return;
  close(descriptor_);
  Refuse(S_ISDIR(status.st_mode)
             ? "this is a folder, not a file"
             : "ranks cannot share a pipe or device: save it as a file");
}

File::File(std::string name, std::int64_t size,
           std::shared_ptr<UnpackedBytes> unpacked)
    : name_(std::move(name)), size_(size), unpacked_(std::move(unpacked)) {}

File::File(File&& other) noexcept
    : name_(std::move(other.name_)),
      descriptor_(std::exchange(other.descriptor_, -1)),
      size_(other.size_),
      unpacked_(std::move(other.unpacked_)) {}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

void File::Expect(std::int64_t begin, std::int64_t end) const {
  if (unpacked_ && unpacked_->is_sequential())
    unpacked_->Unpack(std::max<std::int64_t>(begin, 0), std::min(end, size_));
}

std::string File::Read(std::int64_t offset, std::int64_t count) const {
  count = std::min(count, size_ - offset);
  if (count <= 0) return {};
  if (unpacked_) {
    return {unpacked_->Unpack(offset, offset + count) + offset,
            static_cast<std::size_t>(count)};
  }
  std::string bytes(count, 0);
  for (std::int64_t done = 0; done < std::ssize(bytes);) {
    const ssize_t got =
        pread(descriptor_, &bytes[done], bytes.size() - done, offset + done);
    if (got == 0) Refuse("it grew shorter while it was being read");
    if (got < 0 && errno != EINTR) Refuse(LastError());
    done += std::max<ssize_t>(got, 0);
  }
  return bytes;
}

std::int64_t File::LineAt(std::int64_t offset, char line_end) const {
  constexpr std::int64_t kStep = 8 << 20;
  std::int64_t line = 1;
  for (std::int64_t at = 0; at < offset; at += kStep)
    line +=
        std::ranges::count(Read(at, std::min(kStep, offset - at)), line_end);
  return line;
}

void File::Write(std::int64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t put = pwrite(descriptor_, bytes.data(), bytes.size(), offset);
    if (put < 0 && errno == EINTR) continue;
    if (put < 0) FailToWrite(name_);
    bytes.remove_prefix(put);
    offset += put;
  }
}

void File::Resize(std::int64_t size) const {
  while (ftruncate(descriptor_, size) != 0) {
    if (errno != EINTR) FailToWrite(name_);
  }
}

void File::Sync() const {
  if (fdatasync(descriptor_) != 0) FailToWrite(name_);
}

void File::Refuse(std::string_view cause) const {
  throw InputError(fmt::format("{}: {}", name_, cause));
}

}  // namespace copse::internal
