#pragma once

#include <bit>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace copse::internal {

// Encodes the few x86-64 instructions that formulas need. See the Intel 64 and
// IA-32 Architectures Software Developer's Manual, volume 2, sections 2.1
// and 2.3.
class Avx2Writer {
 public:
  // Each is of four doubles. The high byte chooses the table of opcodes.
  enum Opcode : int {
    kLoad = 0x110,
    kStore = 0x111,
    kSqrt = 0x151,
    kAnd = 0x154,
    kOr = 0x156,
    kXor = 0x157,
    kAdd = 0x158,
    kMultiply = 0x159,
    kSubtract = 0x15c,
    kMin = 0x15d,
    kDivide = 0x15e,
    kMax = 0x15f,
    kCompare = 0x1c2,  // A Predicate follows.
    kBroadcast = 0x219,
    kBlend = 0x34b,  // A byte follows, whose high half is the mask's register.
  };
  enum Predicate : int {
    kEqual = 0x00,
    kUnequal = 0x04,
    kLess = 0x11,
    kLessOrEqual = 0x12
  };

  // The System V calling convention passes the first two arguments in these.
  enum Base : int { kFirstArgument = 7, kSecondArgument = 6, kRcx = 1 };
  // What the loop's counter is multiplied by in an address, as its scale and
  // index are encoded.
  enum Counter : int {
    kNoCounter = 0x20,
    kCounter = 0x00,
    kEightCounters = 0xc0
  };

  // A vector register from 0 to 15, or else a place in memory.
  struct Operand {
    int vector_register = -1;
    Base base = kFirstArgument;
    Counter counter = kNoCounter;
    std::int32_t bytes = 0;
  };

  // `first` is 0 for an instruction with one source.
  void Write(Opcode opcode, int result, int first, const Operand& second) {
    const bool is_register = second.vector_register >= 0;
    Bytes({0xc4,
           (result < 8 ? 0x80 : 0) | 0x40 |
               (second.vector_register < 8 ? 0x20 : 0) | opcode >> 8,
           (15 - first) << 3 | 0x05, opcode & 0xff});
    if (is_register)
      return Bytes({0xc0 | (result & 7) << 3 | (second.vector_register & 7)});
    Bytes({0x84 | (result & 7) << 3, int{second.counter} | second.base});
    Number(second.bytes);
  }

  // Begins a function that loops, with `table` in rcx. The counter is rax,
  // which goes up in steps of 8 from 0 to below the third argument.
  void BeginLoop(const void* table) {
    Bytes({0xf3, 0x0f, 0x1e, 0xfa});  // endbr64
    Bytes({0x48, 0xb9});              // mov rcx, table
    Number(std::bit_cast<std::int64_t>(table));
    Bytes({0x31, 0xc0});  // xor eax, eax
    loop_start_ = size();
  }

  void EndLoop() {
    Bytes({0x48, 0x83, 0xc0, 0x08});  // add rax, 8
    Bytes({0x48, 0x39, 0xd0});        // cmp rax, rdx
    Bytes({0x0f, 0x82});              // jb loop_start_
    Number(loop_start_ - size() - 4);
    Bytes({0xc3});  // ret
  }

  void Bytes(std::initializer_list<int> bytes) {
    code_.insert(code_.end(), bytes.begin(), bytes.end());
  }

  const std::vector<std::uint8_t>& code() const { return code_; }
  std::int32_t size() const { return static_cast<std::int32_t>(code_.size()); }

 private:
  template <class Integer>
  void Number(Integer number) {
    for (std::size_t i = 0; i < sizeof(number); ++i)
      code_.push_back(number >> 8 * i & 0xff);
  }

  std::vector<std::uint8_t> code_;
  std::int32_t loop_start_ = 0;
};

}  // namespace copse::internal
