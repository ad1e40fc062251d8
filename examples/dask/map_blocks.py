"""Maps a kernel over a Dask array. It is pickled, and each worker compiles it for its own CPU."""

import dask.array
import weft
from dask.distributed import Client

b = weft.ir.Builder()
with b.function("polynomial", x="memref<?xf64>") as (x,):
    y = b.alloc(x.shape, "f64")
    with b.loop(x.shape[0]) as i:
        y[i] = (3 * x[i] + 2) * x[i] + 1
    b.return_(y)

if __name__ == "__main__":
    # Dask runs the blocks in parallel, so a call needs no threads of its own.
    polynomial = weft.compile(b, threads=1).polynomial
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        numbers = dask.array.arange(1000, dtype=float, chunks=250)
        print(numbers.map_blocks(polynomial, meta=numbers).sum().compute())
