#!/usr/bin/python3
"""A tuned schedule applies and keeps the results, from the command line and from Python."""

import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

SOURCE = """
func.func @filter(%y: memref<500xf32>, %x: memref<540xf32>, %taps: memref<41xf32>) {
  affine.for %i = 0 to 500 {
    affine.for %k = 0 to 41 {
      %a = affine.load %x[%i + %k] : memref<540xf32>
      %b = affine.load %taps[%k] : memref<41xf32>
      %c = affine.load %y[%i] : memref<500xf32>
      %product = arith.mulf %a, %b : f32
      %sum = arith.addf %c, %product : f32
      affine.store %sum, %y[%i] : memref<500xf32>
    }
  }
  return
}
"""


def check_command_line(directory):
    source, schedule = directory / "filter.mlir", directory / "filter.schedule"
    source.write_text(SOURCE)
    command = ["weft", "tune", source, "--time=1000", "-o", schedule]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as tuner:
        assert "the default" in tuner.stderr.readline()
        tuner.send_signal(signal.SIGINT)
        assert "schedules timed" in tuner.stderr.read()
    assert tuner.returncode == 0
    subprocess.run(["weft", "diff", source, f"--schedule={schedule}"], check=True)


def check_python():
    import weft

    rng = np.random.default_rng(0)
    y, x, taps = (rng.random(size, np.float32) for size in (500, 540, 41))
    original, expected, reports = y.copy(), y.copy(), []
    module = weft.compile(SOURCE)
    module.filter(expected, x, taps)

    def stop_after_three(tuning):
        reports.append(tuning)
        if tuning.candidate_count == 3:
            signal.raise_signal(signal.SIGINT)

    tuning = module.filter.tune(y, x, taps, seconds=1000, report=stop_after_three)
    assert tuning.candidate_count == 3 and reports[0].schedule == module.get_schedule()
    assert np.array_equal(y, original)
    tuned = weft.compile(SOURCE, schedule=tuning.schedule)
    assert tuned.get_schedule() == tuning.schedule
    tuned.filter(y, x, taps)
    assert np.array_equal(y, expected)
    try:
        module.filter.tune(y[:10], x, taps)
    except weft.Error as error:
        assert "got the size 10" in str(error)
    else:
        raise AssertionError("an argument of the wrong size was accepted")


with tempfile.TemporaryDirectory() as name:
    check_command_line(Path(name))
build = Path(os.environ["WEFT_BUILD_DIR"])
# The interpreter itself is not built with the sanitizer.
if b"libasan" not in (build / "libweft.so").read_bytes():
    sys.path.insert(0, str(build / "python"))
    check_python()
