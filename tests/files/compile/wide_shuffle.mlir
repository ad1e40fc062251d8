// RUN: weft build %s --target avx512 --emit-asm | FileCheck %s

// Lanes from four halves of registers are shuffled, not moved one by one.
// CHECK-NOT: vpextrb
// CHECK: vpshufb
// CHECK-NOT: vpextrb
func.func @every_fourth(%a: vector<32xi8>, %b: vector<32xi8>) -> vector<16xi8> {
  %r = vector.shuffle %a, %b [0, 4, 8, 12, 16, 20, 24, 28, 35, 39, 43, 47, 51, 55, 59, 63]
      : vector<32xi8>, vector<32xi8>
  return %r : vector<16xi8>
}
