#pragma once

#include <string>
#include <vector>

// Starting ranks on this host, with the mpirun on the PATH.

namespace copse::internal {

// Whether mpirun, srun or the like started this process as a rank.
bool IsUnderLauncher();

// Whether that was `BecomeLocalRanks`.
bool IsLocalRank();

// Whether a person is likely to be watching the standard error, which a
// launcher hides behind a pipe.
bool ErrorsGoToTerminal();

// Replaces this process with mpirun, running `ranks` copies of this program:
// unbound, on loopback, and more than the cores if need be. Settings in the
// environment win. Throws InputError if there is no mpirun.
[[noreturn]] void BecomeLocalRanks(int ranks,
                                   const std::vector<std::string>& arguments);

}  // namespace copse::internal
