#pragma once

#include <filesystem>

#include "copse/comm/context.h"

namespace copse::internal {

// A file that is written under another name, and takes its own when it is
// whole. Until `Commit`, any earlier file stays. A run that is killed leaves
// the other name, which the next run uses again.
class StagedFile {
 public:
  // Collective. Throws InputError if it cannot be written, or another run is
  // writing it.
  StagedFile(const Context& context, const std::filesystem::path& path);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile() { Release(); }

  const std::filesystem::path& staged() const { return staged_; }

  // Collective.
  void Commit();

  // For a process that is about to end. It removes all that are unfinished.
  static void AbandonAll();

 private:
  void Claim();
  void Release();

  const Context& context_;
  std::filesystem::path path_;
  std::filesystem::path staged_;
  int lock_ = -1;  // Only rank 0 has one.
};

}  // namespace copse::internal
