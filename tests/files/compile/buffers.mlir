// Compiled code gives what the interpreter gives for each kind of buffer op.
// RUN: weft run %s --interpret | FileCheck %s
// RUN: weft run %s -O0 | FileCheck %s
// RUN: weft run %s -O3 | FileCheck %s

memref.global "private" @table : memref<3x4xi32> = dense<[[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]]>
memref.global "private" @halves : memref<4xf64> = dense<0.5>
memref.global "private" @shape : memref<2xi32> = dense<[6, 2]>
func.func private @printMemrefI32(memref<*xi32>)
func.func private @cbrt(f64) -> f64

func.func private @show(%m: memref<?x?xi32, strided<[?, ?], offset: ?>>) -> memref<*xi32> {
  %any = memref.cast %m : memref<?x?xi32, strided<[?, ?], offset: ?>> to memref<*xi32>
  call @printMemrefI32(%any) : (memref<*xi32>) -> ()
  return %any : memref<*xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %table = memref.get_global @table : memref<3x4xi32>

  // CHECK: offset = 5 sizes = [2, 2] strides = [2, 4]
  // CHECK-NEXT: [5, 9]
  // CHECK-NEXT: [7, 11]
  %part = memref.subview %table[1, 1] [2, 2] [1, 2] : memref<3x4xi32> to memref<2x2xi32, strided<[4, 2], offset: 5>>
  %turned = memref.transpose %part (i, j) -> (j, i) : memref<2x2xi32, strided<[4, 2], offset: 5>> to memref<2x2xi32, strided<[2, 4], offset: 5>>
  %loose = memref.cast %turned : memref<2x2xi32, strided<[2, 4], offset: 5>> to memref<?x?xi32, strided<[?, ?], offset: ?>>
  %any = call @show(%loose) : (memref<?x?xi32, strided<[?, ?], offset: ?>>) -> memref<*xi32>

  // CHECK-NEXT: ( 5, 9, 7, 11 )
  %dense = memref.alloc(%c2) : memref<?x2xi32>
  %dense_any = memref.cast %dense : memref<?x2xi32> to memref<*xi32>
  memref.copy %any, %dense_any : memref<*xi32> to memref<*xi32>
  %line = memref.collapse_shape %dense [[0, 1]] : memref<?x2xi32> into memref<?xi32>
  %four = vector.load %line[%c0] : memref<?xi32>, vector<4xi32>
  vector.print %four : vector<4xi32>
  memref.dealloc %dense : memref<?x2xi32>

  // CHECK-NEXT: 11
  %shape = memref.get_global @shape : memref<2xi32>
  %tall = memref.reshape %table(%shape) : (memref<3x4xi32>, memref<2xi32>) -> memref<?x?xi32>
  %last = memref.load %tall[%c5, %c1] : memref<?x?xi32>
  vector.print %last : i32

  // CHECK-NEXT: ( 2, 3, 4, 5, 6 )
  %fast = memref.alloc() : memref<5xi32>
  %tag = memref.alloca() : memref<1xi32>
  memref.dma_start %table[%c0, %c2], %fast[%c0], %c5, %tag[%c0] : memref<3x4xi32>, memref<5xi32>, memref<1xi32>
  memref.dma_wait %tag[%c0], %c5 : memref<1xi32>
  %grown = memref.realloc %fast : memref<5xi32> to memref<50xi32>
  %five = vector.load %grown[%c0] : memref<50xi32>, vector<5xi32>
  vector.print %five : vector<5xi32>
  memref.dealloc %grown : memref<50xi32>

  // CHECK-NEXT: 0.5
  // CHECK-NEXT: 2
  %halves = memref.get_global @halves : memref<4xf64>
  %more = arith.constant 7.5 : f64
  %old = memref.atomic_rmw addf %more, %halves[%c2] : (f64, memref<4xf64>) -> f64
  %new = memref.load %halves[%c2] : memref<4xf64>
  %root = call @cbrt(%new) : (f64) -> f64
  vector.print %old : f64
  vector.print %root : f64

  // CHECK-NEXT: ( ( 1, 2, 3 ), ( 4, 0, 6 ) )
  %bytes = memref.alloca() : memref<64xi8>
  %c16 = arith.constant 16 : index
  %grids = memref.view %bytes[%c16][] : memref<64xi8> to memref<2xvector<2x3xi16>>
  %grid = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : vector<2x3xi16>
  memref.store %grid, %grids[%c1] : memref<2xvector<2x3xi16>>
  %zero = arith.constant 0 : i8
  %c42 = arith.constant 42 : index
  memref.store %zero, %bytes[%c42] : memref<64xi8>
  %changed = memref.load %grids[%c1] : memref<2xvector<2x3xi16>>
  vector.print %changed : vector<2x3xi16>
  return
}
