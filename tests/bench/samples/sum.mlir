// A float sum on tensors, which must keep its order.
func.func @sum(%x: tensor<?xf64>, %initial: tensor<f64>) -> tensor<f64> {
  %r = linalg.reduce { arith.addf } ins(%x : tensor<?xf64>) outs(%initial : tensor<f64>) dimensions = [0]
  return %r : tensor<f64>
}
