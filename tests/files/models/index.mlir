// RUN: weft opt %s --mlir-print-op-generic | weft opt - | FileCheck %s --check-prefix=TEXT
// RUN: weft run %s --interpret -- -7 2 | FileCheck %s
// RUN: weft run %s -O0 -- -7 2 | FileCheck %s
// RUN: weft run %s -- -7 2 | FileCheck %s
// RUN: weft opt %s --canonicalize | FileCheck %s --check-prefix=FOLDED --implicit-check-not='index.'
// RUN: not weft run %s -O0 1 0 2>&1 | FileCheck %s --check-prefix=FAULT

// TEXT: %idx-3 = index.constant -3
// TEXT: %true = index.bool.constant true
// TEXT: index.cmp ult(%arg0, %arg1)
// FOLDED: arith.constant 61 : index
// FAULT: error: {{.*}}division by zero
// CHECK: ( -5, -9, -14, -3, -3, -4, -1, 1, 2, -7, -7, 2, -28, -2, 0, -5, -5, 61, -7, 249, 0, 1 )
func.func @main(%a: index, %b: index) {
  %c = index.constant -3
  %true = index.bool.constant true
  %0 = index.add %a, %b
  %1 = index.sub %a, %b
  %2 = index.mul %a, %b
  %3 = index.divs %a, %b
  %4 = index.ceildivs %a, %b
  %5 = index.floordivs %a, %b
  %6 = index.rems %a, %b
  %7 = index.remu %a, %b
  %8 = index.maxs %a, %b
  %9 = index.maxu %a, %b
  %10 = index.mins %a, %b
  %11 = index.minu %a, %b
  %12 = index.shl %a, %b
  %13 = index.shrs %a, %b
  %14 = index.and %a, %b
  %15 = index.or %a, %b
  %16 = index.xor %a, %b
  %bits = index.sizeof
  %17 = index.add %bits, %c
  %narrow = index.casts %a : index to ui8
  %18 = index.casts %narrow : ui8 to index
  %19 = index.castu %narrow : ui8 to index
  %below = index.cmp ult(%a, %b)
  %20 = index.castu %below : i1 to index
  %21 = index.castu %true : i1 to index
  %all = vector.from_elements %0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,
      %16, %17, %18, %19, %20, %21 : vector<22xindex>
  %signed = arith.index_cast %all : vector<22xindex> to vector<22xi64>
  vector.print %signed : vector<22xi64>
  return
}
