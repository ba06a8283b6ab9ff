#pragma once

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "copse/comm/context.h"

namespace copse::internal {

inline constexpr std::string_view kReportName = "report.json";
inline constexpr std::string_view kCheckpointName = "checkpoint.copse";

// The files of the result in a folder, which a run there would replace or
// remove.
std::set<std::string> EarlierFilesIn(const std::filesystem::path& folder);

// An output folder, in which a run's files appear whole or not at all.
//
// They are written in a hidden folder inside it, and moved up at the end, the
// report last. So a folder with a report holds exactly what the report lists.
class ResultFolder {
 public:
  // Collective, before the work starts. Throws InputError if the folder cannot
  // be written, another run is writing there, one of `files` would replace a
  // file that no report lists, or one of `inputs` would be lost.
  ResultFolder(const Context& context, std::filesystem::path folder,
               std::vector<std::string> files,
               const std::vector<std::string>& inputs);
  ResultFolder(const ResultFolder&) = delete;
  ResultFolder& operator=(const ResultFolder&) = delete;

  // Removes what was not committed.
  ~ResultFolder();

  // Where to write one of the files.
  std::filesystem::path Staged(std::string_view file) const {
    return staging_ / file;
  }

  const std::filesystem::path& path() const { return folder_; }

  // Collective. Makes a staged file, which is on the disk, the folder's
  // checkpoint, in one step that outlasts a crash. It is no part of the result:
  // it stays however the run ends, and no later result removes it.
  void KeepAsCheckpoint(const std::filesystem::path& staged);

  // Collective. Replaces the earlier result, and removes its plots. Rank 0
  // gives the report, whose key "files" lists the files.
  void Commit(const std::string& report);

  // For any thread of a process that is about to end. Waits for a commit that
  // is under way, bars others, and removes what was not committed. Returns
  // words for the user on a folder that has kept its earlier result, if any
  // has.
  static std::string AbandonAll();

 private:
  void Claim(const std::vector<std::string>& inputs);
  void Replace(const std::set<std::string>& earlier) const;
  void RemoveStaging() const;
  void Release();

  Context context_;
  std::filesystem::path folder_;
  std::filesystem::path staging_;
  std::vector<std::string> files_;
  int lock_ = -1;  // Held by rank 0.
  bool committed_ = false;
  bool made_folder_ = false;
  bool has_new_checkpoint_ = false;
};

}  // namespace copse::internal
