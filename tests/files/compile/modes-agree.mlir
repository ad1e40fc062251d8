// Results that are easy for a mode to compute in its own way.
// RUN: weft run %s --interpret | FileCheck %s
// RUN: weft run %s -O0 | FileCheck %s
// RUN: weft run %s -O3 | FileCheck %s

// Through f32 or f64, each would round to the tie, and then down to even.
// CHECK: ( 19329, 23937, -8831 )
// CHECK: 24321
func.func private @round_once(%signed: vector<3xi64>, %unsigned: i64) attributes {no_inline} {
  %a = arith.sitofp %signed : vector<3xi64> to vector<3xbf16>
  %a_bits = arith.bitcast %a : vector<3xbf16> to vector<3xi16>
  vector.print %a_bits : vector<3xi16>
  %b = arith.uitofp %unsigned : i64 to bf16
  %b_bits = arith.bitcast %b : bf16 to i16
  vector.print %b_bits : i16
  return
}

// CHECK: ( 0, 1, 0, 3, 2, 5, 4, 7 )
func.func private @copy_overlapping() {
  %c0 = arith.constant 0 : index
  %values = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7]> : vector<8xi32>
  %m = memref.alloca() : memref<8xi32>
  vector.store %values, %m[%c0] : memref<8xi32>, vector<8xi32>
  %from = memref.subview %m[0] [3] [2] : memref<8xi32> to memref<3xi32, strided<[2]>>
  %to = memref.subview %m[2] [3] [2] : memref<8xi32> to memref<3xi32, strided<[2], offset: 2>>
  memref.copy %from, %to : memref<3xi32, strided<[2]>> to memref<3xi32, strided<[2], offset: 2>>
  %result = vector.load %m[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %result : vector<8xi32>
  return
}

// Offsets count in the slice, not in its source.
// CHECK: ( 6, 3 )
func.func private @gather_from_slice() {
  %c0 = arith.constant 0 : index
  %table = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %slice = tensor.extract_slice %table[0, 1] [2, 2] [1, 1] : tensor<2x3xi32> to tensor<2x2xi32>
  %offsets = arith.constant dense<[3, 1]> : vector<2xindex>
  %mask = arith.constant dense<true> : vector<2xi1>
  %zeros = arith.constant dense<0> : vector<2xi32>
  %lanes = vector.gather %slice[%c0, %c0] [%offsets], %mask, %zeros : tensor<2x2xi32>, vector<2xindex>, vector<2xi1>, vector<2xi32> into vector<2xi32>
  vector.print %lanes : vector<2xi32>
  return
}

// CHECK: {{^}}0{{$}}
func.func private @align_scalar() {
  %mask = arith.constant 4095 : index
  %m = memref.alloca() {alignment = 4096} : memref<f32>
  %address = memref.extract_aligned_pointer_as_index %m : memref<f32> -> index
  %excess = arith.andi %address, %mask : index
  vector.print %excess : index
  return
}

// The counter would wrap after the only iteration.
// CHECK: {{^}}1{{$}}
func.func private @take_huge_step(%step: index) attributes {no_inline} {
  %c1 = arith.constant 1 : index
  %c10 = arith.constant 10 : index
  scf.for %i = %c1 to %c10 step %step {
    vector.print %i : index
  }
  return
}

// In exact arithmetic, the first loop would run once and the second not at all.
// CHECK-NEXT: {{^}}2{{$}}
// CHECK-NOT: {{.}}
func.func private @wrap_bounds(%max: index) attributes {no_inline} {
  %two = arith.constant 2 : i32
  affine.for %i = %max to affine_map<()[n] -> (n + 1)>()[%max] {
    vector.print %i : index
  }
  affine.for %i = affine_map<()[n] -> (n + 1)>()[%max] to affine_map<()[n] -> (n - 9223372036854775807)>()[%max] step 9223372036854775807 {
    affine.if affine_set<(i) : (i + 2 >= 0)>(%i) {
      vector.print %two : i32
    }
  }
  return
}

func.func @main() {
  %signed = arith.constant dense<[0x1010001, 0x1010000000000001, -0x1010000000000001]> : vector<3xi64>
  %unsigned = arith.constant 0x8080000000000001 : i64
  %step = arith.constant 0x7FFFFFFFFFFFFFFF : index
  call @round_once(%signed, %unsigned) : (vector<3xi64>, i64) -> ()
  call @copy_overlapping() : () -> ()
  call @gather_from_slice() : () -> ()
  call @align_scalar() : () -> ()
  call @take_huge_step(%step) : (index) -> ()
  call @wrap_bounds(%step) : (index) -> ()
  return
}
