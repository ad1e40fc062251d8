// RUN: weft run %s --interpret | FileCheck %s --strict-whitespace
// RUN: weft run %s -O0 | FileCheck %s --strict-whitespace

func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI32(tensor<*xi32>)
func.func private @printF64(f64)
func.func private @printNewline()
func.func private @rtclock() -> f64
func.func private @hypotf(f32, f32) -> f32
memref.global @cube : memref<2x2x2xf32> = dense<[[[1.5, 2.0], [3.0, 1.0e10]], [[5.0, 0x7F800000], [-0.0, 1.0e-7]]]>

func.func @main() {
  // CHECK:Unranked Memref base@ = 0x{{[0-9a-f]+}} rank = 3 offset = 0 sizes = [2, 2, 2] strides = [4, 2, 1] data =
  // CHECK-NEXT:{{^\[\[\[}}1.5,    2],
  // CHECK-NEXT:{{^}}  [3,    1e+10]],
  // CHECK-NEXT:{{^ \[\[}}5,    inf],
  // CHECK-NEXT:{{^}}  [-0,    1e-07]]]
  %cube = memref.get_global @cube : memref<2x2x2xf32>
  %any = memref.cast %cube : memref<2x2x2xf32> to memref<*xf32>
  call @printMemrefF32(%any) : (memref<*xf32>) -> ()

  // CHECK-NEXT:rank = 0 offset = 0 sizes = [] strides = [] data =
  // CHECK-NEXT:[-4]
  %point = arith.constant dense<-4> : tensor<i32>
  %unranked = tensor.cast %point : tensor<i32> to tensor<*xi32>
  call @printMemrefI32(%unranked) : (tensor<*xi32>) -> ()

  // CHECK-NEXT:0.25
  %quarter = arith.constant 0.25 : f64
  call @printF64(%quarter) : (f64) -> ()
  call @printNewline() : () -> ()

  // CHECK-NEXT:( ( 1, 0 ), ( 0, 1 ) )
  // CHECK-NEXT:18446744073709551613
  // CHECK-NEXT:0.100098, text
  %mask = arith.constant dense<[[true, false], [false, true]]> : vector<2x2xi1>
  %index = arith.constant -3 : index
  %tenth = arith.constant 0.1 : bf16
  vector.print %mask : vector<2x2xi1>
  vector.print %index : index
  vector.print %tenth : bf16 punctuation <comma>
  vector.print str "text\n"

  // CHECK-NEXT:5
  // CHECK-NEXT:1
  %three = arith.constant 3.0 : f32
  %four = arith.constant 4.0 : f32
  %five = call @hypotf(%three, %four) : (f32, f32) -> f32
  vector.print %five : f32
  %now = call @rtclock() : () -> f64
  %runs = arith.cmpf ogt, %now, %quarter : f64
  vector.print %runs : i1
  return
}
