#include "copse/io/internal/staged_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <mutex>
#include <set>

#include "copse/comm/collectives.h"
#include "copse/io/internal/shared_file.h"

namespace copse::internal {
namespace {

// Never destroyed, as a signal may come while the process exits.
struct UnfinishedFiles {
  std::mutex mutex;
  std::set<std::filesystem::path> paths;
};
UnfinishedFiles& unfinished_files = *new UnfinishedFiles;

}  // namespace

StagedFile::StagedFile(const Context& context,
                       const std::filesystem::path& path)
    : context_(context) {
  try {
    Together(context, [&] {
      try {
        // A symbolic link stays one, and its target is replaced.
        path_ =
            std::filesystem::weakly_canonical(std::filesystem::absolute(path));
        staged_ = path_.parent_path() /
                  ('.' + path_.filename().string() + ".copse-partial");
        if (context.rank() == 0) Claim();
      } catch (const std::system_error& error) {
        throw InputError(fmt::format("cannot write {}: {}", path.string(),
                                     error.code().message()));
      }
    });
  } catch (...) {
    Release();
    throw;
  }
}

// Where the file system has no locks, it goes without.
void StagedFile::Claim() {
  if (!path_.has_filename())
    throw std::system_error(std::make_error_code(std::errc::is_a_directory));
  std::filesystem::create_directories(path_.parent_path());
  const int opened =
      open(staged_.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0666);
  if (opened < 0) throw std::system_error(errno, std::generic_category());
  if (flock(opened, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    close(opened);
    throw InputError(fmt::format("another run is writing {}", path_.string()));
  }
  lock_ = opened;
  const std::lock_guard lock(unfinished_files.mutex);
  unfinished_files.paths.insert(staged_);
}

void StagedFile::Commit() {
  Together(context_, [&] {
    if (context_.rank() > 0) return;
    const std::lock_guard lock(unfinished_files.mutex);
    std::filesystem::rename(staged_, path_);
    unfinished_files.paths.erase(staged_);
    SyncFolder(path_.parent_path());
  });
}

void StagedFile::Release() {
  if (lock_ < 0) return;
  const std::lock_guard lock(unfinished_files.mutex);
  if (unfinished_files.paths.erase(staged_) > 0) unlink(staged_.c_str());
  close(std::exchange(lock_, -1));
}

void StagedFile::AbandonAll() {
  const std::lock_guard lock(unfinished_files.mutex);
  for (const auto& path : std::exchange(unfinished_files.paths, {}))
    unlink(path.c_str());
}

}  // namespace copse::internal
