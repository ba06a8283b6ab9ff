#include "copse/cli/job.h"

#include <fmt/core.h>

#include <algorithm>

#include "copse/io/internal/file_list.h"
#include "copse/io/internal/words.h"

namespace copse::cli {

Job::Job(const std::string& kernel_name) {
  Words names;
  for (auto& command : MakeKernelCommands()) {
    names.push_back(command->synopsis().name);
    if (names.back() == kernel_name) kernel_ = std::move(command);
  }
  if (!kernel_) {
    throw InputError(fmt::format("there is no kernel {}.{} See copse --help",
                                 internal::Quoted(kernel_name),
                                 internal::Suggestion(kernel_name, names)));
  }
  options_ = kernel_->Options();
  for (const Option& option : common_.Options(kernel_->abilities()))
    options_.push_back(option);
}

void Job::Parse(const Words& arguments) {
  RefuseWhatItCannotHonour(arguments);
  ParseOptions(arguments, options_);
  if (!common_.input.is_given() && !common_.generate)
    common_.generate = kernel_->sample();
  for (const Option& option : options_) {
    if (option.is_set() || option.for_sample.empty()) continue;
    if (common_.input.is_given()) {
      throw InputError(
          fmt::format("{} needs --{} {}", name(), option.name, option.value));
    }
    option.Set(option.for_sample);
  }
  common_.Check();
  results_ = kernel_->Prepare(common_);
}

Words Job::files() const {
  Words files;
  for (const std::string& result : results_) files.push_back(FileOf(result));
  return files;
}

std::string Job::FileOf(const std::string& result) const {
  return result + '.' + internal::Lowered(common_.format.value_or(""));
}

Words Job::InputFiles() const {
  Words files;
  for (const Option& option : options_) {
    if (!option.value.starts_with("FILE") || !option.is_set()) continue;
    if (Words* const* patterns = std::get_if<Words*>(&option.target)) {
      std::ranges::copy(internal::ExpandGlobs(**patterns),
                        std::back_inserter(files));
    } else {
      files.push_back(
          std::get<std::optional<std::string>*>(option.target)->value_or(""));
    }
  }
  return files;
}

void Job::RefuseWhatItCannotHonour(const Words& arguments) const {
  CommonOptions unused;
  for (const Option& option : unused.Options({true, true, true, true, true})) {
    const auto names_it = [&](const std::string& word) {
      return word.substr(0, word.find('=')) == "--" + option.name;
    };
    if (std::ranges::any_of(arguments, names_it) &&
        std::ranges::count(options_, option.name, &Option::name) == 0) {
      throw InputError(
          fmt::format("{} cannot honour --{}", name(), option.name));
    }
  }
}

}  // namespace copse::cli
