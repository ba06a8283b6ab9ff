#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "copse/formulas/internal/interpreter.h"

namespace copse::internal {

// A program's steps as AVX2 instructions. Each run of arithmetic, comparisons
// and logic becomes one loop over the entries, which keeps its values in
// registers. The other functions are left to the interpreter. Both give the
// same bits.
class MachineCode {
 public:
  // Null on other processors, and where the system forbids to make code.
  static std::shared_ptr<const MachineCode> Translate(
      std::span<const Step> steps);

  void Run(Reals* workspace, const Reals* constants, int entries) const {
    for (const Stage& stage : stages_) {
      if (stage.loop != nullptr) {
        stage.loop(workspace, constants, entries * sizeof(double));
      } else {
        Interpret(stage.step, workspace, constants, entries);
      }
    }
  }

 private:
  struct Stage {
    void (*loop)(Reals* workspace, const Reals* constants, std::size_t end);
    Step step;  // If there is no loop.
  };

  std::vector<Stage> stages_;
  std::shared_ptr<void> pages_;
};

}  // namespace copse::internal
