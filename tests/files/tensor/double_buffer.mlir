// RUN: weft opt %s --lower-tensors --canonicalize | FileCheck %s
// RUN: for f in update swap padded moving_window; do weft diff %s --lower-tensors -e $f; done
// RUN: for steps in 0 1 4 5; do weft diff %s --lower-tensors -e elementwise 10x10 $steps; done
// RUN: for steps in 0 2 4 9; do weft diff %s --lower-tensors -e wave 8 8 $steps; done

#id = affine_map<(i, j) -> (i, j)>
!grid = tensor<10x10xf64>
!interior = tensor<8x8xf64>
func.func private @step(%a: !grid, %o: !interior) -> !interior {
  %c = tensor.extract_slice %a[1, 1] [8, 8] [1, 1] : !grid to !interior
  %n = tensor.extract_slice %a[0, 1] [8, 8] [1, 1] : !grid to !interior
  %s = tensor.extract_slice %a[2, 1] [8, 8] [1, 1] : !grid to !interior
  %w = tensor.extract_slice %a[1, 0] [8, 8] [1, 1] : !grid to !interior
  %e = tensor.extract_slice %a[1, 2] [8, 8] [1, 1] : !grid to !interior
  %k = arith.constant 0.2 : f64
  %r = linalg.generic {indexing_maps = [#id, #id, #id, #id, #id, #id], iterator_types = ["parallel", "parallel"]} ins(%c, %n, %s, %w, %e : !interior, !interior, !interior, !interior, !interior) outs(%o : !interior) {
  ^bb0(%v: f64, %x: f64, %y: f64, %z: f64, %u: f64, %old: f64):
    %0 = arith.addf %v, %x : f64
    %1 = arith.addf %0, %y : f64
    %2 = arith.addf %1, %z : f64
    %3 = arith.addf %2, %u : f64
    %4 = arith.mulf %3, %k : f64
    linalg.yield %4 : f64
  } -> !interior
  return %r : !interior
}
// CHECK-LABEL: func.func @update
// CHECK: scf.for
// CHECK-NOT: memref.alloc
// CHECK-COUNT-2: affine.store
// CHECK-NOT: affine.store
// CHECK: memref.dealloc
func.func @update(%a0: !grid) -> !grid {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 6 : index
  %r = scf.for %t = %c0 to %n step %c1 iter_args(%a = %a0) -> !grid {
    %o = tensor.empty() : !interior
    %new = func.call @step(%a, %o) : (!grid, !interior) -> !interior
    %b = tensor.insert_slice %new into %a[1, 1] [8, 8] [1, 1] : !interior into !grid
    scf.yield %b : !grid
  }
  return %r : !grid
}
// CHECK-LABEL: func.func @swap
// CHECK: scf.for
// CHECK-NOT: memref.alloc
// CHECK-COUNT-2: affine.store
// CHECK-NOT: affine.store
// CHECK: memref.dealloc
func.func @swap(%a0: !grid, %b0: !grid) -> !grid {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 6 : index
  %r:2 = scf.for %t = %c0 to %n step %c1 iter_args(%a = %a0, %b = %b0) -> (!grid, !grid) {
    %o = tensor.extract_slice %b[1, 1] [8, 8] [1, 1] : !grid to !interior
    %new = func.call @step(%a, %o) : (!grid, !interior) -> !interior
    %c = tensor.insert_slice %new into %b[1, 1] [8, 8] [1, 1] : !interior into !grid
    scf.yield %c, %a : !grid, !grid
  }
  return %r#0 : !grid
}
// CHECK-LABEL: func.func @padded
// CHECK: scf.for
// CHECK-NOT: memref.alloc
// CHECK-COUNT-2: affine.store
// CHECK-NOT: affine.store
// CHECK: memref.dealloc
func.func @padded(%a0: !interior) -> !interior {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 6 : index
  %zero = arith.constant 0.0 : f64
  %r = scf.for %t = %c0 to %n step %c1 iter_args(%a = %a0) -> !interior {
    %p = tensor.pad %a low[1, 1] high[1, 1] {
    ^bb0(%i: index, %j: index):
      tensor.yield %zero : f64
    } : !interior to !grid
    %o = tensor.empty() : !interior
    %new = func.call @step(%p, %o) : (!grid, !interior) -> !interior
    scf.yield %new : !interior
  }
  return %r : !interior
}
// CHECK-LABEL: func.func @elementwise
// CHECK: scf.for
// CHECK-NOT: memref.alloc
// CHECK-COUNT-2: memref.store
// CHECK-NOT: affine.store
// CHECK: scf.for
func.func @elementwise(%a0: !grid, %steps: index) -> !grid {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 9 : index
  %r = scf.for %t = %c0 to %steps step %c1 iter_args(%a = %a0) -> !grid {
    %b = scf.for %i = %c1 to %n step %c1 iter_args(%b1 = %a) -> !grid {
      %b3 = scf.for %j = %c1 to %n step %c1 iter_args(%b2 = %b1) -> !grid {
        %im = arith.subi %i, %c1 : index
        %ip = arith.addi %i, %c1 : index
        %jm = arith.subi %j, %c1 : index
        %jp = arith.addi %j, %c1 : index
        %x = tensor.extract %a[%im, %j] : !grid
        %y = tensor.extract %a[%ip, %j] : !grid
        %z = tensor.extract %a[%i, %jm] : !grid
        %u = tensor.extract %a[%i, %jp] : !grid
        %0 = arith.addf %x, %y : f64
        %1 = arith.addf %0, %z : f64
        %2 = arith.addf %1, %u : f64
        %k = arith.constant 0.25 : f64
        %3 = arith.mulf %2, %k : f64
        %w = tensor.insert %3 into %b2[%i, %j] : !grid
        scf.yield %w : !grid
      }
      scf.yield %b3 : !grid
    }
    scf.yield %b : !grid
  }
  return %r : !grid
}
// Each step writes another row, so a spare tensor would fall behind.
func.func @moving_window(%a0: !grid) -> !grid {
  %r = affine.for %t = 0 to 7 iter_args(%a = %a0) -> !grid {
    %row = tensor.extract_slice %a[%t, 0] [2, 10] [1, 1] : !grid to tensor<2x10xf64>
    %twice = arith.addf %row, %row : tensor<2x10xf64>
    %next = affine.apply affine_map<(t) -> (t + 1)>(%t)
    %b = tensor.insert_slice %twice into %a[%next, 0] [2, 10] [1, 1] : tensor<2x10xf64> into !grid
    affine.yield %b : !grid
  }
  return %r : !grid
}
// Three buffers rotate.
func.func @wave(%p0: tensor<8xf64>, %u0: tensor<8xf64>, %steps: index) -> (tensor<8xf64>, tensor<8xf64>) {
  %c7 = arith.constant 7 : index
  %r:2 = affine.for %t = 1 to %steps iter_args(%p = %p0, %u = %u0) -> (tensor<8xf64>, tensor<8xf64>) {
    %empty = tensor.empty() : tensor<8xf64>
    %new = linalg.map ins(%p : tensor<8xf64>) outs(%empty : tensor<8xf64>) (%x: f64, %old: f64) {
      %i = linalg.index 0 : index
      %j = arith.subi %c7, %i : index
      %y = tensor.extract %u[%j] : tensor<8xf64>
      %z = arith.subf %y, %x : f64
      linalg.yield %z : f64
    }
    affine.yield %u, %new : tensor<8xf64>, tensor<8xf64>
  }
  return %r#0, %r#1 : tensor<8xf64>, tensor<8xf64>
}
