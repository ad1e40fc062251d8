!number = !dual.number<f64>

func.func private @square(%x: !number) -> !number {
  %xx = dual.mul %x, %x : !number
  return %xx : !number
}

// The derivative of x^3 + x for a positive x, and of x^2 + x for any other.
func.func @slope(%at: f64) -> f64 {
  %zero = arith.constant 0.0 : f64
  %is_positive = arith.cmpf ogt, %at, %zero : f64
  %slope = dual.derivative %at : f64 {
  ^body(%x: !number):
    %xx = func.call @square(%x) : (!number) -> !number
    %power = scf.if %is_positive -> !number {
      %xxx = dual.mul %xx, %x : !number
      scf.yield %xxx : !number
    } else {
      scf.yield %xx : !number
    }
    %sum = dual.add %power, %x : !number
    dual.yield %sum : !number
  }
  return %slope : f64
}
