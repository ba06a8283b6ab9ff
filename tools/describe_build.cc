// Prints the header base/internal/built_for.h. It is compiled as the library
// is, so it knows what -march=native meant there.

#define COPSE_DESCRIBES_BUILD

#include <cstdio>

#include "copse/base/internal/vector_layout.h"

// A macro that the compiler has not defined stays a name, and not "1".
#define COPSE_VALUE_OF(macro) #macro
#define COPSE_PRINT_FLAG(macro, flag) \
  if (COPSE_VALUE_OF(macro)[0] == '1') std::printf(" %s", flag)

int main() {
  std::printf("// Flags:");
  COPSE_PRINT_FLAG(__x86_64__, "-march=x86-64");
  COPSE_PRINT_FLAG(__SSSE3__, "-mssse3");
  COPSE_PRINT_FLAG(__SSE4_2__, "-msse4.2");
  COPSE_PRINT_FLAG(__AES__, "-maes");
  COPSE_PRINT_FLAG(__PCLMUL__, "-mpclmul");
  COPSE_PRINT_FLAG(__AVX__, "-mavx");
  COPSE_PRINT_FLAG(__AVX2__, "-mavx2");
  COPSE_PRINT_FLAG(__FMA__, "-mfma");
  COPSE_PRINT_FLAG(__F16C__, "-mf16c");
  COPSE_PRINT_FLAG(__BMI__, "-mbmi");
  COPSE_PRINT_FLAG(__BMI2__, "-mbmi2");
  COPSE_PRINT_FLAG(__LZCNT__, "-mlzcnt");
  COPSE_PRINT_FLAG(__AVX512F__, "-mavx512f");
  COPSE_PRINT_FLAG(__AVX512VL__, "-mavx512vl");
  COPSE_PRINT_FLAG(__AVX512DQ__, "-mavx512dq");
  COPSE_PRINT_FLAG(__AVX512BW__, "-mavx512bw");
  COPSE_PRINT_FLAG(__AVX512CD__, "-mavx512cd");
  COPSE_PRINT_FLAG(__AVX512VBMI__, "-mavx512vbmi");
  COPSE_PRINT_FLAG(__AVX512VBMI2__, "-mavx512vbmi2");
  COPSE_PRINT_FLAG(__AVX512VNNI__, "-mavx512vnni");
  COPSE_PRINT_FLAG(__AVX512BITALG__, "-mavx512bitalg");
  COPSE_PRINT_FLAG(__AVX512VPOPCNTDQ__, "-mavx512vpopcntdq");
  COPSE_PRINT_FLAG(__VAES__, "-mvaes");
  COPSE_PRINT_FLAG(__VPCLMULQDQ__, "-mvpclmulqdq");
  std::printf(
      "\n#if COPSE_VECTOR_LAYOUT != %d\n"
      "#error \"Copse was built for %d-bit vectors: compile with the same "
      "-march, as in pkg-config --cflags copse, and Eigen's usual alignment\"\n"
      "#endif\n",
      COPSE_VECTOR_LAYOUT, 8 * COPSE_VECTOR_BYTES);
}
