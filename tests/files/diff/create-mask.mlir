// The lowering bug of docs/comparing.md, behind a pass that leaves the program partly lowered.
// RUN: not weft diff %s 4294967298 -o %t --with mlir-opt --convert-arith-to-llvm --convert-vector-to-llvm --convert-to-llvm --reconcile-unrealized-casts | FileCheck %s
// RUN: not sh %t/command.sh -o %t.again | FileCheck %s
// RUN: weft diff %s 2 --with mlir-opt --convert-vector-to-llvm
// REQUIRES: mlir-opt

// CHECK: different: @mask, result 0
// CHECK: first pass that changes the result: convert-vector-to-llvm
// CHECK: - {{.*}} vector.create_mask
func.func @mask(%count: index) -> vector<4xi32> {
  %mask = vector.create_mask %count : vector<4xi1>
  %lanes = arith.extui %mask : vector<4xi1> to vector<4xi32>
  return %lanes : vector<4xi32>
}
