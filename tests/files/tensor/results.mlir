// RUN: weft run %s --interpret | FileCheck %s
// RUN: weft run %s -O0 | FileCheck %s
// RUN: weft run %s -O3 | FileCheck %s
// RUN: weft opt %s --linalg-fuse-elementwise-ops | weft run - --interpret | FileCheck %s
// RUN: weft opt %s --one-shot-bufferize=bufferize-function-boundaries --convert-linalg-to-loops --buffer-deallocation-pipeline | weft run - --interpret | FileCheck %s

func.func private @show(%t: tensor<2x3xf32>) {
  %zero = arith.constant 0 : index
  %pad = arith.constant 0.0 : f32
  %v = vector.transfer_read %t[%zero, %zero], %pad : tensor<2x3xf32>, vector<2x3xf32>
  vector.print %v : vector<2x3xf32>
  return
}

func.func private @count_down(%t: tensor<2x3xf32>, %n: index) -> tensor<2x3xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %is_done = arith.cmpi eq, %n, %zero : index
  %r = scf.if %is_done -> tensor<2x3xf32> {
    scf.yield %t : tensor<2x3xf32>
  } else {
    %less = arith.subi %n, %one : index
    %inner = func.call @count_down(%t, %less) : (tensor<2x3xf32>, index) -> tensor<2x3xf32>
    %sum = linalg.add ins(%inner, %t : tensor<2x3xf32>, tensor<2x3xf32>) outs(%inner : tensor<2x3xf32>) -> tensor<2x3xf32>
    scf.yield %sum : tensor<2x3xf32>
  }
  return %r : tensor<2x3xf32>
}

func.func @main() {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %nine = arith.constant 9.0 : f32
  %e = tensor.empty() : tensor<2x3xf32>
  %columns = tensor.generate {
  ^bb0(%i: index, %j: index):
    %three = arith.constant 3 : index
    %row = arith.muli %j, %three : index
    %place = arith.addi %row, %i : index
    %integer = arith.index_cast %place : index to i32
    %x = arith.sitofp %integer : i32 to f32
    tensor.yield %x : f32
  } : tensor<3x2xf32>
  %t = linalg.transpose ins(%columns : tensor<3x2xf32>) outs(%e : tensor<2x3xf32>) permutation = [1, 0]
  // CHECK: ( ( 0, 1, 2 ), ( 3, 4, 5 ) )
  call @show(%t) : (tensor<2x3xf32>) -> ()

  %corner = tensor.extract_slice %t[1, 1] [1, 2] [1, 1] : tensor<2x3xf32> to tensor<1x2xf32>
  %padded = tensor.pad %corner low[0, 1] high[1, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %nine : f32
  } : tensor<1x2xf32> to tensor<2x3xf32>
  // CHECK: ( ( 9, 4, 5 ), ( 9, 9, 9 ) )
  call @show(%padded) : (tensor<2x3xf32>) -> ()

  %soft = linalg.softmax dimension(0) ins(%t : tensor<2x3xf32>) outs(%e : tensor<2x3xf32>) -> tensor<2x3xf32>
  // CHECK: ( ( 0.0474259, 0.0474259, 0.0474259 ), ( 0.952574, 0.952574, 0.952574 ) )
  call @show(%soft) : (tensor<2x3xf32>) -> ()

  %indirect = func.constant @count_down : (tensor<2x3xf32>, index) -> tensor<2x3xf32>
  %tripled = func.call_indirect %indirect(%t, %two) : (tensor<2x3xf32>, index) -> tensor<2x3xf32>
  // CHECK: ( ( 0, 3, 6 ), ( 9, 12, 15 ) )
  call @show(%tripled) : (tensor<2x3xf32>) -> ()

  %nines = arith.constant dense<9.0> : vector<3xf32>
  %mask = vector.create_mask %two : vector<3xi1>
  %masked = vector.mask %mask {
    vector.transfer_write %nines, %t[%zero, %zero] : vector<3xf32>, tensor<2x3xf32>
  } : vector<3xi1> -> tensor<2x3xf32>
  // CHECK: ( ( 9, 9, 2 ), ( 3, 4, 5 ) )
  call @show(%masked) : (tensor<2x3xf32>) -> ()

  %buffer = bufferization.to_buffer %t : tensor<2x3xf32> to memref<2x3xf32>
  %before = bufferization.to_tensor %buffer : memref<2x3xf32> to tensor<2x3xf32>
  memref.store %nine, %buffer[%zero, %zero] : memref<2x3xf32>
  // CHECK-COUNT-2: ( ( 0, 1, 2 ), ( 3, 4, 5 ) )
  call @show(%before) : (tensor<2x3xf32>) -> ()
  call @show(%t) : (tensor<2x3xf32>) -> ()
  return
}
