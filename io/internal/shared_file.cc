#include "copse/io/internal/shared_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include "copse/comm/collectives.h"

namespace copse::internal {

// Opening a folder makes the client ask the server whether it has changed.
void RefreshFoldersAbove(const std::filesystem::path& path) {
  std::filesystem::path folder;
  for (const auto& name : std::filesystem::absolute(path).parent_path()) {
    folder /= name;
    const int opened = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (opened >= 0) close(opened);
  }
}

// Some file systems have no such call, and a folder
// far above the user's may be closed to reading.
void SyncFolder(const std::filesystem::path& folder) {
  const int opened = open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (opened < 0) return;
  const int error = fsync(opened) == 0 ? 0 : errno;
  close(opened);
  if (error != EIO && error != ENOSPC && error != EDQUOT) return;
  throw Error(fmt::format("cannot write in {}: {}", folder.string(),
                          std::generic_category().message(error)));
}

// Neighbouring ranks write in the same page of the file. Lustre and local file
// systems keep their hosts' caches coherent. NFS promises only that an open
// sees what was closed before it (nfs(5), "Close-to-open cache consistency").
// Once Linux's client believes that it holds a whole page, it widens a write to
// that page, and so sends zeros over the neighbour's bytes. Hence these rules:
//
// - The file has its full size, and is closed, before anything is written, even
//   the header. The client takes a page past the end to be all zeros
//   (nfs_write_end), and would also serve those to a later reader on its host.
// - It is opened for writing only, so the client does not read the page first
//   (nfs_write_begin).
// - It is opened with O_DSYNC, under which no write is widened, whatever the
//   client has cached (nfs_can_extend_write). A full disk or quota then fails
//   the write itself, and leaves no error for close to report.
//
// Locks would do too, but many clusters mount their file systems without them.
void WriteShared(
    const Context& context, const std::filesystem::path& path,
    std::string_view header, std::int64_t part_bytes,
    const std::function<void(const File&, std::int64_t offset)>& write) {
  const auto offsets = ShareOffsets(context, part_bytes);
  const bool is_first = context.rank() == 0;
  Together(context, [&] {
    if (!is_first) return;
    // The name may still lead to an earlier run's file, since moved into place.
    RefreshFoldersAbove(path);
    const File file(path, File::Mode::kCreate);
    file.Resize(std::ssize(header) + offsets.back());
    file.Sync();
  });
  Together(context, [&] {
    if (!is_first) RefreshFoldersAbove(path);
    const File file(path, File::Mode::kUpdate);
    if (is_first) file.Write(0, header);
    write(file, std::ssize(header) + offsets[context.rank()]);
  });
  // Opening it again fetches the time of the last write, for the report.
  Together(context, [&] {
    if (is_first) const File reopened(path, File::Mode::kUpdate);
  });
}

}  // namespace copse::internal
