// Vectors are printed in loops, from a copy whose rows may be padded.
// RUN: weft run %s --interpret > %t
// RUN: weft run %s -O0 | diff - %t
// RUN: weft run %s | diff - %t
// RUN: FileCheck %s < %t

// CHECK: ( ( ( 1, 2, 3 ), ( 4, 5, 6 ) ) )
// CHECK: ( ( 1, 0, 1 ), ( 0, 0, 1 ) )
// CHECK: ( -3 )
func.func @main() {
  %rows = arith.constant dense<[[[1, 2, 3], [4, 5, 6]]]> : vector<1x2x3xi16>
  vector.print %rows : vector<1x2x3xi16>
  %mask = arith.constant dense<[[true, false, true], [false, false, true]]> : vector<2x3xi1>
  vector.print %mask : vector<2x3xi1>
  %scalar = arith.constant dense<-3> : vector<i5>
  vector.print %scalar : vector<i5>
  %halves = arith.constant dense<[[0.5], [1.5], [2.5]]> : vector<3x1xf16>
  vector.print %halves : vector<3x1xf16>
  %steps = vector.step : vector<600xindex>
  %matrix = vector.shape_cast %steps : vector<600xindex> to vector<4x30x5xindex>
  vector.print %matrix : vector<4x30x5xindex>
  return
}
