// RUN: weft run %s --interpret | FileCheck %s
// RUN: weft run %s -O0 | FileCheck %s
// RUN: weft opt %s --convert-vector-to-scf | weft run - --interpret | FileCheck %s
// RUN: weft opt %s --materialize-vectors=vector-bytes=8 | weft run - --interpret | FileCheck %s
// RUN: weft opt %s --lower-vector-ops > %t
// RUN: weft run %t --interpret | FileCheck %s
// RUN: not grep -E 'vector\.(transfer|mask|gather|contract|.*reduction|.*_mask|compress)' %t

memref.global "private" @numbers : memref<3x4xi32> = dense<[[1, 2, 3, 4], [5, 6, 7, 8], [9, 10, 11, 12]]>

func.func @main() {
  %m = memref.get_global @numbers : memref<3x4xi32>
  %before = arith.constant -1 : index
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %pad = arith.constant -7 : i32

  // Transposed, from before the first row and past the last column.
  // CHECK: ( ( -7, 3 ), ( -7, 4 ), ( -7, -7 ) )
  %edge = vector.transfer_read %m[%before, %c2], %pad {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<3x4xi32>, vector<3x2xi32>
  vector.print %edge : vector<3x2xi32>

  // The mask has no dimension for the broadcast.
  // CHECK-NEXT: ( ( 2, 2 ), ( 6, 6 ), ( -7, -7 ) )
  %two = vector.create_mask %c2 : vector<3xi1>
  %column = vector.transfer_read %m[%c0, %c1], %pad, %two {permutation_map = affine_map<(i, j) -> (i, 0)>} : memref<3x4xi32>, vector<3x2xi32>
  vector.print %column : vector<3x2xi32>

  // CHECK-NEXT: ( 8, 5, 0 )
  %zeros = arith.constant dense<0> : vector<3xi32>
  %offsets = arith.constant dense<[3, 0, 1000]> : vector<3xi16>
  %gathered = vector.gather %m[%c1, %c0] [%offsets], %two, %zeros : memref<3x4xi32>, vector<3xi16>, vector<3xi1>, vector<3xi32> into vector<3xi32>
  vector.print %gathered : vector<3xi32>

  // CHECK-NEXT: ( ( 5, 0, 3, 4 ), ( 5, 6, 7, 8 ) )
  %last = arith.constant dense<[false, true, true]> : vector<3xi1>
  vector.compressstore %m[%c0, %c0], %last, %gathered : memref<3x4xi32>, vector<3xi1>, vector<3xi32>
  %block = vector.load %m[%c0, %c0] : memref<3x4xi32>, vector<2x4xi32>
  vector.print %block : vector<2x4xi32>

  // CHECK-NEXT: ( 5, 5 )
  %first = vector.constant_mask [2, 1] : vector<2x4xi1>
  %low = arith.constant dense<-9> : vector<2xi32>
  %most = vector.mask %first { vector.multi_reduction <maxsi>, %block, %low [1] : vector<2x4xi32> to vector<2xi32> } : vector<2x4xi1> -> vector<2xi32>
  vector.print %most : vector<2xi32>

  // Elements that are vectors themselves.
  // CHECK-NEXT: ( ( 5, 5 ), ( -9, -9 ) )
  %rows = memref.alloca() : memref<2xvector<2xi32>>
  vector.store %most, %rows[%c1] : memref<2xvector<2xi32>>, vector<2xi32>
  %pair = vector.transfer_read %rows[%c1], %low : memref<2xvector<2xi32>>, vector<2x2xi32>
  vector.print %pair : vector<2x2xi32>

  // Floats add up in order: in any other, the 1.0 would survive.
  // CHECK-NEXT: {{^}}0
  // CHECK-NEXT: {{^}}0
  %terms = arith.constant dense<[1.0e10, 1.0, -1.0e10, 0.0]> : vector<4xf32>
  %ones = arith.constant dense<1.0> : vector<4xf32>
  %sum = vector.reduction <add>, %terms : vector<4xf32> into f32
  %dot = vector.contract {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["reduction"]} %terms, %ones, %sum : vector<4xf32>, vector<4xf32> into f32
  vector.print %sum : f32
  vector.print %dot : f32

  // So many terms get a loop.
  // CHECK-NEXT: ( 300, 900 )
  %pairs = arith.constant dense<[1, 3]> : vector<2xi32>
  %many = vector.broadcast %pairs : vector<2xi32> to vector<300x2xi32>
  %none = arith.constant dense<0> : vector<2xi32>
  %totals = vector.multi_reduction <add>, %many, %none [0] : vector<300x2xi32> to vector<2xi32>
  vector.print %totals : vector<2xi32>
  return
}
