func.func @distance(%x: i32) -> i32 {
  %three = arith.constant 3 : i32
  %xx = arith.muli %x, %x : i32
  %yy = toy.square %three : i32
  %sum = arith.addi %xx, %yy : i32
  return %sum : i32
}
