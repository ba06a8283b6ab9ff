#pragma once

// Without this, Highway 1.0 refuses a native build for Ice Lake or later.
#ifndef HWY_WANT_AVX3_DL
#define HWY_WANT_AVX3_DL
#endif
#include <hwy/detect_targets.h>

#include <Eigen/Core>

// Matrices and lanes pass between a program and the library, so both must
// allocate, align and divide them alike. That follows from -march.

#if HWY_ARCH_X86 && HWY_STATIC_TARGET <= HWY_AVX3
#define COPSE_VECTOR_BYTES 64
#elif HWY_ARCH_X86 && HWY_STATIC_TARGET == HWY_AVX2
#define COPSE_VECTOR_BYTES 32
#elif HWY_STATIC_TARGET == HWY_SCALAR
#define COPSE_VECTOR_BYTES 8
#else
#define COPSE_VECTOR_BYTES 16
#endif

#define COPSE_VECTOR_LAYOUT                                      \
  (10000 * COPSE_VECTOR_BYTES + 10 * EIGEN_DEFAULT_ALIGN_BYTES + \
   EIGEN_MALLOC_ALREADY_ALIGNED)

// The build writes this file, which refuses any other layout than its own.
#if !defined(COPSE_DESCRIBES_BUILD) && \
    __has_include("copse/base/internal/built_for.h")
#include "copse/base/internal/built_for.h"
#endif
