// An object reports a fault on a processor that lacks any feature of its target. glibc's tunable
// hides one at a time.
// RUN: test $(uname -m) = x86_64 || exit 77
// RUN: echo 'float _mlir_ciface_twice(float); int main(void) { return _mlir_ciface_twice(2) != 4; }' > %t.c
// RUN: weft build %s --target avx2 -o %t.o && cc %t.c %t.o -o %t
// RUN: for feature in SSSE3 SSE4_1 SSE4_2 POPCNT AVX AVX2 BMI1 BMI2 FMA LZCNT MOVBE; do GLIBC_TUNABLES=glibc.cpu.hwcaps=-$feature not %t 2>&1 | FileCheck %s; done
// RUN: weft build %s --target avx512 -o %t.so && cc %t.c %t.so -o %t
// RUN: for feature in AVX2 AVX512F AVX512BW AVX512CD AVX512DQ AVX512VL; do GLIBC_TUNABLES=glibc.cpu.hwcaps=-$feature not %t 2>&1 | FileCheck %s; done
// RUN: weft build %s --target baseline -o %t.o && cc %t.c %t.o -o %t
// RUN: GLIBC_TUNABLES=glibc.cpu.hwcaps=-SSSE3 %t
// RUN: GLIBC_TUNABLES=glibc.cpu.hwcaps=-MOVBE not weft run %s --target avx2 2>&1 | FileCheck %s --check-prefix=JIT

// JIT: this machine cannot run code for avx2
// CHECK: missing-instructions.mlir:[[@LINE+1]]:1: error: this processor lacks instructions of the target
func.func @twice(%x: f32) -> f32 {
  %y = arith.addf %x, %x : f32
  return %y : f32
}
