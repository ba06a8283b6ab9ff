#pragma once

#include <functional>

#include "copse/comm/context.h"
#include "copse/io/internal/file.h"

namespace copse::internal {

// Collective. Makes a file of the header and then each rank's part, which
// `write` puts at the offset given. The last rank need not know its size.
void WriteShared(
    const Context& context, const std::filesystem::path& path,
    std::string_view header, std::int64_t part_bytes,
    const std::function<void(const File&, std::int64_t offset)>& write);

}  // namespace copse::internal
