// RUN: weft opt --weft-optimize="cores=2" %s | FileCheck %s

// Only the loop's kind says that the scattered elements differ.
// CHECK-LABEL: @scatter
// CHECK: scf.parallel
func.func @scatter(%position: memref<?xindex>, %x: memref<?xf64>, %y: memref<?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c0 : memref<?xf64>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    %target = memref.load %position[%i] : memref<?xindex>
    %value = memref.load %x[%i] : memref<?xf64>
    memref.store %value, %y[%target] : memref<?xf64>
  }
  return
}

// CHECK-LABEL: @transfers
// CHECK: scf.parallel
func.func @transfers(%x: memref<4096x512xf32>) {
  %padding = arith.constant 0.0 : f32
  affine.parallel (%i) = (0) to (4096) {
    affine.for %j = 0 to 512 step 8 {
      %value = vector.transfer_read %x[%i, %j], %padding : memref<4096x512xf32>, vector<8xf32>
      %square = arith.mulf %value, %value : vector<8xf32>
      vector.transfer_write %square, %x[%i, %j] : vector<8xf32>, memref<4096x512xf32>
    }
  }
  return
}
