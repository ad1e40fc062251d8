// RUN: weft opt %s --canonicalize | FileCheck %s
// RUN: weft diff %s --canonicalize

// CHECK-LABEL: @adjacent
// CHECK: scf.if
// CHECK-NOT: scf.if
func.func private @adjacent(%c: i1, %x: i32) -> (i32, i32) {
  %true = arith.constant true
  %not = arith.xori %c, %true : i1
  %a = scf.if %c -> i32 {
    %t = arith.muli %x, %x : i32
    scf.yield %t : i32
  } else {
    vector.print %c : i1
    scf.yield %x : i32
  }
  %b = scf.if %not -> i32 {
    %t = arith.addi %a, %a : i32
    scf.yield %t : i32
  } else {
    vector.print %a : i32
    scf.yield %a : i32
  }
  return %a, %b : i32, i32
}

// CHECK-LABEL: @nested
// CHECK-NEXT: %[[BOTH:.*]] = arith.andi
// CHECK-NEXT: scf.if %[[BOTH]]
// CHECK-NEXT: vector.print
func.func private @nested(%c: i1, %d: i1, %x: i32) {
  scf.if %c {
    scf.if %d {
      vector.print %x : i32
    }
  }
  return
}

// CHECK-LABEL: @once
// CHECK-NOT: scf.
// CHECK: tensor.insert_slice
// CHECK: arith.subi %arg0, %c4
func.func private @once(%x: index) -> (index, index) {
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %c5 = arith.constant 5 : index
  %zeros = arith.constant dense<0> : tensor<8xindex>
  %part = tensor.from_elements %x : tensor<1xindex>
  %t = scf.forall (%i) = (4) to (5) step (2) shared_outs(%o = %zeros) -> tensor<8xindex> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %part into %o[%i] [1] [1] : tensor<1xindex> into tensor<8xindex>
    }
  }
  %e = tensor.extract %t[%x] : tensor<8xindex>
  %r = scf.parallel (%i) = (%c4) to (%c5) step (%c1) init (%x) -> index {
    scf.reduce(%i : index) {
    ^combine(%a: index, %b: index):
      %d = arith.subi %a, %b : index
      scf.reduce.return %d : index
    }
  }
  return %e, %r : index, index
}

// CHECK-LABEL: @parallel_nest
// CHECK: scf.parallel (%{{.*}}, %{{.*}}) =
// CHECK-NEXT: vector.print
func.func private @parallel_nest(%n: index) {
  %c1 = arith.constant 1 : index
  scf.parallel (%i) = (%c1) to (%n) step (%c1) {
    scf.parallel (%j) = (%c1) to (%n) step (%c1) {
      vector.print %i : index
    }
  }
  return
}

// CHECK-LABEL: @known_in_body
// CHECK: do {
// CHECK-NOT: arith.cmpi
// CHECK: vector.print %false
// CHECK-NEXT: vector.print %true
func.func private @known_in_body(%n: index) {
  %c1 = arith.constant 1 : index
  %r:2 = scf.while (%i = %c1) : (index) -> (index, i1) {
    %more = arith.cmpi slt, %i, %n : index
    scf.condition(%more) %i, %more : index, i1
  } do {
  ^body(%i: index, %more: i1):
    %done = arith.cmpi sge, %i, %n : index
    vector.print %done : i1
    vector.print %more : i1
    %next = arith.addi %i, %c1 : index
    scf.yield %next : index
  }
  return
}

// CHECK-LABEL: @main
// CHECK-NOT: scf.execute_region
func.func @main() {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %x = arith.constant 7 : i32
  affine.for %i = 0 to 4 {
    %c = arith.index_cast %i : index to i1
    %d = arith.cmpi eq, %i, %c0 : index
    %r:2 = func.call @adjacent(%c, %x) : (i1, i32) -> (i32, i32)
    func.call @nested(%c, %c, %r#0) : (i1, i1, i32) -> ()
    func.call @nested(%c, %d, %r#0) : (i1, i1, i32) -> ()
    vector.print %r#1 : i32
  }
  %r:2 = call @once(%c4) : (index) -> (index, index)
  %n = scf.execute_region -> index {
    %same = arith.cmpi eq, %r#0, %r#1 : index
    cf.cond_br %same, ^same, ^other
  ^same:
    scf.yield %c0 : index
  ^other:
    scf.yield %r#0 : index
  }
  call @parallel_nest(%n) : (index) -> ()
  call @known_in_body(%n) : (index) -> ()
  return
}
