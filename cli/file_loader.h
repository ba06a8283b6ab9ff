#pragma once

#include "copse/cli/loader.h"

namespace copse::cli {

// It takes each name as that of a file.
const Loader& FromFiles();

}  // namespace copse::cli
