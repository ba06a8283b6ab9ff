#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "copse/experiments/internal/setting.h"
#include "copse/io/internal/result_folder.h"

namespace copse::internal {

inline constexpr const char* kScalingFile = "scaling.csv";

// The rows of an experiment, printed as they come and written at the end.
class ScalingTable {
 public:
  // With a network, the rows are predicted.
  ScalingTable(const ScalingPlan& plan, std::optional<Network> network);

  // In the order of `SettingsOf`.
  void Add(const Setting& setting, const Timing& timing);

  // `files` are those of the folder.
  void Commit(ResultFolder& folder, const std::vector<std::string>& files,
              const std::string& processor, int cores) const;

 private:
  const ScalingPlan& plan_;
  std::optional<Network> network_;
  std::optional<std::pair<Setting, double>> baseline_;  // And its seconds.
  std::string csv_;
};

}  // namespace copse::internal
