// RUN: not weft opt %s --canonicalise 2>&1 | FileCheck %s --check-prefix=PASS
// PASS: did you mean '--canonicalize'?
// RUN: not weft opt %s --mlir-timng 2>&1 | FileCheck %s --check-prefix=FLAG
// FLAG: did you mean '--mlir-timing'?
// RUN: not weft opt %s -affine-loop-tile=tilesize=2 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: did you mean 'tile-size'?
// RUN: not weft opt %s -affine-loop-tile=width=2 2>&1 | FileCheck %s --check-prefix=OPTIONS
// OPTIONS: no option 'width'; it has tile-size,
// RUN: not weft opt %s -affine-loop-tile tile-size=2 2>&1 | FileCheck %s --check-prefix=SPACE
// SPACE: as in --PASS="tile-size=2"
// RUN: not weft diff %s %s --cse 2>&1 | FileCheck %s --check-prefix=BOTH
// BOTH: passes or a second program, but not both
// RUN: weft ops arith.addi ub | FileCheck %s --check-prefix=OPS --implicit-check-not='###'
// OPS: ### arith.addi
// OPS: ### ub.poison
// RUN: not weft ops arith.addii 2>&1 | FileCheck %s --check-prefix=OP
// OP: did you mean 'arith.addi'?
// RUN: weft help run | grep 'Usage: weft run'
// RUN: not weft opt %s -O4 2>&1 | FileCheck %s --check-prefix=LEVEL
// LEVEL: no level '-O4'
// RUN: not weft opt %s -o 2>&1 | FileCheck %s --check-prefix=VALUE
// VALUE: '-o' needs a value
// RUN: not weft otp 2>&1 | FileCheck %s --check-prefix=COMMAND
// COMMAND: unknown command 'otp'
// RUN: weft opt --help | FileCheck %s --check-prefix=HELP
// HELP: --affine-loop-tile
// HELP-NEXT: tile-size=N

// RUN: weft opt %s --cse --cse --mlir-print-ir-after-change -o /dev/null 2>&1 | FileCheck %s --check-prefix=CHANGE
// CHANGE: IR Dump After cse
// CHANGE-NOT: IR Dump
// RUN: weft opt %s --cse --inline --mlir-print-ir-before=inline -o /dev/null 2>&1 | FileCheck %s --check-prefix=BEFORE
// BEFORE-NOT: Before cse
// BEFORE: IR Dump Before inline
// RUN: weft opt %s --affine-parallelize --mlir-timing --mlir-pass-statistics -o /dev/null 2>&1 | FileCheck %s --check-prefix=REPORT
// REPORT: 1 loops made parallel
// REPORT: Parser
// REPORT-NEXT: affine-parallelize

// A failure leaves the output file as it was, and lost output is a failure.
// RUN: echo kept > %t
// RUN: echo nonsense | not weft opt -o %t 2>/dev/null
// RUN: grep -x kept %t
// RUN: not weft opt %s -o /dev/full 2>&1 | FileCheck %s --check-prefix=FULL
// RUN: not weft opt %s 2>&1 >/dev/full | FileCheck %s --check-prefix=FULL
// FULL: cannot write {{.*}}No space left
// RUN: not weft opt %S 2>&1 | FileCheck %s --check-prefix=DIRECTORY
// DIRECTORY: cannot read

func.func @f(%x: i32) -> (i32, i32) {
  %a = arith.addi %x, %x : i32
  %b = arith.addi %x, %x : i32
  affine.for %i = 0 to 4 {
  }
  return %a, %b : i32, i32
}
