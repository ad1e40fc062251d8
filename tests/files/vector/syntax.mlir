// Each op prints as it is written here, also after a trip through the generic form.
// RUN: weft opt %s --mlir-print-op-generic | weft opt - --mlir-print-local-scope > %t
// RUN: grep -v '^//' %s | diff -B - %t
module {
  func.func @memory(%arg0: memref<?x?xf32>, %arg1: index, %arg2: vector<4xi1>, %arg3: vector<4xi32>, %arg4: memref<2x4xf32>) {
    %0 = vector.load %arg0[%arg1, %arg1] {alignment = 16 : i64} : memref<?x?xf32>, vector<4xf32>
    vector.store %0, %arg0[%arg1, %arg1] {nontemporal = true} : memref<?x?xf32>, vector<4xf32>
    %1 = vector.maskedload %arg0[%arg1, %arg1], %arg2, %0 : memref<?x?xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.compressstore %arg0[%arg1, %arg1], %arg2, %1 : memref<?x?xf32>, vector<4xi1>, vector<4xf32>
    %2 = vector.gather %arg0[%arg1, %arg1] [%arg3], %arg2, %0 : memref<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
    vector.scatter %arg0[%arg1, %arg1] [%arg3], %arg2, %2 : memref<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
    %3 = vector.type_cast %arg4 : memref<2x4xf32> to memref<vector<2x4xf32>>
    return
  }
  func.func @transfers(%arg0: tensor<?x?xf32>, %arg1: index, %arg2: f32, %arg3: vector<3x2xi1>) {
    %0 = vector.transfer_read %arg0[%arg1, %arg1], %arg2, %arg3 {permutation_map = affine_map<(d0, d1) -> (d1, d0)>} : tensor<?x?xf32>, vector<2x3xf32>
    %1 = vector.transfer_write %0, %arg0[%arg1, %arg1] {in_bounds = [true, false]} : vector<2x3xf32>, tensor<?x?xf32>
    %2 = vector.mask %arg3 { vector.transfer_read %arg0[%arg1, %arg1], %arg2 : tensor<?x?xf32>, vector<3x2xf32> } : vector<3x2xi1> -> vector<3x2xf32>
    vector.mask %arg3 { vector.yield } : vector<3x2xi1>
    return
  }
  func.func @lanes(%arg0: vector<2x3xi32>, %arg1: index) {
    %0 = vector.extract %arg0[%arg1] : vector<3xi32> from vector<2x3xi32>
    %1 = vector.insert %0, %arg0 [1] : vector<3xi32> into vector<2x3xi32>
    %2 = vector.shuffle %0, %0 [5, -1] : vector<3xi32>, vector<3xi32>
    %3:2 = vector.to_elements %2 : vector<2xi32>
    %4 = vector.from_elements %3#1, %3#0 : vector<1x2xi32>
    %5 = vector.transpose %4, [1, 0] : vector<1x2xi32> to vector<2x1xi32>
    %6 = vector.broadcast %5 : vector<2x1xi32> to vector<3x2x4xi32>
    %7 = vector.bitcast %2 : vector<2xi32> to vector<8xi8>
    %8 = vector.insert_strided_slice %2, %arg0 {offsets = [1, 1], strides = [1]} : vector<2xi32> into vector<2x3xi32>
    %9 = vector.step : vector<4xindex>
    %10 = vector.constant_mask [1, 2] : vector<2x3xi1>
    vector.print %0 : vector<3xi32> punctuation <comma>
    vector.print str "done\0A"
    return
  }
  func.func @arithmetic(%arg0: vector<4xf32>, %arg1: f32) {
    %0 = vector.outerproduct %arg0, %arg0 : vector<4xf32>, vector<4xf32>
    %1 = vector.outerproduct %arg0, %arg1, %arg0 {kind = #vector.kind<mul>} : vector<4xf32>, f32
    %2 = vector.reduction <add>, %1, %arg1 fastmath<reassoc> : vector<4xf32> into f32
    %3 = vector.multi_reduction <maximumf>, %0, %arg0 [1] : vector<4x4xf32> to vector<4xf32>
    %4 = vector.contract {indexing_maps = [affine_map<(d0) -> (d0)>, affine_map<(d0) -> (d0)>, affine_map<(d0) -> ()>], iterator_types = ["reduction"], kind = #vector.kind<add>} %1, %3, %2 : vector<4xf32>, vector<4xf32> into f32
    return
  }
}
