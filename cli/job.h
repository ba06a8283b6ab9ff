#pragma once

#include "copse/cli/kernel_command.h"

namespace copse::cli {

// One run of a kernel, as a command line asks for it. Its options point into
// it, so it stays where it is made.
class Job {
 public:
  explicit Job(std::unique_ptr<KernelCommand> kernel);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // Throws InputError for bad usage. `more` are the caller's own options.
  void Parse(const Words& arguments, const std::vector<Option>& more = {});
  // Throws an InputError that ends in `reason` if one of these options is
  // given.
  static void RefuseAny(const Words& arguments, const Words& names,
                        const std::string& reason);

  std::string name() const { return kernel_->synopsis().name; }
  const KernelCommand& kernel() const { return *kernel_; }
  KernelCommand& kernel() { return *kernel_; }
  const CommonOptions& common() const { return common_; }
  const std::vector<Option>& options() const { return options_; }

  // The names of the results' files.
  Words files() const;
  std::string FileOf(const std::string& result) const;
  // The paths of --table and --group-table, or of those that are given.
  Words tables() const;

  // What the options name for reading, as typed.
  Words InputNames() const;
  // Those files, with globs expanded. After them come the files behind them,
  // such as the targets of HDF5's external links.
  Words InputFiles() const;
  bool HasPointFiles() const;

 private:
  void RefuseWhatItCannotHonour(const Words& arguments) const;

  std::unique_ptr<KernelCommand> kernel_;
  CommonOptions common_;
  std::vector<Option> options_;
  Words results_;
};

}  // namespace copse::cli
