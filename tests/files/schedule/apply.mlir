// A hand-written schedule, with what it leaves open decided automatically.
// RUN: printf 'schedule.version 1\nschedule.nest {\n schedule.tile "k" by 8\n schedule.vectorize "j" lanes 4\n}\n' > %t
// RUN: weft opt %s --schedule=%t --print-schedule | FileCheck %s
// RUN: weft diff %s --schedule=%t
// RUN: weft run %s --schedule=%t > %t.given && weft run %s -O0 | diff - %t.given

// The schedule is part of the cache key.
// RUN: weft build %s --emit-asm > %t.s && weft build %s --emit-asm --schedule=%t > %t.given.s && not cmp -s %t.given.s %t.s

// The same schedule as an editor on Windows saves it.
// RUN: (printf '\xef\xbb\xbf'; sed 's/$/\r/' %t) > %t.crlf && weft opt %s --schedule=%t.crlf --print-schedule | FileCheck %s

// RUN: weft diff examples/matmul.mlir --schedule=examples/matmul.schedule --inputs=1 --no-overlap

// CHECK:      schedule.version 1
// CHECK-NEXT: schedule.nest @scaled_product {
// CHECK-NEXT:   schedule.statement "S0" = "a0[d0, d1] = f32(a0[d0, d1]) over 20 x 30"
// CHECK-NEXT:   schedule.statement "S1" = "a0[d0, d2] = f32(a0[d0, d2], a1[d0, d1], a2[d1, d2]) over 20 x 25 x 30"
// CHECK-NEXT:   schedule.distribute ["S0"] {
// CHECK:        }
// CHECK-NEXT:   schedule.tile "k" by 8
// CHECK-NEXT:   schedule.vectorize "j" lanes 4
// CHECK-NEXT:   schedule.loop "i"
// CHECK-NEXT:   schedule.promote
// CHECK-NEXT:   schedule.loop "k"
// CHECK-NEXT: }
func.func @scaled_product(%C: memref<20x30xf32>, %A: memref<20x25xf32>, %B: memref<25x30xf32>) {
  affine.for %i = 0 to 20 {
    affine.for %j = 0 to 30 {
      %c = affine.load %C[%i, %j] : memref<20x30xf32>
      %twice = arith.addf %c, %c : f32
      affine.store %twice, %C[%i, %j] : memref<20x30xf32>
    }
    affine.for %k = 0 to 25 {
      affine.for %j = 0 to 30 {
        %a = affine.load %A[%i, %k] : memref<20x25xf32>
        %b = affine.load %B[%k, %j] : memref<25x30xf32>
        %c = affine.load %C[%i, %j] : memref<20x30xf32>
        %product = arith.mulf %a, %b : f32
        %sum = arith.addf %c, %product : f32
        affine.store %sum, %C[%i, %j] : memref<20x30xf32>
      } {weft.label = "j"}
    } {weft.label = "k"}
  } {weft.label = "i"}
  return
}
