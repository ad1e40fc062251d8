// RUN: weft run %s -e sum '[1,2,3,4,5]' --affine-loop-unroll=unroll-factor=2 -O0 --remarks 2>&1 | FileCheck %s
// RUN: weft run %s -e sum '[1,2,3,4,5]' --interpret --affine-loop-unroll=unroll-factor=2 --remarks 2>&1 | FileCheck %s
// RUN: weft bench %s -e sum --time 1 -O1 --affine-loop-unroll | FileCheck %s --check-prefix=BENCH
// RUN: not weft run %s -e sum --affine-loop-unroll=loop=absent 2>&1 | FileCheck %s --check-prefix=FAILED
// RUN: not weft bench %s -e identity --one-shot-bufferize=bufferize-function-boundaries 2>&1 | FileCheck %s --check-prefix=SIGNATURE
// RUN: weft run %s -e identity 7 -O0 | FileCheck %s --check-prefix=RANK

// CHECK-DAG: remark: affine-loop-unroll:
// CHECK-DAG: {{^}}15{{$}}
// BENCH: speed-up
// FAILED: error: affine-loop-unroll: no loop has
func.func @sum(%a: memref<5xi32>) -> i32 {
  %zero = arith.constant 0 : i32
  %sum = affine.for %i = 0 to 5 iter_args(%partial = %zero) -> i32 {
    %x = affine.load %a[%i] : memref<5xi32>
    %next = arith.addi %partial, %x : i32
    affine.yield %next : i32
  }
  return %sum : i32
}

// The command line passes ranks above WEFT_MAX_RANK.
// SIGNATURE: error: the passes change the parameter types of @identity
// RANK: result 0: 1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x2xi32 [7, 7]
!high_rank = tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x2xi32>
func.func @identity(%t: !high_rank) -> !high_rank {
  return %t : !high_rank
}
