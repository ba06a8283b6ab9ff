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

// For a local rank's last words. Open MPI 5's launcher drops the output of its
// ranks once it is signalled, so there they go straight to its standard error.
void SendErrorsPastLauncher();

// The variables, as NAME=VALUE, under which mpirun starts ranks on this host:
// unbound, on loopback, and more than the cores if need be. Those that the
// environment has already are left out.
std::vector<std::string> LocalLauncherSettings();

// Replaces this process with such an mpirun, running `ranks` copies of this
// program. Throws InputError if there is none.
[[noreturn]] void BecomeLocalRanks(int ranks,
                                   const std::vector<std::string>& arguments);

}  // namespace copse::internal
