#!/usr/bin/python3
"""Measures how many scalar ops the interpreter runs in a second of processor time."""

import resource
import subprocess
import sys

SIZE = 200
OPS_IN_BODY = 6
ARRAY = f"memref<{SIZE}x{SIZE}xf64>"
PRODUCT = f"""
func.func @product(%a: {ARRAY}, %b: {ARRAY}, %c: {ARRAY}) {{
  affine.for %i = 0 to {SIZE} {{
    affine.for %j = 0 to {SIZE} {{
      affine.for %k = 0 to {SIZE} {{
        %x = affine.load %a[%i, %k] : {ARRAY}
        %y = affine.load %b[%k, %j] : {ARRAY}
        %z = affine.load %c[%i, %j] : {ARRAY}
        %product = arith.mulf %x, %y : f64
        %sum = arith.addf %z, %product : f64
        affine.store %sum, %c[%i, %j] : {ARRAY}
      }}
    }}
  }}
  return
}}
"""


def main() -> None:
    weft = sys.argv[1] if len(sys.argv) > 1 else "build/weft"
    command = [weft, "run", "-", "--interpret"]
    subprocess.run(command, input=PRODUCT, text=True, check=True, stdout=subprocess.DEVNULL)
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    rate = SIZE**3 * OPS_IN_BODY / (usage.ru_utime + usage.ru_stime)
    print(f"{rate / 1e6:.0f} million ops a second")


if __name__ == "__main__":
    main()
