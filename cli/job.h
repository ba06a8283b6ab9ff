#pragma once

#include "copse/cli/kernel_call.h"

namespace copse::cli {

// One run of a kernel, as a command line asks for it.
class Job : public KernelCall {
 public:
  explicit Job(std::unique_ptr<KernelCommand> kernel);

  // Throws InputError for bad usage. `more` are the caller's own options.
  void Parse(const Words& arguments, const std::vector<Option>& more = {});
  // Throws an InputError that ends in `reason` if one of these options is
  // given.
  static void RefuseAny(const Words& arguments, const Words& names,
                        const std::string& reason);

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
};

}  // namespace copse::cli
