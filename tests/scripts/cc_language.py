#!/usr/bin/python3
"""C constructs through `weft cc`: the output equals the compiler's, and each region ends as expected.

A case is a function `void NAME(void)` with one region. It is compiled and runs its kernel, unless a
comment `// left: TEXT` names its warning, or `// falls back: TEXT` the reason that the entry gives.
"""

import re
import subprocess
import tempfile
from pathlib import Path

PRELUDE = r"""
#include <errno.h>
#include <fenv.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
enum { N = 4096 };
double x[N], y[N], z[N], grid[64][64];
int keys[N], totals[N];
unsigned char bytes[N];
// The compiler cannot see through these.
double *px = x, *py = y, *pz = z;
int *pkeys = keys, *ptotals = totals;
int one = 1, size = 61;
typedef struct { float x, y; } Point;
typedef struct { int count; double *values; } Vector;
typedef struct { int count; double values[]; } Packet;
typedef enum { RED, GREEN = 200 } Color;
static Point add_points(Point a, Point b) { return (Point){a.x + b.x, a.y + b.y}; }
static int find_key(const int *list, int n, int key) {
  for (int i = 0; i < n; i++) if (list[i] == key) return i;
  return -1;
}
static void swap(double *a, double *b) { double t = *a; *a = *b; *b = t; }
static int factorial(int n) { return n ? n * factorial(n - 1) : 1; }
static void reset(void) {
  for (int i = 0; i < N; i++) {
    x[i] = i % 17 * 0.3, y[i] = 1.0 / (i + 1), z[i] = 0, grid[i / 64][i % 64] = i % 5;
    keys[i] = i * 7 % 50, totals[i] = 0, bytes[i] = i * 13;
  }
}
static void report(const char *name) {
  double sum = 0;
  for (int i = 0; i < N; i++)
    sum += (x[i] + 2 * y[i] + 3 * z[i] + grid[i / 64][i % 64] + keys[i] + 5.0 * totals[i] + bytes[i]) * (i + 1);
  printf("%s %a\n", name, sum);
}
"""

CASES = r"""
void pointer_pair(void) {
  double *p = px, *end = px + size, *q = py + size;
#pragma weft
  while (p != end) *--q = *p++ * 2;
  printf("%td %td\n", p - x, q - y);
}
void pointer_across_rows(void) {
  double *out = pz;
#pragma weft
  for (int i = 0; i < size; i++)
    for (int j = 0; j < size; j++) *out++ = grid[j][i];
}
void tiles(void) {
  int block = size / 8;
#pragma weft
  for (int ii = 0; ii < size; ii += block)
    for (int i = ii; i < MIN(ii + block, size); i++) pz[i] = px[i] + ii;
}
void halo(void) {
  double *inner = px + 2;
#pragma weft
  for (int i = 0; i < size; i++) pz[i] = inner[i - 2] + inner[i + 1];
}
void adjacent_halves(void) {
  double *low = px, *high = px + size;
#pragma weft
  for (int i = 0; i < size; i++) high[i] = (i > 0 ? low[i - 1] : 0) + low[MIN(i + 1, size - 1)] + low[(i + 1) % size];
}
void sparse_rows(void) {
  const int *starts = pkeys;
#pragma weft
  for (int i = 0; i < size; i++)
    for (int k = starts[i]; k < starts[i + 1]; k++) pz[i] += px[k] * py[starts[k]];
}
void histogram(void) {
#pragma weft
  for (size_t i = 0; i < N; i++) ptotals[bytes[i]]++;
}
void bound_behind_unbounded_store(void) {
  int *alias = &size;
#pragma weft
  for (int i = 0; i < size; i++) alias[totals[i]] -= 1;
  printf("%d\n", size);
  size = 61;
}
void overlapping_pointers(void) { // falls back: arrays overlap
  double *next = px + 1;
#pragma weft
  for (int i = 0; i < N - 1; i++) next[i] = px[i] + 1;
}
void wrapping_subscript(void) { // falls back: out of range
  unsigned base = UINT_MAX - one;
#pragma weft
  for (unsigned i = 2; i < 40; i++) z[base + i] = i;
}
void flattened_rows(void) { // falls back: out of range
  int width = size + 3;
  double (*rows)[width] = (void *)pz;
#pragma weft
  for (int j = 0; j < 2 * width; j++) rows[0][j] = j;
}
void rounding_mode(void) { // falls back: floating-point environment
  fesetround(FE_UPWARD);
#pragma weft
  for (int i = 0; i < N; i++) z[i] = x[i] / 3;
  fesetround(FE_TONEAREST);
}
void invalid_pointer_that_is_not_loaded(void) {
  Vector *missing = (Vector *)(size * 4096L), *null = (Vector *)(long)(one - 1), present = {size, px};
#pragma weft
  for (int i = 0; i < present.count; i++)
    z[i] = keys[i] < 0 ? missing->values[i] + null->values[i] : present.values[i];
}
void flexible_member(void) {
  Packet *packet = calloc(1, sizeof(Packet) + 50 * sizeof(double));
  packet->count = 50;
#pragma weft
  for (int i = 0; i < packet->count; i++) packet->values[i] = x[i];
  z[0] = packet->values[49];
  free(packet);
}
void structs_by_value(void) {
  static Point points[100];
  Point sum = {0};
#pragma weft
  for (int i = 0; i < 100; i++) {
    Point step = {x[i], i};
    points[i] = sum = add_points(sum, step);
  }
  z[0] = sum.x + points[50].y;
}
void inlined_functions(void) {
#pragma weft
  for (int i = 0; i < size; i++) {
    totals[i] = find_key(keys, size, i);
    if (x[i] > y[i]) swap(&x[i], &y[i]);
  }
}
void local_arrays(void) {
#pragma weft
  for (int i = 0; i < size; i++) {
    int counts[50] = {1, 2};
    for (int j = 0; j <= i; j++) counts[keys[j]]++;
    totals[i] = counts[1] + counts[7] + counts[49];
  }
}
void static_array_keeps_contents(void) {
  static double state[64];
  for (int call = 0; call < 3; call++) {
#pragma scop
    for (int i = 0; i < 63; i++) state[i] = state[i + 1] + x[i];
    for (int i = 0; i < 64; i++) z[i] = state[i];
#pragma endscop
  }
}
void live_around_outer_loop(void) {
  int i = 0, k = 0;
  while (i < 30) {
#pragma weft
    for (i = 0; i < 10 + k; i++) z[i] += k;
    k += 7;
  }
  totals[0] = i;
}
void live_through_goto(void) {
  int last = 0, count = 0;
again:
  totals[count] = last;
#pragma weft
  for (int i = 0; i < size; i++) last = i + count;
  if (++count < 3) goto again;
}
void declarations_between_loops(void) {
#pragma scop
  double sum = 0;
  for (int i = 0; i < N; i++) sum += x[i];
  const double mean = sum / N;
  for (int i = 0; i < N; i++) z[i] = x[i] - mean;
#pragma endscop
  y[0] = sum + mean;
}
void unbraced_branch(void) {
  if (one)
#pragma weft
#pragma GCC unroll 2
    for (int i = 0; i < N; i++)
      if (i & 1) z[i] = 1; else z[i] = EOF;
  else
    z[0] = 7;
}
void empty_header_parts(void) {
  int i = 0;
#pragma weft
  for (;;) {
    for (; i % 4;) z[i++] = 1;
    for (int j = 0;; j++) if (j > i) break; else y[j] += 1;
    do { i++; } while (0);
    if (i > size) break;
  }
}
void conversions(void) {
  void *opaque = px;
#pragma weft
  for (short i = 0; i < size; i++) {
    bool flag = x[i];
    Color color = flag ? GREEN : RED;
    char c = bytes[i];
    c >>= 1, c *= 1.5, flag++;
    totals[i] = color + c + flag + 'a' + sizeof(Point) + ((unsigned char *)opaque)[i] + (-1 < 1u) + !i + ~c;
    z[i] = (uint64_t)-i + (float)(unsigned)-i;
  }
}
void math_functions(void) {
#pragma weft
  for (int i = 0; i < N; i++) {
    double v = x[i] + y[i];
    z[i] = exp(v) + logf(v) + pow(v, 2) + pow(2, v) + pow(10, v) + cbrt(v) + atan2(v, 2) + hypot(v, 1) + fmax(v, 1);
    totals[i] = lround(v) + !!isnan(v) + !!isinf(1 / x[i]) + (v < INFINITY) + __builtin_popcount(i) + abs(9 - i);
  }
}
void plane_pointers(void) { // left: is not the same throughout the region
  double *rows[] = {x, y, z}, **planes[] = {rows, rows + 1};
#pragma weft
  for (int i = 0; i < 2; i++)
    for (int j = 0; j < 2; j++) planes[i][j][0] += 1;
}
void swapped_pointers(void) { // left: does not always point into the same array
  double *a = x, *b = y;
#pragma weft
  for (int i = 0; i < 3; i++) { a[i] = b[i]; double *t = a; a = b; b = t; }
}
void residues_in_conditions(void) {
  // The exact range of `i` under these conditions is beyond isl's quota.
  int start = size, end = one, limit = size / 9;
#pragma weft
  for (int i = 0; i < size; i++)
    for (int j = start; j >= end; j -= 3)
      ptotals[i] += (j & 7) > i || (j & 7) > limit ? 1 : pkeys[i];
}
void row_pointers(void) {
  double *a[20], *b[20], *c[20];
  for (int i = 0; i < 20; i++) a[i] = px + 30 * i, b[i] = py + 21 * i, c[i] = pz + 25 * i;
#pragma weft
  for (int i = 0; i < size / 3; i++)
    for (int j = 0; j < size / 3; j++)
      for (int k = 0; k < size / 3; k++) c[i][j] += a[i][k] * b[k][j] + b[0][j];
}
void interleaved_rows_of_structs(void) {
  Vector from[12], to[12];
  from[0].values = to[11].values = NULL;
  for (int i = 1; i < 12; i++) from[i].values = px + 130 * i, to[i - 1].values = px + 130 * i + 65;
#pragma weft
  for (int i = 1; i < 12 * one; i++) {
    double *row = from[i].values;
    for (int j = 0; j < size; j++) to[i - 1].values[j] = row[j] + row[j + 4];
  }
}
void overlapping_interleaved_rows(void) { // falls back: arrays overlap
  double *a[12], *b[12];
  for (int i = 0; i < 12; i++) a[i] = px + 130 * i, b[i] = a[i] + 60;
#pragma weft
  for (int i = 0; i < 12; i++)
    for (int j = 0; j < size; j++) a[i][j] = b[i][size - 1 - j] + 1;
}
void permuted_rows(void) { // falls back: rows are not evenly spaced
  double *a[12];
  for (int i = 0; i < 12; i++) a[i] = px + 64 * (i * 5 % 12);
#pragma weft
  for (int i = 1; i < 12; i++)
    for (int j = 0; j < size; j++) a[i][j] += a[i - 1][j];
}
void rows_that_overlap(void) { // falls back: rows are not evenly spaced
  double *a[12];
  for (int i = 0; i < 12; i++) a[i] = px + 60 * i;
#pragma weft
  for (int i = 0; i < 12; i++)
    for (int j = 0; j < size; j++) a[i][j] += j + 1;
}
void indirect_row(void) { // left: a subscript of the row pointers 'a' is not affine
  double *a[50];
  for (int i = 0; i < 50; i++) a[i] = px + 64 * i;
#pragma weft
  for (int j = 0; j < size; j++) z[j] = a[keys[j]][j];
}
void external_call(void) { // left: it calls 'rand'
#pragma weft
  for (int i = 0; i < 3; i++) totals[i] = rand();
}
void recursion(void) { // left: 'factorial' is recursive
#pragma weft
  for (int i = 0; i < 5; i++) totals[i] = factorial(i);
}
void early_return(void) { // left: a jump leaves the region
#pragma weft
  for (int i = 0; i < N; i++) if (x[i]++ > 4) return;
}
void volatile_member(void) { // left: is volatile
  struct { volatile int flag; } device = {1};
#pragma weft
  for (int i = 0; i < N; i++) totals[i] = device.flag;
}
void union_member(void) { // left: a member of a union
  union { float f; int i; } bits;
#pragma weft
  for (int i = 0; i < N; i++) bits.f = x[i], totals[i] = bits.i;
}
void reads_errno(void) { // left: uses 'errno'
  errno = 0;
#pragma weft
  for (int i = 0; i < 9; i++) z[i] = log(x[i]) > 0;
  totals[0] = errno;
}
"""


def build_and_run(command, source):
    program = source.with_suffix("")
    flags = ["-O2", "-ffp-contract=off", "-w"]
    build = subprocess.run(
        [*command, *flags, source, "-o", program, "-lm"],
        capture_output=True,
        text=True,
        check=False,
    )
    assert build.returncode == 0, build.stderr
    run = subprocess.run([program], capture_output=True, text=True, check=True, timeout=60)
    return run.stdout.splitlines(), build.stderr, run.stderr


def check_compiler(compiler, directory):
    names = re.findall(r"^void (\w+)\(void\)", CASES, re.MULTILINE)
    calls = "".join(f'reset(); {name}(); report("{name}");\n' for name in names)
    source = Path(directory, "cases.c")
    source.write_text(f"{PRELUDE}{CASES}int main(void) {{\n{calls}}}\n")
    expected, _, _ = build_and_run([compiler], source)
    actual, diagnostics, fallbacks = build_and_run(
        ["weft", "cc", "--remarks", "--report-fallbacks", compiler], source
    )
    assert actual == expected, set(actual) ^ set(expected)
    warnings = re.findall(r"warning: .*", diagnostics)
    print(*warnings, fallbacks, sep="\n")
    for name in names:
        outcome, reason = re.search(rf"void {name}\(void\) {{(?: // (.*?): (.*))?", CASES).groups()
        is_compiled = re.search(rf"remark: compiled as the kernel weft_\d+_{name}\b", diagnostics)
        fallback = re.search(rf"weft_\d+_{name}: the original loop runs: (.*)", fallbacks)
        if outcome == "left":
            assert not is_compiled and any(reason in warning for warning in warnings), name
        else:
            assert is_compiled, name
            assert (fallback and reason in fallback[1]) if outcome else not fallback, name


with tempfile.TemporaryDirectory() as scratch:
    check_compiler("gcc", scratch)
    check_compiler("clang-22", scratch)
