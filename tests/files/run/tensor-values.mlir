// The interpreter changes a tensor in place only if nothing else can see it.
// RUN: weft run %s --interpret -e insert '[1, 2, 3]' | FileCheck %s --check-prefix=INSERT
// RUN: weft run %s --interpret -e outer_use | FileCheck %s --check-prefix=OUTER
// RUN: weft run %s --interpret -e snapshot '[1, 2]' | FileCheck %s --check-prefix=SNAPSHOT
// RUN: weft run %s --shuffle=3 -e reverse '[1, 2, 3, 4]' | FileCheck %s --check-prefix=REVERSE
// RUN: weft run %s --interpret -e exchange '[1, 2]' '[3, 4]' | FileCheck %s --check-prefix=EXCHANGE

// INSERT: result 0: 2xi32 [2, 4]
// INSERT: result 1: 3xi32 [2, 9, 6]
func.func @insert(%t: tensor<3xi32>) -> (tensor<2xi32>, tensor<3xi32>) {
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %twice = arith.addi %t, %t : tensor<3xi32>
  %slice = tensor.extract_slice %twice[0] [2] [1] : tensor<3xi32> to tensor<2xi32>
  %changed = tensor.insert %nine into %twice[%c1] : tensor<3xi32>
  return %slice, %changed : tensor<2xi32>, tensor<3xi32>
}

// OUTER: ( 1, 0 )
// OUTER-NEXT: ( 0, 1 )
func.func @outer_use() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zeros = vector.broadcast %zero : i32 to vector<2xi32>
  affine.for %i = 0 to 2 {
    %unit = vector.insert %one, %zeros[%i] : i32 into vector<2xi32>
    vector.print %unit : vector<2xi32>
  }
  return
}

// SNAPSHOT: result 0: 2xi32 [1, 2]
// SNAPSHOT: argument 0 (%m): 2xi32 [0, 2]
func.func @snapshot(%m: memref<2xi32>) -> tensor<2xi32> {
  %zero = arith.constant 0 : i32
  %t = bufferization.to_tensor %m : memref<2xi32> to tensor<2xi32>
  affine.store %zero, %m[0] : memref<2xi32>
  return %t : tensor<2xi32>
}

// REVERSE: result 0: 4xi32 [4, 3, 2, 1]
func.func @reverse(%t: tensor<4xi32>) -> tensor<4xi32> {
  %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> tensor<4xi32> {
    %j = affine.apply affine_map<(i) -> (3 - i)>(%i)
    %one = tensor.extract_slice %t[%j] [1] [1] : tensor<4xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xi32> into tensor<4xi32>
    }
  }
  return %r : tensor<4xi32>
}

// EXCHANGE: result 0: 2xi32 [3, 4]
// EXCHANGE: result 1: 2xi32 [1, 2]
func.func @exchange(%a: tensor<2xi32>, %b: tensor<2xi32>) -> (tensor<2xi32>, tensor<2xi32>) {
  %r:2 = scf.forall (%i) in (2) shared_outs(%x = %a, %y = %b) -> (tensor<2xi32>, tensor<2xi32>) {
    %of_x = tensor.extract_slice %x[%i] [1] [1] : tensor<2xi32> to tensor<1xi32>
    %of_y = tensor.extract_slice %y[%i] [1] [1] : tensor<2xi32> to tensor<1xi32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %of_y into %x[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
      tensor.parallel_insert_slice %of_x into %y[%i] [1] [1] : tensor<1xi32> into tensor<2xi32>
    }
  }
  return %r#0, %r#1 : tensor<2xi32>, tensor<2xi32>
}
