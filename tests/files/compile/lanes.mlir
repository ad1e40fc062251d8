// Lanes move rightly between registers of different sizes, with and without vector instructions.
// RUN: weft run %s -O0 1 | FileCheck %s
// RUN: weft run %s -O1 1 | FileCheck %s
// RUN: weft run %s -O1 --target baseline 1 | FileCheck %s
// RUN: weft run %s --interpret 1 | FileCheck %s

func.func @main(%one: i32) {
  %steps = arith.constant dense<[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17]> : vector<18xi32>
  %ones = vector.broadcast %one : i32 to vector<18xi32>
  %long = arith.muli %steps, %ones : vector<18xi32>
  %short = vector.extract_strided_slice %long {offsets = [6], sizes = [3], strides = [1]} : vector<18xi32> to vector<3xi32>
  // CHECK: ( 17, 6, 0, 8, 9, 7, 1, 16, 3 )
  %mixed = vector.shuffle %long, %short [17, 18, 0, 20, 9, 19, 1, 16, 3] : vector<18xi32>, vector<3xi32>
  vector.print %mixed : vector<9xi32>
  // CHECK: ( ( 17, 8, 1 ), ( 6, 7, 8 ), ( 0, 7, 1 ) )
  %grid = vector.shape_cast %mixed : vector<9xi32> to vector<3x3xi32>
  %turned = vector.transpose %grid, [1, 0] : vector<3x3xi32> to vector<3x3xi32>
  %marked = vector.insert %one, %turned[2, 2] : i32 into vector<3x3xi32>
  %real = arith.sitofp %one : i32 to f32
  %row = arith.fptosi %real : f32 to i32
  %at = arith.index_cast %row : i32 to index
  %filled = vector.insert %short, %marked[%at] : vector<3xi32> into vector<3x3xi32>
  vector.print %filled : vector<3x3xi32>
  // CHECK: ( 6, 0, 7, 0, 8, 0 )
  %halves = vector.bitcast %short : vector<3xi32> to vector<6xi16>
  vector.print %halves : vector<6xi16>
  // CHECK: ( 6, 0, 8 )
  %wide = arith.sitofp %short : vector<3xi32> to vector<3xf64>
  %seven = arith.constant dense<7.0> : vector<3xf64>
  %differs = arith.cmpf one, %wide, %seven : vector<3xf64>
  %narrow = arith.trunci %short : vector<3xi32> to vector<3xi8>
  %zeros = arith.constant dense<0> : vector<3xi8>
  %chosen = arith.select %differs, %narrow, %zeros : vector<3xi1>, vector<3xi8>
  vector.print %chosen : vector<3xi8>
  // CHECK: ( 5 )
  %bits = vector.bitcast %differs : vector<3xi1> to vector<1xi3>
  %number = arith.extui %bits : vector<1xi3> to vector<1xi8>
  vector.print %number : vector<1xi8>
  return
}
