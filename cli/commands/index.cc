#include <fmt/format.h>

#include "copse/cli/kernel_command.h"
#include "copse/cli/signals.h"
#include "copse/io/internal/index_writer.h"
#include "copse/io/internal/words.h"

namespace copse::cli {
namespace {

class IndexCommand final : public KernelCommand {
 public:
  Synopsis synopsis() const override {
    return {"index", "save the points' tree in a file, to reuse with --index",
            "--input points.npy --output points.index"};
  }

  Abilities abilities() const override { return kAbilitiesOfIndex; }

  std::vector<Option> Options() override {
    return {{"output", "FILE", "Save the tree in this file", &output_}};
  }

  Words Prepare(const CommonOptions& common) override {
    if (!output_) throw InputError("index needs --output FILE");
    if (common.unit)
      throw InputError("an index keeps no --unit: give it to each search");
    common_ = &common;
    return {};
  }

  void Compute(KernelRun& work) const override {
    const std::string& path = output_.value();
    internal::StagedFile file = internal::StageIndex(work.context, path);
    Input& input = work.inputs.input;
    KdTree tree = work.Build(input);
    if (input.kept) tree.SetColumn(kInputRow, input.kept->ids);
    internal::WriteIndex(tree, NoteForIndex(*common_, input), file.staged());
    CommitDespiteSignals([&] { file.Commit(); });
    work.remarks.push_back(
        fmt::format("Saved the tree in {}", internal::Printable(path)));
  }

 private:
  std::optional<std::string> output_;
  const CommonOptions* common_ = nullptr;
};

}  // namespace

std::unique_ptr<KernelCommand> MakeIndexCommand() {
  return std::make_unique<IndexCommand>();
}

}  // namespace copse::cli
