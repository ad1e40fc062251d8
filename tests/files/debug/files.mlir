// What a profiler reads: the loaded library outlives the process, and it and objects name the source.
// RUN: mkdir %t && TMPDIR=%t weft run %s 2 -g -O0
// RUN: readelf --debug-dump=info,decodedline %t/weft-*.so | FileCheck %s --implicit-check-not=fake.c
// RUN: weft build %s -g -o %t/square.o
// RUN: readelf --debug-dump=info,decodedline %t/square.o | FileCheck %s --implicit-check-not=fake.c

// CHECK: DW_AT_name {{.*}} tests/files/debug/files.mlir
// CHECK: files.mlir {{ *}}[[@LINE+2]]
func.func @square(%x: f64) -> f64 {
  %xx = arith.mulf %x, %x : f64
  return %xx : f64
}
