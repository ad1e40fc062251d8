// Several GCC processes compile the parallel loops of one function, where there are several cores.
// A file name that looks like a local label stays as it is in their messages.
// RUN: rm -rf %t && mkdir %t && cp %s %t/a.L1.mlir
// RUN: weft run %t/a.L1.mlir -e products --no-cache > %t/parallel
// RUN: weft run %s -e products -O0 --no-cache | diff - %t/parallel
// RUN: weft build %t/a.L1.mlir --no-cache -o %t/a.so && nm -D --defined-only %t/a.so | FileCheck %s
// RUN: weft build %t/a.L1.mlir --no-cache -o %t/a.o && grep -c 'a\.L1\.mlir' %t/a.o
// RUN: not grep 'a\.Lpartition' %t/a.o

// CHECK-NOT: weft_root
// CHECK: T _mlir_ciface_products
// CHECK-NOT: weft_root
func.func @products(%a: memref<192x256xf32>, %b: memref<256x256xf32>, %c: memref<192x256xf32>,
                    %d: memref<256x256xf32>) {
  linalg.matmul ins(%a, %b : memref<192x256xf32>, memref<256x256xf32>) outs(%c : memref<192x256xf32>)
  linalg.matmul ins(%b, %b : memref<256x256xf32>, memref<256x256xf32>) outs(%d : memref<256x256xf32>)
  return
}
