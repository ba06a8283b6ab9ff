#pragma once

#include <string>
#include <vector>

#include "copse/experiments/trial.h"

namespace copse::internal {

// Enough of a result to compare it with another, however the ranks shared it:
// a hash of all its bits or, with a tolerance, evenly spaced rows.
struct Digest {
  // Collective. It is whole on rank 0.
  static Digest Of(const Context& context, const std::string& name,
                   const void* words, std::int64_t rows, std::int64_t columns,
                   Tolerance tolerance);
  static Digest Read(Reader& reader);
  void AppendTo(Bytes& bytes) const;

  bool Agrees(const Digest& other) const;

  std::string name;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  Tolerance tolerance{};
  std::uint64_t hash = 0;
  std::vector<double> sample{};
};

}  // namespace copse::internal
