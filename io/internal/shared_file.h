#pragma once

#include <functional>

#include "copse/comm/context.h"
#include "copse/io/internal/file.h"

namespace copse::internal {

// Makes this host see `path` as another host has just left it. An NFS client
// otherwise trusts for a minute what it last found under a name.
void RefreshFoldersAbove(const std::filesystem::path& path);

// Puts the names in a folder on the disk.
void SyncFolder(const std::filesystem::path& folder);

// Collective. Makes a file of the header, which is the same on all ranks, and
// then each rank's part, which `write` puts at the offset given. Each write
// waits for the disk, so it should be large. A lone rank may give its size as
// 0.
void WriteShared(
    const Context& context, const std::filesystem::path& path,
    std::string_view header, std::int64_t part_bytes,
    const std::function<void(const File&, std::int64_t offset)>& write);

}  // namespace copse::internal
