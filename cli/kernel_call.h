#pragma once

#include "copse/cli/kernel_command.h"

namespace copse::cli {

// A kernel with the values of its options, for either front. The options point
// into it, so it stays where it is made.
class KernelCall {
 public:
  KernelCall(std::unique_ptr<KernelCommand> kernel, const Loader& loader,
             bool joins_shares = true);
  KernelCall(const KernelCall&) = delete;
  KernelCall& operator=(const KernelCall&) = delete;

  // For when the options have been set. Throws InputError for values that are
  // missing or wrong.
  void Prepare();

  std::string name() const { return kernel_->synopsis().name; }
  const KernelCommand& kernel() const { return *kernel_; }
  KernelCommand& kernel() { return *kernel_; }
  const CommonOptions& common() const { return common_; }
  const std::vector<Option>& options() const { return options_; }
  const Words& results() const { return results_; }  // Their names.

 private:
  std::unique_ptr<KernelCommand> kernel_;
  CommonOptions common_;
  std::vector<Option> options_;
  Words results_;
};

}  // namespace copse::cli
