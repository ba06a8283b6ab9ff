#include <fmt/format.h>

#include <array>

#include "copse/cli/kernel_call.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/python/native/array_loader.h"

namespace copse::python {
namespace {

// The text of each option that is given, by its name. A flag's is not read.
using Settings = std::map<std::string, std::string>;

// It has the options of `copse index`, and keeps the tree.
class TreeCommand final : public cli::KernelCommand {
 public:
  cli::Synopsis synopsis() const override { return {"Tree", "", ""}; }
  cli::Abilities abilities() const override { return cli::kAbilitiesOfIndex; }
  std::vector<cli::Option> Options() override { return {}; }
  cli::Words Prepare(const cli::CommonOptions& /*common*/) override {
    return {};
  }
  void Compute(cli::KernelRun& work) const override {
    work.inputs.input.saved = work.Build(work.inputs.input);
  }
};

std::unique_ptr<cli::KernelCommand> CommandNamed(const std::string& name) {
  if (name == "Tree") return std::make_unique<TreeCommand>();
  return cli::KernelNamed(name);
}

void Configure(cli::KernelCall& call, const Settings& settings) {
  for (const cli::Option& option : call.options()) {
    if (const auto given = settings.find(option.name);
        given != settings.end()) {
      option.Set(given->second);
    } else if (!option.fallback.empty()) {
      option.Set(option.fallback);
    }
  }
  call.Prepare();
}

// Collective.
cli::KernelRun Perform(const Context& context, cli::KernelCall& call,
                       const Settings& settings, const ArrayLoader& loader,
                       Control& control) {
  const internal::Runtime::Call whole(context.runtime());
  if (context.size() > 1) {
    std::string text = loader.Describe();
    for (const auto& [name, value] : settings) {
      if (!loader.Has(value) && name != "rr")
        text += fmt::format(", --{} = {}", name, value);
    }
    RequireSame(context, call.name(), text);
  }
  Together(context, [&] { Configure(call, settings); });
  const cli::CommonOptions& common = call.common();
  cli::KernelRun work(context, LoadInputs(context, common, {}), common,
                      common.ForRun());
  control.Watch(work.run);
  call.kernel().Compute(work);
  return work;
}

py::list NotesOf(const cli::KernelRun& work) {
  py::list notes;
  for (const cli::Input* input : work.inputs.all()) {
    for (const std::string& note : input->set.notes) notes.append(note);
  }
  for (const std::string& note : work.notes) notes.append(note);
  return notes;
}

// Gives the results by name, the notes on the input, and any remarks.
py::tuple RunKernel(Control& control, Ranks& ranks, const std::string& name,
                    const Settings& settings, const py::dict& arrays,
                    const KeptTree* tree) {
  const ArrayLoader loader(arrays, tree);
  cli::KernelCall call(CommandNamed(name), loader, /*joins_shares=*/false);
  const bool builds_or_searches =
      name == "Tree" ||
      ((name == "knn" || name == "range") && settings.contains("query"));
  cli::KernelRun work = ranks.Compute(
      control, builds_or_searches ? Access::kShared : Access::kAlone, [&] {
        return Perform(ranks.context(), call, settings, loader, control);
      });
  py::dict results;
  for (internal::Array& result : work.results) {
    const py::str key = result.name;
    results[key] = ToNumpy(std::move(result));
  }
  if (const cli::Input& input = work.inputs.input; name == "Tree") {
    results["tree"] = KeptTree{&ranks, input.saved.value(),
                               NoteForIndex(call.common(), input)};
  }
  return py::make_tuple(results, NotesOf(work), work.remarks);
}

// For each: its name, the kind of its value, that value as the help shows it,
// the help, its default, and whether it is required.
py::list OptionsOf(const std::string& kernel) {
  constexpr std::array kKinds = {"flag", "int",           "float",
                                 "str",  "float or name", "files"};
  static_assert(kKinds.size() == std::variant_size_v<cli::Option::Target>);
  const ArrayLoader no_arrays({}, nullptr);
  const cli::KernelCall call(CommandNamed(kernel), no_arrays);
  py::list options;
  for (const cli::Option& option : call.options()) {
    options.append(py::make_tuple(
        option.name, kKinds[option.target.index()], option.value, option.help,
        option.fallback,
        !option.for_sample.empty() && option.alternative.empty()));
  }
  return options;
}

}  // namespace

void BindKernels(py::module_& module) {
  module.def("run_kernel", RunKernel);
  module.def("options_of", OptionsOf);
}

}  // namespace copse::python
