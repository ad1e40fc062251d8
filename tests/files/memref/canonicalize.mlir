// RUN: weft opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @cast_of_address
// CHECK-NOT: memref.cast
func.func @cast_of_address(%m: memref<4xf32>, %tag: memref<1xi32>, %i: index) {
  %c = memref.cast %m : memref<4xf32> to memref<?xf32>
  %t = memref.cast %tag : memref<1xi32> to memref<?xi32>
  %x = memref.load %c[%i] : memref<?xf32>
  affine.store %x, %c[0] : memref<?xf32>
  affine.dma_start %c[0], %c[2], %t[0], %i : memref<?xf32>, memref<?xf32>, memref<?xi32>
  memref.dma_wait %t[%i], %i : memref<?xi32>
  memref.dealloc %c : memref<?xf32>
  return
}

// CHECK-LABEL: @cast_of_stored_value
// CHECK: %[[CAST:.*]] = memref.cast
// CHECK: memref.store %[[CAST]]
// CHECK: affine.store %[[CAST]]
func.func @cast_of_stored_value(%m: memref<4xi8>, %box: memref<memref<?xi8>>) {
  %c = memref.cast %m : memref<4xi8> to memref<?xi8>
  memref.store %c, %box[] : memref<memref<?xi8>>
  affine.store %c, %box[] : memref<memref<?xi8>>
  return
}

// CHECK-LABEL: @cast_from_unranked
// CHECK: %[[CAST:.*]] = memref.cast
// CHECK: memref.dealloc %[[CAST]]
func.func @cast_from_unranked(%m: memref<*xf32>) {
  %c = memref.cast %m : memref<*xf32> to memref<4xf32>
  memref.dealloc %c : memref<4xf32>
  return
}

// CHECK-LABEL: @constant_sizes
// CHECK: memref.alloc(%arg0) : memref<?x4xf32>
// CHECK: memref.subview %{{.*}}[0, 1] [1, 2] [1, 1] : memref<?x4xf32> to memref<2xf32, strided<[1], offset: 1>>
// CHECK: return %{{.*}}, %arg0
func.func @constant_sizes(%n: index) -> (memref<?xf32, strided<[1], offset: ?>>, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %m = memref.alloc(%n, %c4) : memref<?x?xf32>
  %v = memref.subview %m[0, %c1] [1, %c2] [1, 1] : memref<?x?xf32> to memref<?xf32, strided<[1], offset: ?>>
  %d = memref.dim %m, %c0 : memref<?x?xf32>
  return %v, %d : memref<?xf32, strided<[1], offset: ?>>, index
}

// Two unknown sizes in one group may be split another way.
// CHECK-LABEL: @reshape_round_trip
// CHECK: memref.expand_shape
func.func @reshape_round_trip(%m: memref<?x?xf32>, %a: index, %b: index) -> memref<?x?xf32> {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %back = memref.expand_shape %flat [[0, 1]] output_shape [%a, %b] : memref<?xf32> into memref<?x?xf32>
  return %back : memref<?x?xf32>
}
