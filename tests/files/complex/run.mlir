// RUN: weft run %s --interpret | FileCheck %s
// RUN: weft run %s -O0 | FileCheck %s
// RUN: weft run %s | FileCheck %s
// RUN: weft diff %s -O3
// RUN: weft build %s -o %t.o --header %t.h
// RUN: /usr/bin/python3 -c "import numpy; numpy.save('%t.npy', numpy.array([[1 + 2j, 3j], [4, 5]], '>c16', order='F'))"
// RUN: weft run %s -e rotate %t.npy | FileCheck %s --check-prefix=NPY

!z = complex<f32>
memref.global "private" @table : memref<2x!z> = dense<[(1.0, 2.0), (3.0, -4.0)]>
memref.global "private" constant @splat : memref<3x!z> = dense<(0.5, 0.25)>

func.func private @print(%z: !z) {
  %re = complex.re %z : !z
  %im = complex.im %z : !z
  %pair = vector.from_elements %re, %im : vector<2xf32>
  vector.print %pair : vector<2xf32>
  return
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %table = memref.get_global @table : memref<2x!z>
  %splat = memref.get_global @splat : memref<3x!z>
  %x = memref.load %table[%c1] : memref<2x!z>
  %y = memref.load %splat[%c1] : memref<3x!z>
  %sum = complex.add %x, %y : !z
  // CHECK: ( 3.5, -3.75 )
  func.call @print(%sum) : (!z) -> ()

  %list = arith.constant dense<[(1.0, 1.0), (0.0, 2.0)]> : tensor<2x!z>
  %same = arith.constant dense<(2.0, 1.0)> : tensor<2x!z>
  %products = linalg.mul ins(%list, %same : tensor<2x!z>, tensor<2x!z>) outs(%list : tensor<2x!z>) -> tensor<2x!z>
  %product = tensor.extract %products[%c1] : tensor<2x!z>
  // CHECK: ( -2, 4 )
  func.call @print(%product) : (!z) -> ()

  %limit = arith.constant 100.0 : f32
  %escaped = scf.while (%z = %x) : (!z) -> !z {
    %size = complex.abs %z : !z
    %is_inside = arith.cmpf olt, %size, %limit : f32
    scf.condition(%is_inside) %z : !z
  } do {
  ^body(%z: !z):
    %square = complex.mul %z, %z : !z
    scf.yield %square : !z
  }
  // CHECK: ( -527, 336 )
  func.call @print(%escaped) : (!z) -> ()
  return
}

// NPY: [-2, 1, -3, 0, 0, 4, 0, 5]
func.func @rotate(%m: memref<?x?xcomplex<f64>>) {
  %i = complex.constant [0.0, 1.0] : complex<f64>
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%m : memref<?x?xcomplex<f64>>) {
  ^body(%z: complex<f64>):
    %rotated = complex.mul %z, %i : complex<f64>
    linalg.yield %rotated : complex<f64>
  }
  return
}
