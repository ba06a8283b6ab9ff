#include "copse/formulas/internal/machine_code.h"

#include <sys/mman.h>

#include <algorithm>
#include <optional>

#include "copse/formulas/internal/avx2_writer.h"
#include "copse/formulas/internal/recent_values.h"

namespace copse::internal {
namespace {

#if defined(__x86_64__) && defined(__AVX2__)
constexpr bool kHasAvx2 = true;
#else
constexpr bool kHasAvx2 = false;
#endif

// The instruction that does an operation, perhaps with a pattern of bits.
std::optional<Avx2Writer::Opcode> OpcodeOf(Operation operation) {
  switch (operation) {
    using enum Operation;
    case kBroadcast:
      return Avx2Writer::kBroadcast;
    case kAdd:
      return Avx2Writer::kAdd;
    case kSubtract:
      return Avx2Writer::kSubtract;
    case kMultiply:
    case kSquare:
      return Avx2Writer::kMultiply;
    case kDivide:
      return Avx2Writer::kDivide;
    case kSqrt:
      return Avx2Writer::kSqrt;
    case kMin:
      return Avx2Writer::kMin;
    case kMax:
      return Avx2Writer::kMax;
    case kSelect:
      return Avx2Writer::kBlend;
    case kLess:
    case kLessOrEqual:
    case kEqual:
      return Avx2Writer::kCompare;
    case kAbs:
    case kAnd:
      return Avx2Writer::kAnd;
    case kOr:
      return Avx2Writer::kOr;
    case kNegate:
    case kNot:
      return Avx2Writer::kXor;
    default:
      return {};
  }
}

enum BitPattern : int {
  kNoBits,
  kAllBits,
  kSignBit,
  kAllButSignBit,
  kBitsOfOne
};

constexpr std::array<std::uint64_t, 4> FourTimes(std::uint64_t bits) {
  return {bits, bits, bits, bits};
}
alignas(32) constexpr std::array kBitPatterns = {
    FourTimes(0), FourTimes(~0ULL), FourTimes(1ULL << 63),
    FourTimes(~0ULL >> 1), FourTimes(std::bit_cast<std::uint64_t>(1.0))};

// Writes some steps for four lanes of one entry. In memory a condition is 0 or
// 1, but in a register it is a mask, with all bits set where it holds.
class HalfEntryWriter {
 public:
  static constexpr int kHalfBytes = 32;

  HalfEntryWriter(Avx2Writer& writer, int half)
      : writer_(writer), half_(half) {}

  void Write(std::span<const Step> steps, int begin, int end) {
    for (int index = begin; index < end; ++index) {
      const Step& step = steps[index];
      const int result = WriteOperation(step, index);
      held_[result] = {step.result, step.last_reader,
                       GivesCondition(step.operation), false};
      if (step.last_reader >= end) Store(result);
    }
  }

 private:
  using Operand = Avx2Writer::Operand;

  // The last three registers are for a step's operands that have none.
  static constexpr int kRegisters = 13;

  struct Held {
    std::int32_t offset = -1;
    std::int32_t last_reader = -1;
    bool is_mask = false;
    bool is_stored = false;
  };

  static Operand Pattern(BitPattern pattern) {
    return {.base = Avx2Writer::kRcx, .bytes = pattern * kHalfBytes};
  }

  Operand InMemory(Place place) const {
    const std::int32_t bytes = place.offset * 2 * kHalfBytes;
    if (place.kind == Place::kOneNumberEach)
      return {.counter = Avx2Writer::kCounter, .bytes = bytes};
    return {.base = place.kind == Place::kConstant ? Avx2Writer::kSecondArgument
                                                   : Avx2Writer::kFirstArgument,
            .counter = place.kind == Place::kEntries
                           ? Avx2Writer::kEightCounters
                           : Avx2Writer::kNoCounter,
            .bytes = bytes + half_ * kHalfBytes};
  }

  int InRegister(const Operand& operand, int spare) {
    if (operand.vector_register >= 0) return operand.vector_register;
    writer_.Write(Avx2Writer::kLoad, spare, 0, operand);
    return spare;
  }

  // Converts it in `spare`, if it is not in the form that is wanted.
  Operand Find(Place place, bool wants_mask, int spare) {
    const auto* const held =
        std::ranges::find(held_, place.offset, &Held::offset);
    const bool is_held = place.kind == Place::kEntries && held != held_.end();
    const Operand found = is_held
                              ? Operand{static_cast<int>(held - held_.begin())}
                              : InMemory(place);
    if (wants_mask == (is_held && held->is_mask)) return found;
    writer_.Write(wants_mask ? Avx2Writer::kCompare : Avx2Writer::kAnd, spare,
                  InRegister(found, spare),
                  Pattern(wants_mask ? kNoBits : kBitsOfOne));
    if (wants_mask) writer_.Bytes({Avx2Writer::kUnequal});
    return {spare};
  }

  void Store(int vector_register) {
    Held& held = held_[vector_register];
    if (std::exchange(held.is_stored, true)) return;
    const Place place{Place::kEntries, held.offset};
    writer_.Write(Avx2Writer::kStore,
                  Find(place, false, kRegisters).vector_register, 0,
                  InMemory(place));
  }

  // Takes a register that no later step reads. If there is none, the value that
  // is needed for longest goes to memory.
  int TakeRegister(int index) {
    const auto is_free = [&](const Held& held) {
      return held.last_reader <= index;
    };
    const auto* taken = std::ranges::find_if(held_, is_free);
    if (taken == held_.end())
      taken = std::ranges::max_element(held_, {}, &Held::last_reader);
    const int number = static_cast<int>(taken - held_.begin());
    if (!is_free(*taken)) Store(number);
    return number;
  }

  // Returns the register of the result.
  int WriteOperation(const Step& step, int index) {
    using enum Operation;
    const Operation operation = step.operation;
    const int result = TakeRegister(index);
    std::array<Operand, 3> operands;
    for (int i = 0; i < step.operand_count; ++i) {
      const bool wants_mask =
          operation >= kAnd || (operation == kSelect && i == 0);
      operands[i] = Find(step.operands[i], wants_mask, kRegisters + i);
    }
    const auto in_register = [&](int i) {
      return InRegister(operands[i], kRegisters + i);
    };
    const Avx2Writer::Opcode opcode = *OpcodeOf(operation);
    if (operation == kBroadcast || operation == kSqrt) {
      writer_.Write(opcode, result, 0, operands[0]);
    } else if (operation == kSelect) {
      writer_.Write(opcode, result, in_register(2), operands[1]);
      writer_.Bytes({operands[0].vector_register << 4});
    } else {
      const int first = in_register(0);
      writer_.Write(opcode, result, first,
                    operation == kSquare   ? Operand{first}
                    : operation == kAbs    ? Pattern(kAllButSignBit)
                    : operation == kNegate ? Pattern(kSignBit)
                    : operation == kNot    ? Pattern(kAllBits)
                                           : operands[1]);
    }
    if (opcode == Avx2Writer::kCompare) {
      writer_.Bytes({operation == kLess    ? Avx2Writer::kLess
                     : operation == kEqual ? Avx2Writer::kEqual
                                           : Avx2Writer::kLessOrEqual});
    }
    // The place of a value that has been read for the last time is used again.
    for (Held& held : held_) {
      if (held.last_reader <= index) held = {};
    }
    return result;
  }

  Avx2Writer& writer_;
  int half_;
  std::array<Held, kRegisters> held_;
};

// The pages are never writable and executable at once.
std::shared_ptr<void> MakeExecutable(const std::vector<std::uint8_t>& code) {
  const std::size_t size = code.size();
  void* const start = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return nullptr;
  std::shared_ptr<void> pages(start,
                              [size](void* mapped) { munmap(mapped, size); });
  std::ranges::copy(code, static_cast<std::uint8_t*>(start));
  return mprotect(start, size, PROT_READ | PROT_EXEC) == 0 ? pages : nullptr;
}

}  // namespace

std::shared_ptr<const MachineCode> MachineCode::Translate(
    std::span<const Step> steps) {
  if (!kHasAvx2) return nullptr;
  auto code = std::make_shared<MachineCode>();
  Avx2Writer writer;
  std::vector<std::pair<std::size_t, int>>
      loops;  // Its stage, and where it starts.
  for (int begin = 0, end = 0; begin < std::ssize(steps);
       begin = std::max(end, begin + 1)) {
    end = begin;
    while (end < std::ssize(steps) && OpcodeOf(steps[end].operation)) ++end;
    if (end > begin) {
      loops.emplace_back(code->stages_.size(), writer.size());
      writer.BeginLoop(kBitPatterns.data());
      for (const int half : {0, 1})
        HalfEntryWriter(writer, half).Write(steps, begin, end);
      writer.EndLoop();
    }
    code->stages_.push_back({nullptr, steps[begin]});
  }
  if (loops.empty()) return nullptr;
  // To map pages takes longer than a small search does.
  static RecentValues<std::vector<std::uint8_t>, std::shared_ptr<void>, 32>
      recent;
  code->pages_ =
      recent.Get(writer.code(), [&] { return MakeExecutable(writer.code()); });
  if (!code->pages_) return nullptr;
  for (const auto& [stage, start] : loops) {
    code->stages_[stage].loop = reinterpret_cast<decltype(Stage::loop)>(
        static_cast<std::uint8_t*>(code->pages_.get()) + start);
  }
  return code;
}

}  // namespace copse::internal
