#include "copse/formulas/internal/program.h"

#include <limits>
#include <utility>

#include "copse/formulas/internal/expression.h"

namespace copse::internal {

// A step's place in the workspace is used again once its last reader has run.
Program::Program(const std::vector<Formula>& outputs, Shape shape) {
  const int entries = shape == Shape::kOneEntry ? 1 : kBatch;
  const std::vector<Formula> parts = PartsOf(outputs);
  struct Value {
    Place place{};
    int readers = 0;
    int step = -1;  // That computes it.
  };
  FormulaMap<Value> values;
  for (const Formula& output : outputs) ++values[output].readers;
  for (const Formula& part : parts) {
    for (const Formula& operand : part->operands) ++values[operand].readers;
  }

  std::vector<std::int32_t> free_offsets;
  const auto reserve = [&](int size) {
    return std::exchange(workspace_size_, workspace_size_ + size);
  };
  const auto add_step = [&](Step step, Value& value) {
    if (free_offsets.empty()) free_offsets.push_back(reserve(entries));
    step.result = free_offsets.back();
    free_offsets.pop_back();
    step.last_reader = std::numeric_limits<std::int32_t>::max();
    value.place = {Place::kEntries, step.result};
    value.step = static_cast<int>(steps_.size());
    steps_.push_back(step);
  };
  for (const Formula& part : parts) {
    Value& value = values[part];
    if (part->is_constant()) {
      value.place = {Place::kConstant,
                     static_cast<std::int32_t>(constants_.size())};
      constants_.emplace_back().values.fill(part->number);
    } else if (part->is(Operation::kSquaredDistance)) {
      value.place = {Place::kEntries, kSquaresOffset};
      reads_distance_ = true;
    } else if (part->operands.empty()) {
      value.place =
          shape != Shape::kPairs || part->reads == kReadsBoth
              ? Place{Place::kEntries, reserve(entries)}
          : part->reads == kReadsQuery
              ? Place{Place::kOneEntry, reserve(1)}
              : Place{Place::kOneNumberEach, reserve(kBatch / kLanes)};
      loads_.push_back(
          {part->operation, part->role, part->index, value.place.offset});
      if (value.place.kind == Place::kOneNumberEach)
        add_step({Operation::kBroadcast, 1, {value.place}}, value);
    } else {
      Step step{part->operation};
      for (const Formula& formula : part->operands) {
        Value& operand = values[formula];
        step.operands[step.operand_count++] = operand.place;
        if (--operand.readers > 0 || operand.step < 0) continue;
        steps_[operand.step].last_reader =
            static_cast<std::int32_t>(steps_.size());
        free_offsets.push_back(operand.place.offset);
      }
      add_step(step, value);
    }
  }
  for (const Formula& output : outputs)
    outputs_.push_back(values[output].place);
}

}  // namespace copse::internal
