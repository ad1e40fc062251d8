// RUN: weft run %s --interpret > %t && FileCheck %s < %t
// RUN: weft run %s -O0 | diff - %t

// More lanes than a mask's integer holds, some of them outside the algorithm's domain.
// CHECK: ( -inf, 0, 1, 1.58496 )
// CHECK: ( 6, 6.02237, 6.04439, 6.06609 )
func.func @main() {
  %indices = vector.step : vector<70xindex>
  %integers = arith.index_cast %indices : vector<70xindex> to vector<70xi32>
  %flat = arith.sitofp %integers : vector<70xi32> to vector<70xf32>
  %logarithms = func.call @compute_log2(%flat) : (vector<70xf32>) -> vector<70xf32>
  %first = vector.extract_strided_slice %logarithms {offsets = [0], sizes = [4], strides = [1]} : vector<70xf32> to vector<4xf32>
  %last = vector.extract_strided_slice %logarithms {offsets = [64], sizes = [4], strides = [1]} : vector<70xf32> to vector<4xf32>
  vector.print %first : vector<4xf32>
  vector.print %last : vector<4xf32>
  return
}

func.func private @compute_log2(%x: vector<70xf32>) -> vector<70xf32> {
  %y = math.log2 %x : vector<70xf32>
  return %y : vector<70xf32>
}
