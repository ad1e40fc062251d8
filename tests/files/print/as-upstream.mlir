// REQUIRES: mlir-opt
// RUN: mlir-opt %s --allow-unregistered-dialect -o %t
// RUN: weft opt %s --allow-unregistered-dialect | diff %t -
// RUN: mlir-opt %s --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo -o %t
// RUN: weft opt %s --allow-unregistered-dialect --mlir-print-op-generic --mlir-print-debuginfo | diff %t -
// RUN: mlir-opt %s --allow-unregistered-dialect --mlir-print-local-scope --mlir-print-debuginfo -o %t
// RUN: weft opt %s --allow-unregistered-dialect --mlir-print-local-scope --mlir-print-debuginfo | diff %t -

#m = affine_map<(d0)[s0] -> (d0 + s0)>
#l = loc("a":1:2)
"a.b"() {z = affine_map<(d0) -> (d0 - 1, -d0, d0 * -3 + 2, (d0 + 1) floordiv 2)>, s = affine_set<(d0)[s0] : (d0 >= 0, s0 == 0)>, a = [1, 2.0, 1.0 : f32, 3 : i32, 0.1 : f32, 1.0e10, 123456789.0, 1.23456789e-5, 0.00123456789, 3.14159274 : f32, 1.0e-40 : f32, 0x7FC00000 : f32, 65504.0 : f16, 0.3333 : bf16, 16777216.0: f32, 1234567890123.0, 1.2345678901e30], t = memref<4xf32, #m, 1>, u = loc("x"), v = dense<[[true,false]]> : tensor<1x2xi1>, w = array<i1: true>, x = array<f32: 1.0>, y = dense<> : tensor<0xf32>, "a b" = 255 : ui8, e = array<i32>, ff = "a\n\"" : i32, g = tuple<i32,i32,i32,i32,i32,i32,i32,i32,i32,i32,i32,i32,i32,i32,i32,i32,i32>, h = dense<1> : tensor<0xi32>, r = dense_resource<blob> : tensor<1xi32>, st= strided<[1,?], offset: 0>} : () -> () loc(callsite("f"("b":1:1) at fused<"m">[#l, "c":3:4 to 5:6, "d":3:4 to :9]))
func.func @f(%a: i32 loc("q"), %b: i1) -> i32 {
  %0:2 = "x.y"() ({ ^bb0(%z: i32): %5 = "x.c"() : () -> i32
   cf.br ^bb1
  ^bb1: cf.cond_br %b, ^bb1, ^bb2
  ^bb2: cf.cond_br %b, ^bb3, ^bb3
  ^bb3: "x.t"() : () -> ()
  ^bb4: "x.t"() : () -> () }, {}, {^bb0:}) : () -> (i32, i32)
  %c = arith.constant 1 : i32
  %d = arith.constant 1 : i32
  "x.p"() <{a = 1}> {b = #m}: () -> (() -> ())
  return %0#1 : i32
}
func.func @g(%a : i32) {
  %1 = arith.addi %a, %a : i32
  return
}
{-# dialect_resources: { builtin: { blob: "0x0400000001000000", un: "0x0400000001000000" } } #-}
