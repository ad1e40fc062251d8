#!/usr/bin/python3
"""The Python package, from the build tree."""

import array
import contextlib
import gc
import io
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

BUILD = Path(os.environ["WEFT_BUILD_DIR"])
if b"libasan" in (BUILD / "libweft.so").read_bytes():
    sys.exit(77)  # the interpreter itself is not built with the sanitizer
sys.path.insert(0, str(BUILD / "python"))
import weft

KERNELS = """
func.func @fill(%x: f32, %m: memref<?x3xf32>) {
  linalg.fill ins(%x : f32) outs(%m : memref<?x3xf32>)
  return
}
func.func @double(%t: tensor<?xi32>) -> tensor<?xi32> {
  %u = arith.addi %t, %t : tensor<?xi32>
  return %u : tensor<?xi32>
}
!view = memref<?xf64, strided<[?], offset: ?>>
func.func @pick(%m: !view, %i: index) -> (f64, !view) {
  %x = memref.load %m[%i] : !view
  return %x, %m : f64, !view
}
func.func @"wait.for"(%flags: memref<2xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  memref.store %one, %flags[%c0] : memref<2xi32>
  scf.while : () -> () {
    %seen = memref.atomic_rmw addi %one, %flags[%c1] : (i32, memref<2xi32>) -> i32
    %started = memref.atomic_rmw andi %one, %flags[%c0] : (i32, memref<2xi32>) -> i32
    %again = arith.cmpi eq, %started, %one : i32
    func.call @sched_yield() : () -> i32
    scf.condition(%again)
  } do {
    scf.yield
  }
  return
}
func.func private @sched_yield() -> i32
"""
INCREMENT = """
func.func @f(%x: i32) -> i32 {
  %a = arith.constant 0 : i32
  %b = arith.addi %x, %a : i32
  return %b : i32
}
"""


class Package(unittest.TestCase):
    module = weft.compile(KERNELS)

    def test_arrays_are_not_copied(self) -> None:
        m = np.zeros((4, 3), np.float32)
        self.assertIsNone(self.module.fill(2, m[1:3]))
        self.assertEqual(m[:, 0].tolist(), [0, 2, 2, 0])

    def test_results_own_their_memory(self) -> None:
        doubled = weft.compile(KERNELS, level=0).double(np.arange(3, dtype=np.int32))
        gc.collect()
        self.assertTrue(doubled.flags.owndata)
        self.assertEqual(doubled.tolist(), [0, 2, 4])
        self.assertEqual(self.module.double(np.zeros(0, np.int32)).shape, (0,))

    def test_views_and_read_only_arrays(self) -> None:
        m = np.arange(9.0)[::-2]
        m.flags.writeable = False
        x, same = self.module.pick(m, np.int64(1))
        self.assertEqual((x, same.tolist()), (6, m.tolist()))
        self.assertFalse(np.shares_memory(m, same))

    def test_a_read_only_array_may_go_to_a_callee_that_only_reads(self) -> None:
        text = """
        func.func private @g(%m: memref<1xf64>) -> f64 {
          %x = affine.load %m[0] : memref<1xf64>
          // BODY
          return %x : f64
        }
        func.func @f(%m: memref<1xf64>) -> f64 {
          %x = call @g(%m) : (memref<1xf64>) -> f64
          return %x : f64
        }"""
        frozen = np.full(1, 7.0)
        frozen.flags.writeable = False
        self.assertEqual(weft.compile(text).f(frozen), 7)
        for write in (
            "affine.store %x, %m[0] : memref<1xf64>",
            "%t = bufferization.to_tensor %m restrict writable : memref<1xf64> to tensor<1xf64>",
        ):
            with self.assertRaisesRegex(weft.ArgumentError, "read-only"):
                weft.compile(text.replace("// BODY", write)).f(frozen)

    def test_sizes_that_do_not_agree(self) -> None:
        module = weft.compile("""
        func.func @add(%a: tensor<?xf64>, %b: tensor<?xf64>) -> tensor<?xf64> {
          %c = arith.addf %a, %b : tensor<?xf64>
          return %c : tensor<?xf64>
        }""")
        self.assertEqual(module.add(np.ones(2), np.ones(2)).tolist(), [2, 2])
        with self.assertRaisesRegex(weft.Error, ":3:.*has size 3 in dimension 0, which must be 2"):
            module.add(np.ones(2), np.ones(3))

    def test_unsigned_results(self) -> None:
        module = weft.compile("""
        func.func @f(%t: tensor<1xui8>, %x: ui64) -> (tensor<1xui8>, ui64) {
          return %t, %x : tensor<1xui8>, ui64
        }""")
        numbers, number = module.f(np.array([200], np.uint8), 2**63 + 5)
        self.assertEqual((numbers.tolist(), number), ([200], 2**63 + 5))

    def test_a_path_is_read_and_named(self) -> None:
        self.assertIn("@matmul", weft.opt(Path("examples/matmul.mlir"), level=0))
        with self.assertRaisesRegex(weft.Error, "^Makefile:1:"):
            weft.compile(Path("Makefile"))

    def test_a_wrong_argument_is_named(self) -> None:
        frozen = np.zeros((2, 3), np.float32)
        frozen.flags.writeable = False
        for wrong, why in (
            (np.zeros((2, 3)), "f64"),
            (np.zeros((2, 3), ">f4"), "dtype"),
            (np.zeros((2, 4), np.float32), "size 4"),
            (np.zeros((3, 2), np.float32).T, "stride"),
            (frozen, "read-only"),
            ([[1, 2, 3]], "list"),
        ):
            with self.assertRaisesRegex(weft.ArgumentError, f"argument 1.*{why}"):
                self.module.fill(1.0, wrong)

    def test_errors_say_where(self) -> None:
        with self.assertRaisesRegex(weft.Error, r"<text>:1:1: error: .*func\.func"):
            weft.compile("func @f()")
        with self.assertRaisesRegex(weft.Error, "<text>:12:8: error: .*out-of-bounds"):
            self.module.pick(np.zeros(2), 2)
        with self.assertRaisesRegex(AttributeError, "fill"):
            self.module.fil()

    def test_a_call_releases_the_gil(self) -> None:
        flags = np.zeros(2, np.int32)
        thread = threading.Thread(target=self.module["wait.for"], args=(flags,))
        thread.start()
        while not flags[1]:
            thread.join(0.001)
        flags[0] = 0
        thread.join()
        self.assertGreater(flags[1], 0)

    def test_opt_and_diff(self) -> None:
        self.assertNotIn("addi", weft.opt(INCREMENT, "canonicalize"))
        self.assertIn("addi", weft.opt(INCREMENT, level=0))
        self.assertTrue(weft.diff(INCREMENT))
        found = weft.diff(INCREMENT, INCREMENT.replace("constant 0", "constant 1"))
        self.assertFalse(found)
        self.assertIn("@f", found.report)

    def test_large_results_outlive_their_module(self) -> None:
        numbers = np.arange(100_000, dtype=np.int32)
        tail = weft.compile(KERNELS, level=0).double(numbers)[-2:]
        gc.collect()
        self.module.double(numbers[::-1].copy())
        self.assertEqual(tail.tolist(), [199_996, 199_998])

    def test_keyword_arguments(self) -> None:
        m = np.zeros((1, 3), np.float32)
        self.module.fill(m=m, x=4)
        self.assertEqual(m.tolist(), [[4, 4, 4]])
        for keywords, problem in (
            ({"x": 1}, "got two values for %x"),
            ({"y": 1}, "has no parameter %y"),
        ):
            with self.assertRaisesRegex(weft.ArgumentError, problem):
                self.module.fill(1, **keywords)
        with self.assertRaisesRegex(weft.ArgumentError, "got no argument for %m"):
            self.module.fill(x=1)

    def test_array_protocols(self) -> None:
        def export(names, source):
            def forward(name):
                member = getattr(source, name)
                return (lambda _, *a, **k: member(*a, **k)) if callable(member) else member

            return type("Exporter", (), {name: forward(name) for name in names})()

        numbers = np.arange(3, dtype=np.int32)
        dlpack = "__dlpack__", "__dlpack_device__"
        for argument in (array.array("i", [0, 1, 2]), export(dlpack, numbers)):
            self.assertEqual(self.module.double(argument).tolist(), [0, 2, 4])
        m = np.zeros((2, 3), np.float32)
        exporters = [export(names, m) for names in (["__array__"], ["__array__", *dlpack])]
        for value, argument in enumerate(
            [m.data, export(["__array_interface__"], m), *exporters], 1
        ):
            self.module.fill(value, argument)
            self.assertEqual(m.sum(), 6 * value)

    def test_writes_to_a_copy_are_refused(self) -> None:
        class Copying:
            def __array__(self, dtype=None, copy=None):
                return np.zeros((2, 3), np.float32)

        with self.assertRaisesRegex(weft.ArgumentError, "argument 1.*read-only"):
            self.module.fill(1, Copying())

    def test_python_callees(self) -> None:
        text = """
        func.func private @visit(memref<?xf32, strided<[2], offset: 1>>, i1) -> (i8, f64)
        func.func private @make(index) -> tensor<?xi64>
        func.func @f(%m: memref<4xf32>, %n: index) -> (i8, f64, tensor<?xi64>) {
          %odd = memref.subview %m[1][%n][2] : memref<4xf32> to memref<?xf32, strided<[2], offset: 1>>
          %true = arith.constant true
          %a, %b = call @visit(%odd, %true) : (memref<?xf32, strided<[2], offset: 1>>, i1) -> (i8, f64)
          %t = call @make(%n) : (index) -> tensor<?xi64>
          return %a, %b, %t : i8, f64, tensor<?xi64>
        }"""

        def visit(odd, flag):
            odd += flag
            return -len(odd), 1 / len(odd)

        f = weft.compile(text, callees={"visit": visit, "make": np.arange}).f
        m = np.zeros(4, np.float32)
        count, inverse, made = f(m, 2)
        self.assertEqual(
            (count, inverse, made.tolist(), m.tolist()), (-2, 0.5, [0, 1], [0, 1, 0, 1])
        )
        with self.assertRaises(ZeroDivisionError):
            f(m, 0)
        self.assertEqual(f(m, 1)[0], -1)
        with self.assertRaisesRegex(weft.Error, "@f, but the module has no such declaration"):
            weft.compile(text, callees={"f": print})

    def test_thread_count(self) -> None:
        text = """
        func.func @f(%m: memref<1024x1024xf32>) {
          linalg.sqrt ins(%m : memref<1024x1024xf32>) outs(%m : memref<1024x1024xf32>)
          return
        }"""

        def count_threads_of_call(function):
            before = set(os.listdir("/proc/self/task"))
            function(np.ones((1024, 1024), np.float32))
            return len(set(os.listdir("/proc/self/task")) - before) + 1

        for count, default in ((1, 2), (2, None), (None, 1), (None, 2)):
            weft.set_num_threads(default)
            function = weft.compile(text, threads=count).f
            with ThreadPoolExecutor() as pool:  # a new thread starts a team of its own
                self.assertEqual(
                    pool.submit(count_threads_of_call, function).result(), count or default
                )
        weft.set_num_threads(None)

    def test_printing_goes_to_sys_stdout(self) -> None:
        module = weft.compile("""
        func.func @f(%x: i32) {
          vector.print %x : i32
          vector.print str "é"
          return
        }""")
        with contextlib.redirect_stdout(io.StringIO()) as output:
            module.f(7)
        self.assertEqual(output.getvalue(), "7\né")

    def test_ctrl_c_and_a_callees_exception_stop_a_call(self) -> None:
        text = """
        func.func private @started()
        func.func @f() {
          func.call @started() : () -> ()
          cf.br ^forever
        ^forever:
          cf.br ^forever
        }"""
        interrupt = threading.Timer(0.02, os.kill, (os.getpid(), signal.SIGINT))
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell may have ignored it
        with self.assertRaises(KeyboardInterrupt):
            weft.compile(text, callees={"started": interrupt.start}).f()
        with self.assertRaises(ZeroDivisionError):
            weft.compile(text, callees={"started": lambda: 1 / 0}).f()
        self.assertEqual(self.module.double(np.ones(1, np.int32)).tolist(), [2])

    def test_a_printed_schedule_gives_the_same_ir(self) -> None:
        source = Path("examples/matmul.mlir")
        module = weft.compile(source)
        scheduled = pickle.loads(pickle.dumps(weft.compile(source, schedule=module.get_schedule())))
        self.assertEqual(scheduled.get_optimized_ir(), module.get_optimized_ir())
        with self.assertRaisesRegex(weft.Error, "^<schedule>:1:"):
            weft.compile(source, schedule="nonsense")

    def test_cached_text_gives_the_same_functions(self) -> None:
        text = KERNELS + f"// {os.urandom(8).hex()}\n"
        for module in weft.compile(text), weft.compile(text):
            self.assertEqual(module.fill.parameter_names, ("x", "m"))
            matrix = np.zeros((2, 3), np.float32)
            module.fill(m=matrix, x=2.0)
            module.fill.specialize()(3.0, matrix[:1])
            self.assertEqual(matrix.tolist(), [[3] * 3, [2] * 3])
            matrix.flags.writeable = False
            with self.assertRaisesRegex(weft.ArgumentError, r"argument 1 \(%m\)"):
                module.fill(1.0, matrix)
            with self.assertRaisesRegex(weft.Error, "<text>:12:8: error"):
                module.pick(np.zeros(2), 5)

    def test_large_file(self) -> None:
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, "large.mlir")
            function = "func.func @same(%x: i32) -> i32 { return %x : i32 }"
            blob = "04000000" + "00" * (8 << 20)
            path.write_text(
                f'{function} {{-# dialect_resources: {{builtin: {{w: "0x{blob}"}}}} #-}}'
            )
            overwritten = weft.compile(path)
            path.write_text(path.read_text() + "\n")
            deleted = weft.compile(path)
        self.assertEqual(pickle.loads(pickle.dumps(deleted)).same(3), 3)
        self.assertEqual(overwritten.same(4), 4)
        with self.assertRaisesRegex(weft.Error, "has been overwritten"):
            overwritten.get_optimized_ir()

    def test_pickles(self) -> None:
        module, pick = pickle.loads(pickle.dumps((self.module, self.module.pick)))
        self.assertEqual(module.double(np.ones(1, np.int32)).tolist(), [2])
        self.assertEqual(pick(i=1, m=np.arange(2.0))[0], 1)

    def test_target_remarks_optimized_ir_and_assembly(self) -> None:
        module = weft.compile(Path("examples/matmul.mlir"), target="baseline")
        self.assertIn("vector<", module.get_optimized_ir())
        self.assertRegex(str(module.get_remarks()[0]), r"^examples/matmul.mlir:\d+:\d+: remark: ")
        assembly = module.get_assembly()
        self.assertIn("%xmm", assembly)
        self.assertNotIn("%ymm", assembly)

    def test_the_example(self) -> None:
        output = subprocess.check_output(
            [sys.executable, "examples/numpy/matmul.py"],
            env=os.environ | {"PYTHONPATH": sys.path[0]},
        )
        self.assertIn(b"[14. 50.]", output)


unittest.main()
