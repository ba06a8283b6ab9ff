#include "copse/experiments/internal/scaling_table.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <oneapi/tbb/version.h>

#include <nlohmann/json.hpp>

#include "copse/base/internal/instruction_set.h"
#include "copse/base/internal/version.h"
#include "copse/comm/internal/mpi_start.h"
#include "copse/experiments/internal/relaunch.h"
#include "copse/io/internal/file.h"
#include "copse/io/internal/words.h"
#include "copse/scheduler/internal/policy_names.h"

namespace copse::internal {
namespace {

using Json = nlohmann::ordered_json;

Json CellsOf(const Setting& setting, const Timing& timing, double speedup,
             double efficiency, bool predicted) {
  const auto when = [](bool known, auto value) {
    return known ? Json(value) : Json();
  };
  return {{"ranks", setting.ranks},
          {"threads", setting.threads},
          {"scheduler", NameOf(setting.scheduler)},
          {"points", timing.points},
          {"seconds", timing.seconds},
          {"speedup", speedup},
          {"efficiency", efficiency},
          {"predicted", predicted},
          {"oversubscribed", timing.oversubscribed},
          {"fastest_seconds", when(!predicted, timing.fastest_seconds)},
          {"slowest_seconds", when(!predicted, timing.slowest_seconds)},
          {"build_seconds", timing.build_seconds},
          {"compute_seconds", timing.seconds - timing.build_seconds},
          {"busy_seconds", timing.busy_seconds},
          {"idle_seconds", timing.idle_seconds},
          {"imbalance", timing.imbalance},
          {"stolen_share", timing.stolen_share},
          {"bytes_fetched", timing.bytes_fetched},
          {"peak_rss_bytes", when(!predicted, timing.peak_rss_bytes)},
          {"missed_starts", when(!predicted, timing.missed_starts)},
          {"same_answer", when(!predicted, timing.same_answer)},
          {"most_asked", when(predicted, timing.most_asked)},
          {"most_answered", when(predicted, timing.most_answered)},
          {"serial_seconds", timing.serial_seconds},
          {"build_messages", timing.build_traffic.messages},
          {"build_bytes", timing.build_traffic.bytes},
          {"compute_messages", timing.compute_traffic.messages},
          {"compute_bytes", timing.compute_traffic.bytes}};
}

std::string NoteOn(const Timing& timing, bool predicted) {
  if (predicted) return "predicted";
  return fmt::format("{:.3g}-{:.3g} s, {} MiB{}{}{}", timing.fastest_seconds,
                     timing.slowest_seconds, timing.peak_rss_bytes >> 20,
                     timing.oversubscribed ? ", oversubscribed" : "",
                     timing.missed_starts > 0 ? ", uneven start" : "",
                     timing.same_answer ? "" : ", ANOTHER ANSWER");
}

}  // namespace

std::map<std::string, std::string> Versions() {
  return {{"copse", std::string(kVersion)},
          {"mpi", std::string(MpiVersion())},
          {"tbb", TBB_runtime_version()},
          {"compiler", __VERSION__},
          {"instruction_set", std::string(InstructionSet())}};
}

ScalingTable::ScalingTable(const ScalingPlan& plan,
                           std::optional<Network> network)
    : plan_(plan), network_(network) {}

void ScalingTable::Add(const Setting& setting, const Timing& timing) {
  if (!baseline_) baseline_ = {setting, timing.seconds};
  const double more_cores = static_cast<double>(setting.cores()) /
                            static_cast<double>(baseline_->first.cores());
  // In weak scaling, a setting does that much more work too.
  const double speedup =
      baseline_->second / timing.seconds * (plan_.weak ? more_cores : 1);
  const double efficiency = speedup / more_cores;
  const bool predicted = network_.has_value();
  const Json cells = CellsOf(setting, timing, speedup, efficiency, predicted);
  if (csv_.empty()) {
    for (const auto& cell : cells.items()) csv_ += cell.key() + ',';
    csv_.back() = '\n';
    fmt::print(
        "ranks threads scheduler       points  seconds    build speed-up "
        "efficiency imbalance stolen\n");
  }
  for (const Json& cell : cells) {
    if (!cell.is_null())
      csv_ += cell.is_string() ? cell.get<std::string>() : cell.dump();
    csv_ += ',';
  }
  csv_.back() = '\n';
  fmt::print(
      "{:>5} {:>7} {:<9} {:>12} {:>8.3g} {:>8.3g} {:>8.2f} {:>9.0f}% {:>9.2f} "
      "{:>5.0f}%  {}\n",
      setting.ranks, setting.threads, NameOf(setting.scheduler), timing.points,
      timing.seconds, timing.build_seconds, speedup, 100 * efficiency,
      timing.imbalance, 100 * timing.stolen_share, NoteOn(timing, predicted));
  std::fflush(stdout);
}

void ScalingTable::Commit(ResultFolder& folder,
                          const std::vector<std::string>& files,
                          const std::string& processor, int cores) const {
  const File file(folder.Staged(kScalingFile), File::Mode::kCreate);
  file.Write(0, csv_);
  file.Sync();
  Json report = {{"version", 1},
                 {"kernel", plan_.name},
                 {"predicted", network_.has_value()},
                 {"weak", plan_.weak},
                 {"repeats", plan_.repeats},
                 {"warm_ups", plan_.warm_ups},
                 {"command", OwnCommand()},
                 {"hardware", {{"processor", processor}, {"cores", cores}}},
                 {"versions", Versions()},
                 {"files", files}};
  if (network_) {
    report["network"] = {{"latency_seconds", network_->latency_seconds},
                         {"bytes_per_second", network_->bytes_per_second}};
  }
  folder.Commit(report.dump(2, ' ', false, Json::error_handler_t::replace) +
                '\n');
}

void ScalingTable::PrintClosing(const std::vector<std::string>& files) const {
  if (network_) {
    fmt::print("Predicted for a latency of {:g} s and {:g} bytes/s a rank.\n",
               network_->latency_seconds, network_->bytes_per_second);
  }
  fmt::print("Wrote {} and report.json in {}. copse-plot draws the figures.\n",
             fmt::join(files, ", "), Printable(plan_.output));
}

}  // namespace copse::internal
