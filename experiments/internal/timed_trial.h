#pragma once

#include <string>
#include <vector>

#include "copse/experiments/internal/digest.h"
#include "copse/experiments/internal/setting.h"

namespace copse::internal {

// What the ranks of one setting found.
struct Measurement {
  static Measurement Unpack(Reader& reader);
  Bytes Packed() const;

  Timing timing{};
  std::string processor{};  // Rank 0's.
  int cores = 0;            // Of its host.
  std::vector<Digest> digests{};
};

// Collective. If `trace` names a file, one more run is traced into it.
Measurement Measure(const Context& context, const ScalingPlan& plan,
                    const Setting& setting, const std::string& trace,
                    const Experiment& experiment);

}  // namespace copse::internal
