// RUN: weft opt %s --strip-debuginfo --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=source.c

// CHECK: %arg0: i32 loc(unknown)
// CHECK-NEXT: return loc(unknown)
func.func @f(%x: i32 loc("source.c":1:2)) {
  return loc("source.c":3:4)
} loc("source.c":1:1)
