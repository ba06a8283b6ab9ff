#pragma once

#include "copse/cli/option.h"

namespace copse::cli {

// Sets the options that `arguments` give, and then the fallbacks of the others.
// Returns the words that belong to no option, which may be `most_plain_words`.
// Throws InputError.
Words ParseOptions(const Words& arguments, const std::vector<Option>& options,
                   std::size_t most_plain_words = 0);

}  // namespace copse::cli
