#include "copse/cli/kernel_call.h"

#include <fmt/format.h>

#include <algorithm>

namespace copse::cli {

KernelCall::KernelCall(std::unique_ptr<KernelCommand> kernel,
                       const Loader& loader, bool joins_shares)
    : kernel_(std::move(kernel)), options_(kernel_->Options()) {
  common_.loader = &loader;
  common_.joins_shares = joins_shares;
  for (Option& option : common_.Options(kernel_->abilities()))
    options_.push_back(std::move(option));
}

void KernelCall::Prepare() {
  if (common_.index) AdoptIndex(name(), kernel_->abilities(), common_);
  if (!common_.has_points() && !common_.generate)
    common_.generate = kernel_->sample();
  for (const Option& option : options_) {
    if (option.is_set() || option.for_sample.empty()) continue;
    const std::string& other = option.alternative;
    const auto instead = std::ranges::find(options_, other, &Option::name);
    if (instead != options_.end() && instead->is_set()) continue;
    if (common_.has_points()) {
      throw InputError(fmt::format("{} needs --{} {}{}", name(), option.name,
                                   option.value,
                                   other.empty() ? "" : ", or --" + other));
    }
    option.Set(option.for_sample);
  }
  common_.Check();
  results_ = kernel_->Prepare(common_);
  if (common_.rows_stay()) results_.emplace_back("ids");
}

}  // namespace copse::cli
