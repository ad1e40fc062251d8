// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e corner 5 > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=CORNER < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e corner 5 --jit > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=CORNER < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e corner 5 --json > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=JSON < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e signed_zero > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=ZERO < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e rounding > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=ROUNDING < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e rounding --ulp 1 > %t.out && status=0 || status=$?; test $status = 0; FileCheck %s --check-prefix=ULP < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e rounding --fast-math > %t.out && status=0 || status=$?; test $status = 0; FileCheck %s --check-prefix=FAST < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e overlap --no-overlap > %t.out && status=0 || status=$?; test $status = 0; FileCheck %s --check-prefix=SAME < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e global > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=GLOBAL < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e global --jit > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=GLOBAL < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e output > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=OUTPUT < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e output --jit > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=OUTPUT < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e fault --jit > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=FAULT < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e fault > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=FAULT < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e undefined --jit > %t.out && status=0 || status=$?; test $status = 2; FileCheck %s --check-prefix=UNDEFINED < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e undefined > %t.out && status=0 || status=$?; test $status = 2; FileCheck %s --check-prefix=UNDEFINED < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e race > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=RACE < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e bufferized > %t.out && status=0 || status=$?; test $status = 0; FileCheck %s --check-prefix=SAME < %t.out
// RUN: weft diff %S/Inputs/before.mlir %S/Inputs/after.mlir -o %t -e overlap > %t.out && status=0 || status=$?; test $status = 1; FileCheck %s --check-prefix=OVERLAP < %t.out
// RUN: not sh %t/command.sh -o %t.again | FileCheck %s --check-prefix=OVERLAP

// CORNER: different: @corner, argument 0 (%m)
// CORNER-NEXT: 3 of 12 elements differ, first at [1, 3]
// CORNER-NEXT: before: 0
// CORNER-NEXT: after: 5
// CORNER-NEXT: where, in shape [3, 4]
// CORNER-NEXT: ....
// CORNER-NEXT: ...#
// CORNER-NEXT: ..##
// JSON: {"verdict": "different", {{.*}} "before": "0", "after": "5", {{.*}} "index": [1, 3], {{.*}} "count": 3,
// ZERO: before: 0
// ZERO-NEXT: after: -0
// ROUNDING: different: @rounding, result 0
// ULP: same: 1 function on 10 inputs, within 1 ulp
// FAST: same: 1 function on 10 inputs, within 1e-09 of the largest value
// SAME: same: 1 function on 10 inputs, bit for bit
// OVERLAP: different: @overlap, result 0
// OVERLAP: starts 0 elements into argument
// GLOBAL: different: @global, global @state
// OUTPUT: 1 of 3 lines differ, first line 3
// OUTPUT: after: (nothing)
// FAULT: only the second program fails
// FAULT-NEXT: after.mlir:{{.*}} index [4]
// UNDEFINED: before.mlir:{{.*}} index [4]
// UNDEFINED: trouble: nothing could be compared; 10 inputs skipped
// RACE: this is a race
