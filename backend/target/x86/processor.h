// backend/target/processor.h for x86-64.
#pragma once
#include <sys/platform/x86.h>

// MXCSR. Writing it is slow, so that is left out while its control bits have their defaults.
typedef unsigned FloatEnvironment;
enum { MXCSR_DEFAULT = 0x1F80, MXCSR_STATUS_FLAGS = 0x3F };

static inline void enter_default_float_environment(FloatEnvironment *saved) {
  *saved = __builtin_ia32_stmxcsr();
  if ((*saved & ~MXCSR_STATUS_FLAGS) != MXCSR_DEFAULT) __builtin_ia32_ldmxcsr(MXCSR_DEFAULT);
}

static inline void restore_float_environment(const FloatEnvironment *saved) {
  if ((*saved & ~MXCSR_STATUS_FLAGS) != MXCSR_DEFAULT) __builtin_ia32_ldmxcsr(*saved);
}

static inline void pause_in_spin_loop() { __builtin_ia32_pause(); }

// Tests every feature that -march=x86-64-v3 and -march=x86-64-v4 enable.
static inline int count_supported_instruction_sets() {
#define HAS(feature) CPU_FEATURE_ACTIVE(feature)
  bool has_v2 = HAS(CMPXCHG16B) && HAS(LAHF64_SAHF64) && HAS(POPCNT) && HAS(SSE3) && HAS(SSSE3) &&
                HAS(SSE4_1) && HAS(SSE4_2);
  bool has_v3 = has_v2 && HAS(AVX) && HAS(AVX2) && HAS(BMI1) && HAS(BMI2) && HAS(F16C) &&
                HAS(FMA) && HAS(LZCNT) && HAS(MOVBE) && HAS(OSXSAVE);
  bool has_v4 =
      has_v3 && HAS(AVX512F) && HAS(AVX512BW) && HAS(AVX512CD) && HAS(AVX512DQ) && HAS(AVX512VL);
#undef HAS
  return 1 + has_v3 + has_v4;
}
