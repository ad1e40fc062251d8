// RUN: weft opt %s --split-input-file --verify-diagnostics | FileCheck %s
// RUN: not weft opt %s --split-input-file 2>/dev/null | FileCheck %s
// RUN: sed 's/@+1/@+2/' %s | not weft opt --split-input-file --verify-diagnostics 2>&1 | FileCheck %s --check-prefix=MISSED

// CHECK: @first
func.func private @first()

// -----

// MISSED: <stdin>:[[@LINE+4]]:{{.*}} unexpected error
// MISSED: <stdin>:[[@LINE+2]]:{{.*}} was not produced
func.func @wrong() {
  // expected-error @+1 {{%nothing}}
  return %nothing : i32
}

// -----

// expected-error-re @below {{'{{[a-z]+}}.frob'}}
arith.frob

// -----

// CHECK-NOT: @wrong
// CHECK: @last
func.func private @last()
