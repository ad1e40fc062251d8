func.func @in_registers(%a: i64, %b: i64, %c: i64, %d: i64, %e: i64, %f: i64, %on_stack: i8, %x: f64) -> (i8, f64, i64, f32, i32, f32, f64) {
  %seven = arith.constant 7 : i32
  %first = arith.constant 1.5 : f32
  %second = arith.constant 2.5 : f32
  %twice = arith.addf %x, %x : f64
  return %on_stack, %x, %f, %first, %seven, %second, %twice : i8, f64, i64, f32, i32, f32, f64
}

func.func @in_memory(%a: i64) -> (i8, i64, i16, i64) {
  %byte = arith.constant 0 : i8
  %short = arith.constant 0 : i16
  %twice = arith.addi %a, %a : i64
  return %byte, %a, %short, %twice : i8, i64, i16, i64
}

func.func @same(%m: memref<i64>) -> memref<i64> {
  return %m : memref<i64>
}
