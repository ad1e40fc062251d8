// RUN: weft opt %s -O3 --remarks -o /dev/null 2>&1 | FileCheck %s --implicit-check-not='source order'
// RUN: weft diff %s -O3 --jit -e dynamic_strides --size 40
// RUN: weft diff %s -O3 --jit -e column_major --size 40

!view = memref<?x?xf32, strided<[?, ?], offset: ?>>
!columns = memref<?x?xf32, strided<[1, ?]>>

// CHECK: :[[@LINE+1]]:{{.*}} versioned: @dynamic_strides_optimistic
func.func @dynamic_strides(%c: !view, %a: !view, %b: !view) {
  // CHECK: :[[@LINE+1]]:{{.*}} contraction
  linalg.matmul ins(%a, %b : !view, !view) outs(%c : !view)
  return
}

func.func @column_major(%c: !columns, %a: !columns, %b: !columns) {
  // CHECK: :[[@LINE+1]]:{{.*}} contraction
  linalg.matmul ins(%a, %b : !columns, !columns) outs(%c : !columns)
  return
}
