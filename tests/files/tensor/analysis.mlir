// RUN: weft opt %s --one-shot-bufferize="bufferize-function-boundaries test-analysis-only print-conflicts" | FileCheck %s
// RUN: weft opt %s --one-shot-bufferize=bufferize-function-boundaries --remarks 2>&1 | FileCheck %s --check-prefix=WHY

// CHECK-LABEL: @read_after_write
// CHECK-SAME: "C_0[DEF: bbArg 0]"
// CHECK: tensor.insert {{.*}}"C_0[CONFL-WRITE: 1]", __inplace_operands_attr__ = ["none", "false", "none"]
// CHECK: tensor.extract {{.*}}"C_0[READ: 0]"
// WHY: :[[@LINE+2]]:{{.*}} operand #1 is bufferized out of place: 'tensor.insert' at line [[@LINE+2]] would overwrite what 'tensor.extract' at line [[@LINE+3]] still needs
func.func @read_after_write(%t: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, f32) {
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  %old = tensor.extract %t[%i] : tensor<4xf32>
  return %u, %old : tensor<4xf32>, f32
}

// CHECK-LABEL: @definition_behind_slice
// CHECK: tensor.splat {{.*}}"C_1[DEF: result 0]"
// CHECK: tensor.extract_slice {{.*}}__inplace_operands_attr__ = ["false"]
func.func @definition_behind_slice(%x: f32, %i: index) -> (tensor<4xf32>, f32) {
  %t = tensor.splat %x : tensor<4xf32>
  %s = tensor.extract_slice %t[0] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  %old = tensor.extract %s[%i] : tensor<2xf32>
  return %u, %old : tensor<4xf32>, f32
}

// CHECK-LABEL: @excluded_branch
// CHECK-NOT: "false"
// CHECK: return {__equivalent_func_args__ = [0]
func.func @excluded_branch(%t: tensor<4xf32>, %c: i1, %x: f32, %i: index) -> tensor<4xf32> {
  %r = scf.if %c -> tensor<4xf32> {
    %u = tensor.insert %x into %t[%i] : tensor<4xf32>
    scf.yield %u : tensor<4xf32>
  } else {
    scf.yield %t : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @next_iteration
// CHECK: linalg.fill {{.*}}["none", "false"]
func.func @next_iteration(%t: tensor<4xf32>, %i: index) {
  affine.for %n = 0 to 2 {
    %old = tensor.extract %t[%i] : tensor<4xf32>
    vector.print %old : f32
    %u = linalg.fill ins(%old : f32) outs(%t : tensor<4xf32>) -> tensor<4xf32>
  }
  return
}

// CHECK-LABEL: @read_only
// CHECK-SAME: [NOT-WRITABLE: bbArg 0]
// WHY: would overwrite a read-only argument
func.func @read_only(%t: tensor<4xf32> {bufferization.writable = false}, %x: f32, %i: index) -> tensor<4xf32> {
  %u = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %u : tensor<4xf32>
}

// CHECK-LABEL: @tile_in_place
// CHECK-NOT: "false"
func.func @tile_in_place(%t: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
  %r = scf.forall (%i) in (2) shared_outs(%out = %t) -> tensor<8xf32> {
    %s = tensor.extract_slice %out[%i] [4] [2] : tensor<8xf32> to tensor<4xf32>
    %e = linalg.exp ins(%s : tensor<4xf32>) outs(%s : tensor<4xf32>) -> tensor<4xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %e into %out[%i] [4] [2] : tensor<4xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}
