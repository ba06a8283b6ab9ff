#include "copse/io/unpacking/streams.h"

#include <fmt/format.h>
#include <lzf.h>
#include <zlib.h>
#include <zstd.h>

#include <utility>

#include "copse/io/unpacking/unpacked_file.h"

namespace copse::internal {
namespace {

// Several members, as bgzip and `cat` make them, are one stream.
class GzipDecoder final : public Decoder {
 public:
  explicit GzipDecoder(const std::string& path)
      : file_(path), stream_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!stream_) throw std::bad_alloc();
    gzbuffer(stream_.get(), 1 << 17);
  }

  std::int64_t Read(std::span<char> bytes) override {
    const int count = gzread(stream_.get(), bytes.data(), bytes.size());
    int error = Z_OK;
    const std::string_view cause = gzerror(stream_.get(), &error);
    if (error == Z_OK) return count;
    // The cause starts with the file's name.
    file_.Refuse(fmt::format("it is damaged or cut short: zlib says {}",
                             cause.substr(cause.rfind(": ") + 2)));
  }

  double progress() const override {
    return static_cast<double>(gzoffset(stream_.get())) /
           static_cast<double>(file_.size());
  }

 private:
  File file_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_;
};

class ZstdDecoder final : public Decoder {
 public:
  explicit ZstdDecoder(const std::string& path)
      : file_(path), stream_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!stream_) throw std::bad_alloc();
    // For what `zstd --long` writes.
    ZSTD_DCtx_setParameter(stream_.get(), ZSTD_d_windowLogMax, 31);
  }

  std::int64_t Read(std::span<char> bytes) override {
    ZSTD_outBuffer out{bytes.data(), bytes.size(), 0};
    while (out.pos < out.size) {
      if (in_.pos == in_.size) {
        offset_ += std::ssize(packed_);
        packed_ = file_.Read(offset_, 1 << 17);
        in_ = {packed_.data(), packed_.size(), 0};
        if (packed_.empty() && frame_is_whole_) break;
      }
      const std::size_t before = out.pos;
      const std::size_t lacking =
          ZSTD_decompressStream(stream_.get(), &out, &in_);
      if (ZSTD_isError(lacking) != 0) {
        file_.Refuse(fmt::format("it is damaged: zstd says {}",
                                 ZSTD_getErrorName(lacking)));
      }
      frame_is_whole_ = lacking == 0;
      if (packed_.empty() && out.pos == before && !frame_is_whole_)
        file_.Refuse("it is cut short");
    }
    return static_cast<std::int64_t>(out.pos);
  }

  double progress() const override {
    return static_cast<double>(offset_ + in_.pos) /
           static_cast<double>(file_.size());
  }

 private:
  File file_;
  std::unique_ptr<ZSTD_DCtx, std::size_t (*)(ZSTD_DCtx*)> stream_;
  std::string packed_;
  std::int64_t offset_ = 0;  // Of `packed_`.
  ZSTD_inBuffer in_{};
  bool frame_is_whole_ = false;
};

struct WholeBytes final : UnpackedBytes {
  const char* Unpack(std::int64_t /*begin*/, std::int64_t /*end*/) override {
    return bytes.data();
  }
  bool is_sequential() const override { return false; }

  std::string bytes;
};

template <class Stream>
File StreamedBy(const std::string& path) {
  return UnpackedFile(path, {[=] { return std::make_unique<Stream>(path); }});
}

}  // namespace

File Uncompressed(File file) {
  const std::string start = file.Read(0, 4);
  if (start.starts_with("\x1f\x8b"))
    return StreamedBy<GzipDecoder>(file.name());
  // pzstd starts with a frame that is to be skipped.
  if (start == "\x28\xb5\x2f\xfd" || start == "\x50\x2a\x4d\x18")
    return StreamedBy<ZstdDecoder>(file.name());
  return file;
}

File FromLzf(const File& file, std::int64_t offset, std::uint32_t packed_bytes,
             std::uint32_t bytes) {
  constexpr double kHighestRatio = 88;  // Three bytes stand for 264 at most.
  if (packed_bytes > file.size() - offset) file.Refuse("it is cut short");
  constexpr const char* kDamaged = "its compressed points are damaged";
  if (bytes > kHighestRatio * packed_bytes) file.Refuse(kDamaged);
  RequireRoomToUnpack(file.name(), 1.0 * bytes + packed_bytes);
  const auto whole = std::make_shared<WholeBytes>();
  whole->bytes.resize(bytes);
  if (bytes > 0 &&
      lzf_decompress(file.Read(offset, packed_bytes).data(), packed_bytes,
                     whole->bytes.data(), bytes) != bytes) {
    file.Refuse(kDamaged);
  }
  return {file.name(), bytes, whole};
}

}  // namespace copse::internal
