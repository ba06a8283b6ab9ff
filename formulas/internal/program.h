#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <tuple>
#include <vector>

#include "copse/formulas/formula.h"
#include "copse/formulas/internal/machine_code.h"

namespace copse::internal {

// An input that the caller puts in the workspace.
struct Load {
  Operation operation;
  PairRole role;
  std::int32_t index;
  std::int32_t offset;
};

// This thread's room for `size` entries. It keeps its contents unless it grows.
inline Reals* WorkspaceOf(int size) {
  // Plain values, as a std::vector here would be checked at every call.
  static thread_local std::pair<Reals*, int> room = {nullptr, 0};
  if (room.second < size) [[unlikely]] {
    [&]() __attribute__((noinline)) {
      thread_local std::vector<Reals> owner;
      owner.assign(size, 0);
      room = {owner.data(), size};
    }
    ();
  }
  return room.first;
}

// Formulas as a list of steps. To run one, fill its `loads()` in the workspace
// and call `Run`. The outputs last until this thread runs another.
class Program {
 public:
  enum class Shape {
    kOneEntry,
    // Up to kBatch entries. The query's inputs are one entry, and the
    // reference's are one number for each.
    kPairs,
    kPoints,  // Up to kBatch entries, with a point in each lane.
  };

  // The squared distances come first in the workspace, and no step writes
  // there. So they are not among the loads, and they outlast a program.
  static constexpr int kSquaresOffset = 0;

  Program() = default;
  Program(const std::vector<Formula>& outputs, Shape shape);

  // It is interpreted until this is called, and wherever this fails.
  void TranslateToMachineCode() { code_ = MachineCode::Translate(steps_); }

  const std::vector<Load>& loads() const { return loads_; }
  int outputs() const { return static_cast<int>(outputs_.size()); }
  int steps() const { return static_cast<int>(loads_.size() + steps_.size()); }
  bool reads_distance() const { return reads_distance_; }
  int workspace_size() const { return workspace_size_; }

  // There is at least one entry.
  void Run(Reals* workspace, int entries) const {
    if (code_) return code_->Run(workspace, constants(), entries);
    for (const Step& step : steps_)
      Interpret(step, workspace, constants(), entries);
  }

  Entries Output(const Reals* workspace, int i) const {
    return EntriesAt(outputs_[i], workspace, constants());
  }

  auto Fields() {
    return std::tie(loads_, steps_, outputs_, constants_, workspace_size_,
                    reads_distance_);
  }

 private:
  // Unlike Reals, it can be sent as bytes.
  struct alignas(Reals) EqualLanes {
    std::array<double, kLanes> values;
  };

  const Reals* constants() const {
    return reinterpret_cast<const Reals*>(constants_.data());
  }

  std::vector<Load> loads_;
  std::vector<Step> steps_;
  std::vector<Place> outputs_;
  std::vector<EqualLanes> constants_;
  int workspace_size_ = kBatch;
  bool reads_distance_ = false;
  std::shared_ptr<const MachineCode> code_;
};

}  // namespace copse::internal
