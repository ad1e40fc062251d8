// RUN: weft opt %s --symbol-dce | FileCheck %s --implicit-check-not=dead

memref.global "private" @dead_data : memref<i32>
// CHECK: @data
memref.global "private" @data : memref<i32>

func.func private @dead_cycle() {
  %m = memref.get_global @dead_data : memref<i32>
  call @dead_cycle() : () -> ()
  return
}

// CHECK: func.func private @by_value
func.func private @by_value() {
  %m = memref.get_global @data : memref<i32>
  return
}

// CHECK: func.func private @by_attribute
module @inner attributes {sym_visibility = "private"} {
  func.func private @by_attribute()
  func.func private @dead_inner()
}

func.func @main() attributes {refers = [{to = @inner::@by_attribute}]} {
  %f = constant @by_value : () -> ()
  return
}
