#pragma once

#include <cstdint>

#include "copse/io/internal/file.h"

namespace copse::internal {

// What a file of gzip or zstd unpacks to, or else the file itself.
File Uncompressed(File file);

// What one block of LZF unpacks to. It is held whole.
File FromLzf(const File& file, std::int64_t offset, std::uint32_t packed_bytes,
             std::uint32_t bytes);

}  // namespace copse::internal
