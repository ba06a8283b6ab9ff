#include "copse/experiments/internal/measured_rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "copse/io/internal/file.h"

namespace copse {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tolerance, relative, absolute)

namespace internal {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Digest, name, rows, columns, tolerance, hash,
                                   sample)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Traffic, messages, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Timing, points, seconds, fastest_seconds,
                                   slowest_seconds, build_seconds, busy_seconds,
                                   idle_seconds, imbalance, stolen_share,
                                   bytes_fetched, peak_rss_bytes, missed_starts,
                                   oversubscribed, same_answer, serial_seconds,
                                   build_traffic, compute_traffic)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasuredRows, conditions, timings, answers,
                                   processor, cores)

// The file is CBOR, since answers may be infinite, and JSON's numbers may not.
MeasuredRows MeasuredRows::Read(const std::filesystem::path& path) {
  const File file(path);
  try {
    MeasuredRows rows = nlohmann::json::from_cbor(file.Read(0, file.size()));
    rows.is_as_read = true;
    return rows;
  } catch (const nlohmann::json::exception&) {
    file.Refuse("its rows cannot be read; leave out --resume to start afresh");
  }
}

void MeasuredRows::Write(const std::filesystem::path& path) const {
  std::string bytes;
  nlohmann::json::to_cbor(*this, bytes);
  const File file(path, File::Mode::kCreate);
  file.Write(0, bytes);
  file.Sync();
}

std::optional<Timing> MeasuredRows::Find(const Setting& setting) const {
  const auto found =
      timings.find({setting.ranks, setting.threads, setting.scheduler});
  if (found == timings.end()) return std::nullopt;
  return found->second;
}

void MeasuredRows::Add(const Setting& setting, Measurement found) {
  if (is_as_read && found.processor != processor) {
    throw InputError(fmt::format(
        "the rows so far were measured on {}, but the ranks are now "
        "on {}",
        processor, found.processor));
  }
  is_as_read = false;
  processor = found.processor;
  cores = found.cores;
  const auto& first =
      answers.try_emplace(setting.growth, found.digests).first->second;
  found.timing.same_answer =
      std::ranges::equal(first, found.digests, &Digest::Agrees);
  timings[{setting.ranks, setting.threads, setting.scheduler}] = found.timing;
}

}  // namespace internal
}  // namespace copse
