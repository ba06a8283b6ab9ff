#include "copse/base/internal/instruction_set.h"

namespace copse::internal {

const char* InstructionSet() {
#if defined(__AVX512F__)
  return "AVX-512";
#elif defined(__AVX2__)
  return "AVX2";
#elif defined(__ARM_NEON)
  return "NEON";
#else
  return "baseline";
#endif
}

#if defined(__x86_64__)

// A macro that the compiler has not defined stays a name, and not "1".
#define COPSE_SPELL(value) #value
#define COPSE_CHECK(macro, feature)                                     \
  if (COPSE_SPELL(macro)[0] == '1' && !__builtin_cpu_supports(feature)) \
  missing = feature

[[gnu::target("arch=x86-64")]] const char* MissingInstructionSet() {
  __builtin_cpu_init();
  const char* missing = nullptr;
  COPSE_CHECK(__AVX512VBMI2__, "avx512vbmi2");
  COPSE_CHECK(__AVX512VBMI__, "avx512vbmi");
  COPSE_CHECK(__AVX512VPOPCNTDQ__, "avx512vpopcntdq");
  COPSE_CHECK(__AVX512VL__, "avx512vl");
  COPSE_CHECK(__AVX512DQ__, "avx512dq");
  COPSE_CHECK(__AVX512BW__, "avx512bw");
  COPSE_CHECK(__AVX512F__, "avx512f");
  COPSE_CHECK(__BMI2__, "bmi2");
  COPSE_CHECK(__FMA__, "fma");
  COPSE_CHECK(__AVX2__, "avx2");
  COPSE_CHECK(__AVX__, "avx");
  return missing;
}

#else

const char* MissingInstructionSet() { return nullptr; }

#endif

}  // namespace copse::internal
