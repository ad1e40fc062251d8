// RUN: weft run %s -e inner 20 | FileCheck %s
// CHECK: 40
module {
  func.func @inner(%n: index) -> index {
    %twice = arith.addi %n, %n : index
    return %twice : index
  }
}
func.func @outer() {
  return
}
