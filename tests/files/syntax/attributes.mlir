// RUN: weft opt %s --allow-unregistered-dialect --mlir-print-local-scope > %t
// RUN: FileCheck %s < %t
// RUN: weft opt %t --allow-unregistered-dialect --mlir-print-local-scope | diff - %t

!row = memref<4xf32, strided<[?], offset: -1>, 2>
#shift = affine_map<(i)[n] -> (i -1, -(i floordiv 2) + n * 3)>

// CHECK: a = -1 : i8, b = 255 : ui8, c = true, d = 16 : i64, e = -9223372036854775808 : i64
"t.integers"() {a = 255 : i8, b = 255 : ui8, c = 1 : i1, d = 0x10, e = -9223372036854775808} : () -> ()
// CHECK: a = 0x7FC00001 : f32, b = -0.000000e+00 : f64, c = 1.500000e+00 : bf16
"t.floats"() {a = 0x7FC00001 : f32, b = -0.0, c = 15.e-1 : bf16} : () -> ()
// CHECK: a = "\0A\22\00z", b = @"x y"::@z, c = "s" : i32, dense, "no name"
"t.words"() {a = "\n\"\00z", b = @"x y"::@z, c = "s" : i32, dense, "no name" = unit} : () -> ()
// CHECK: a = dense<{{\[\[}}1, -2], [3, 4]]> : tensor<2x2xi8>, b = dense<-1> : vector<2xi3>
// CHECK-SAME: c = dense<> : tensor<0x3xf32>
"t.dense"() {a = dense<[[1, -2], // 2 > 1
                        [3, 4]]> : tensor<2x2xi8>,
             b = dense<[7, 7]> : vector<2xi3>, c = dense<> : tensor<0x3xf32>} : () -> ()
// CHECK: a = dense<[true, false, true]> : tensor<3xi1>, b = dense<[197121, -1]> : tensor<2xi24>
// CHECK-SAME: c = dense<1.000000e+00> : tensor<9xf32>
"t.hex"() {a = dense<"0x05"> : tensor<3xi1>, b = dense<"0x010203FFFFFF"> : tensor<2xi24>,
           c = dense<"0x0000803F"> : tensor<9xf32>} : () -> ()
// CHECK: a = array<i1: true, false>, b = array<i64>, c = array<f32: -1.500000e+00>
"t.arrays"() {a = array<i1: true, false>, b = array<i64>, c = array<f32: -1.5>} : () -> ()
// CHECK: a = affine_map<(d0)[s0] -> (d0 - 1, -(d0 floordiv 2) + s0 * 3)>
// CHECK-SAME: b = affine_set<(d0) : (-d0 + 3 >= 0, d0 - 2 == 0)>
"t.affine"() {a = #shift, b = affine_set<(i) : (i <= 3, i == 2)>} : () -> ()
// CHECK: a = memref<?xmemref<4xf32, strided<[?], offset: -1>, 2>>, b = tensor<*xsi7>
// CHECK-SAME: c = tuple<none, () -> (() -> i1)>
"t.types"() {a = memref<? x !row>, b = tensor<*xsi7>, c = tuple<none, () -> (() -> i1)>} : () -> ()
// CHECK: a = #foo.bar<(x) -> [4 x "a>"]>, b = #arith.fastmath<nnan,ninf>, c = !llvm.ptr
"t.dialects"() {a = #foo.bar<(x) -> [4 x "a>"]>, b = #arith<fastmath<ninf, nnan>>, c = !llvm.ptr} : () -> ()
// CHECK: a = loc(fused["x", "f":1:2 to :5]), b = loc(callsite("g" at "late":3:4))
"t.locations"() {a = loc(fused["x", unknown, fused["x", "f":1:2 to :5]]),
                 b = loc(callsite("g"(unknown) at #late))} : () -> ()
#late = loc("late":3:4)
// CHECK: a = !foo.bar<1>, b = #foo.bar, c = #foo<bar<1> x>, d = #foo.a<http://x>
"t.long_forms"() {a = !foo<bar<1>>, b = #foo<bar>, c = #foo<bar<1> x>, d = #foo.a<http://x>} : () -> ()
// CHECK: memref.alloc() : memref<f32>
"memref.alloc"() {operand_segment_sizes = array<i32: 0, 0>} : () -> memref<f32>
