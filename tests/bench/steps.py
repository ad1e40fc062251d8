"""As steps.c, from Python. Run with PYTHONPATH=build/python."""

import resource
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import weft

CALLS = 1000


def measure_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


@contextmanager
def print_step(name: str) -> Iterator[None]:
    start = measure_seconds()
    yield
    print(name, measure_seconds() - start)


text = Path(sys.argv[1]).read_text()
a, b = np.zeros((2, 64, 64), np.float32)
arguments = (a[0], b[0]) if "tensor<" in text else (a, b, 1.0, True)
with print_step("parse"):
    weft.opt(text, level=0)
with print_step("passes"):
    weft.opt(text)
with print_step("compile"):
    main = weft.compile(text, cache=False).main
with print_step("call"):
    for _ in range(CALLS):
        main(*arguments)
