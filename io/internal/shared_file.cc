#include "copse/io/internal/shared_file.h"

#include "copse/comm/collectives.h"

namespace copse::internal {

void WriteShared(
    const Context& context, const std::filesystem::path& path,
    std::string_view header, std::int64_t part_bytes,
    const std::function<void(const File&, std::int64_t offset)>& write) {
  const std::int64_t offset =
      std::ssize(header) + ShareOffsets(context, part_bytes)[context.rank()];
  Together(context, [&] {
    if (context.rank() == 0) File(path, File::Mode::kCreate).Write(0, header);
  });
  Together(context, [&] {
    const File file(path, File::Mode::kUpdate);
    write(file, offset);
    file.Sync();
  });
}

}  // namespace copse::internal
