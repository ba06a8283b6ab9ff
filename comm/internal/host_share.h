#pragma once

#include <cstddef>

// How the ranks of one host share its cores.
namespace copse::internal {

class Mailbox;

struct HostShare {
  int ranks = 1;    // Of this context, on this host.
  int cores = 1;    // That the host, or its container, has for all of them.
  int threads = 1;  // This rank's fair share of the cores that it may run on.
  int all_threads = 1;        // The sum of those shares on this host.
  int bound_cores = 1;        // That this rank may run on.
  std::size_t name_hash = 0;  // The same for the ranks of one host.
};

// Collective.
HostShare MeasureHostShare(Mailbox& mailbox);

}  // namespace copse::internal
