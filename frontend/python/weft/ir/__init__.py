"""Building IR from Python. Each op is located at the Python line that built it.

b = ir.Builder()
with b.function("scale", a="f32", x="memref<?xf32>") as (a, x), b.loop(x.shape[0]) as i:
    x[i] = a * x[i]
weft.compile(b).scale(2, array)
"""

from ._builder import Builder, Conditional, Loop
from ._core import Attr, Location, Op, Type
from ._value import Value

__all__ = ["Attr", "Builder", "Conditional", "Location", "Loop", "Op", "Type", "Value"]
