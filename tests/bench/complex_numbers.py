"""Complex kernels beside NumPy. Run with PYTHONPATH=build/python."""

import timeit

import numpy as np
import weft

N = 1 << 14
FUNCTIONS = {"mul": np.multiply, "div": np.divide, "abs": np.abs, "exp": np.exp, "sqrt": np.sqrt}
print(f"{'µs':16} {'Weft':>8} {'NumPy':>8}")
for part, dtype in (("f32", np.complex64), ("f64", np.complex128)):
    x, y = np.random.default_rng(0).normal(size=(2, N, 2)).view(complex)[..., 0].astype(dtype)
    for name, function in FUNCTIONS.items():
        operands = (x, y)[: function.nin]
        out = function(*operands)
        array = f"memref<?xcomplex<{part}>>"
        result = f"memref<?x{part}>" if name == "abs" else array
        b = weft.ir.Builder()
        with b.function("f", x=array, y=array, z=result) as (*inputs, z), b.loop(z.shape[0]) as i:
            z[i] = b.op(f"complex.{name}", *(each[i] for each in inputs[: function.nin])).result
        scope = {"kernel": weft.compile(b, threads=1).f, **globals()}
        statements = "kernel(x, y, out)", "function(*operands, out=out)"
        seconds = [min(timeit.repeat(s, number=5, repeat=5, globals=scope)) / 5 for s in statements]
        print(f"{name:5}{dtype.__name__:11}", *(f"{each * 1e6:8.1f}" for each in seconds))
