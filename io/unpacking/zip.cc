#include "copse/io/unpacking/zip.h"

#include <fmt/format.h>
#include <zip.h>

#include <mutex>
#include <utility>

#include "copse/base/error.h"
#include "copse/io/internal/words.h"
#include "copse/io/unpacking/unpacked_file.h"

namespace copse::internal {

struct ZipArchive::Handle {
  void Check(bool went_well, zip_error_t* error) const {
    if (went_well) return;
    throw InputError(fmt::format("{}: it cannot be unzipped: libzip says {}",
                                 path, zip_error_strerror(error)));
  }

  std::string path;
  std::unique_ptr<zip_t, void (*)(zip_t*)> zip{nullptr, zip_discard};
  std::mutex mutex;  // One thread at a time may use an archive.
};

class ZipArchive::Member final : public Decoder {
 public:
  Member(std::shared_ptr<Handle> archive, zip_uint64_t index)
      : archive_(std::move(archive)) {
    const std::lock_guard lock(archive_->mutex);
    file_ = zip_fopen_index(archive_->zip.get(), index, 0);
    archive_->Check(file_ != nullptr, zip_get_error(archive_->zip.get()));
  }
  Member(const Member&) = delete;
  Member& operator=(const Member&) = delete;
  ~Member() override {
    const std::lock_guard lock(archive_->mutex);
    zip_fclose(file_);
  }

  std::int64_t Read(std::span<char> bytes) override {
    const std::lock_guard lock(archive_->mutex);
    const zip_int64_t count = zip_fread(file_, bytes.data(), bytes.size());
    archive_->Check(count >= 0, zip_file_get_error(file_));
    return count;
  }

  void Seek(std::int64_t offset) override {
    const std::lock_guard lock(archive_->mutex);
    archive_->Check(zip_fseek(file_, offset, SEEK_SET) == 0,
                    zip_file_get_error(file_));
  }

 private:
  std::shared_ptr<Handle> archive_;
  zip_file_t* file_;
};

ZipArchive::ZipArchive(const File& file) : handle_(std::make_shared<Handle>()) {
  handle_->path = file.name();
  int error = 0;
  handle_->zip.reset(zip_open(file.name().c_str(), ZIP_RDONLY, &error));
  if (!handle_->zip)
    file.Refuse("it is a zip archive that is damaged or cut short");
  for (zip_int64_t i = 0; i < zip_get_num_entries(handle_->zip.get(), 0); ++i) {
    const char* const stored = zip_get_name(handle_->zip.get(), i, 0);
    const std::string name = stored == nullptr ? "/" : stored;
    if (!name.ends_with('/') && !name.starts_with("__MACOSX/"))
      names_.push_back(name);
  }
}

File ZipArchive::Open(const std::string& name) const {
  zip_stat_t facts;
  {
    const std::lock_guard lock(handle_->mutex);
    handle_->Check(zip_stat(handle_->zip.get(), name.c_str(), 0, &facts) == 0,
                   zip_get_error(handle_->zip.get()));
  }
  const auto open = [archive = handle_, index = facts.index] {
    return std::make_unique<Member>(archive, index);
  };
  return UnpackedFile(handle_->path + ":/" + Printable(name),
                      {open, static_cast<std::int64_t>(facts.size),
                       facts.comp_method == ZIP_CM_STORE});
}

}  // namespace copse::internal
