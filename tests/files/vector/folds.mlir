// RUN: weft opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @constants
// CHECK-NEXT: arith.constant dense<[5, 1]> : vector<2xi32>
// CHECK-NEXT: return
func.func @constants() -> vector<2xi32> {
  %c = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi32>
  %t = vector.transpose %c, [1, 0] : vector<2x3xi32> to vector<3x2xi32>
  %f = vector.shape_cast %t : vector<3x2xi32> to vector<6xi32>
  %s = vector.shuffle %f, %f [3, 6] : vector<6xi32>, vector<6xi32>
  return %s : vector<2xi32>
}

// An insert at an unknown position hides what was inserted before it.
// CHECK-LABEL: @inserted
// CHECK: %[[HIDDEN:.*]] = vector.extract %{{.*}}[0]
// CHECK: return %arg1, %[[HIDDEN]]
func.func @inserted(%v: vector<4xf32>, %a: f32, %b: f32, %i: index) -> (f32, f32) {
  %0 = vector.insert %a, %v [0] : f32 into vector<4xf32>
  %1 = vector.insert %b, %0 [1] : f32 into vector<4xf32>
  %2 = vector.insert %b, %1 [%i] : f32 into vector<4xf32>
  %x = vector.extract %1[0] : f32 from vector<4xf32>
  %y = vector.extract %2[0] : f32 from vector<4xf32>
  return %x, %y : f32, f32
}

// CHECK-LABEL: @transposes
// CHECK-NEXT: vector.transpose %arg0, [2, 1, 0]
// CHECK-NEXT: return
func.func @transposes(%v: vector<2x3x4xf32>) -> vector<4x3x2xf32> {
  %0 = vector.transpose %v, [1, 2, 0] : vector<2x3x4xf32> to vector<3x4x2xf32>
  %1 = vector.transpose %0, [1, 0, 2] : vector<3x4x2xf32> to vector<4x3x2xf32>
  return %1 : vector<4x3x2xf32>
}

// CHECK-LABEL: @bounds
// CHECK: vector.constant_mask [0, 0]
// CHECK: vector.transfer_read {{.*}} {in_bounds = [true, false]}
func.func @bounds(%m: memref<4x4xf32>, %p: f32) -> (vector<2x2xi1>, vector<2x2xf32>) {
  %two = arith.constant 2 : index
  %before = arith.constant -1 : index
  %mask = vector.create_mask %two, %before : vector<2x2xi1>
  %v = vector.transfer_read %m[%two, %before], %p : memref<4x4xf32>, vector<2x2xf32>
  return %mask, %v : vector<2x2xi1>, vector<2x2xf32>
}
