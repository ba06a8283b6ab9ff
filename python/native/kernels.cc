#include <fmt/format.h>

#include <array>

#include "copse/cli/kernel_call.h"
#include "copse/comm/collectives.h"
#include "copse/comm/internal/runtime.h"
#include "copse/io/internal/coordinate_names.h"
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

py::list NotesOf(const cli::KernelRun& work) {
  py::list notes;
  for (const cli::Input* input : work.inputs.all()) {
    for (const std::string& note : input->set.notes) notes.append(note);
  }
  for (const std::string& note : work.notes) notes.append(note);
  return notes;
}

// A kernel with its settings. It can be run again on other arrays, which spares
// a small search the checking of its options.
class ConfiguredKernel {
 public:
  ConfiguredKernel(Ranks& ranks, std::string name, Settings settings,
                   std::optional<KeptTree> tree)
      : ranks_(ranks),
        name_(std::move(name)),
        settings_(std::move(settings)),
        tree_(std::move(tree)) {
    const bool searches =
        (name_ == "knn" || name_ == "range") && settings_.contains("query");
    access_ = searches || name_ == "Tree" ? Access::kShared : Access::kAlone;
  }

  // Gives the results by name, the notes on the input, and any remarks. After
  // the first has gone well, several threads may call it.
  py::tuple Run(Control& control, const py::dict& arrays) {
    const ArrayLoader loader(arrays, tree_ ? &*tree_ : nullptr);
    cli::KernelRun work = ranks_.Compute(
        control, access_, [&] { return Perform(loader, control); });
    py::dict results;
    for (internal::Array& result : work.results) {
      const py::str key = result.name;
      results[key] = ToNumpy(std::move(result));
    }
    if (const cli::Input& input = work.inputs.input; name_ == "Tree") {
      results["tree"] = KeptTree{&ranks_, input.saved.value(),
                                 NoteForIndex(call_->common(), input)};
    }
    return py::make_tuple(results, NotesOf(work), work.remarks);
  }

 private:
  // Collective.
  cli::KernelRun Perform(const ArrayLoader& loader, Control& control) {
    const Context& context = ranks_.context();
    const internal::Runtime::Call whole(context.runtime());
    if (context.size() > 1) RequireSame(context, name_, Describe(loader));
    if (!call_) Together(context, [&] { Configure(loader); });
    cli::CommonOptions common = call_->common();
    common.loader = &loader;
    cli::KernelRun work(context, LoadInputs(context, common, {}), common,
                        common.ForRun());
    control.Watch(work.run);
    call_->kernel().Compute(work);
    return work;
  }

  // Each rank has the stored counts under a name of its own.
  std::string Describe(const ArrayLoader& loader) const {
    std::string text = loader.Describe();
    for (const auto& [option, value] : settings_) {
      if (!loader.Has(value))
        text += fmt::format(", --{} = {}", option, option == "rr" ? "" : value);
    }
    return text;
  }

  void Configure(const ArrayLoader& loader) {
    call_ = std::make_unique<cli::KernelCall>(CommandNamed(name_), loader,
                                              /*joins_shares=*/false);
    for (const cli::Option& option : call_->options()) {
      const auto given = settings_.find(option.name);
      if (given != settings_.end()) {
        option.Set(given->second);
      } else if (!option.fallback.empty()) {
        option.Set(option.fallback);
      }
    }
    call_->Prepare();
  }

  Ranks& ranks_;
  std::string name_;
  Settings settings_;
  std::optional<KeptTree> tree_;
  Access access_;
  std::unique_ptr<cli::KernelCall> call_;
};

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
  py::class_<ConfiguredKernel>(module, "Kernel", py::module_local())
      .def(py::init<Ranks&, std::string, Settings, std::optional<KeptTree>>())
      .def("run", &ConfiguredKernel::Run);
  module.def("options_of", OptionsOf);
  module.attr("names_of_angles") =
      internal::CoordinateNames(/*on_sphere=*/true);
  module.def("radial_names", internal::RadialNames);
}

}  // namespace copse::python
