#!/usr/bin/python3
"""Generates seeded C loop programs, and compares their output with and without `weft cc`.

Each program is one function with a marked region. It is well defined by construction: the generator
tracks the interval of every integer. A driver calls it with several sizes, with and without overlapping
arguments, and prints a hash of all memory. Files alternate between the compilers.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

MAX_SIZE = 24  # of the parameters n, m and count
MAX_OFFSET = 1000  # of a subscript from a pointer, in either direction
ROW_COUNT = 40
INTEGERS = {
    "_Bool": (0, 1),
    "signed char": (-(2**7), 2**7 - 1),
    "unsigned char": (0, 2**8 - 1),
    "short": (-(2**15), 2**15 - 1),
    "unsigned short": (0, 2**16 - 1),
    "int": (-(2**31), 2**31 - 1),
    "unsigned": (0, 2**32 - 1),
    "long": (-(2**63), 2**63 - 1),
    "unsigned long": (0, 2**64 - 1),
}
FLOATS = ["float", "double"]
TYPES = [*INTEGERS, *FLOATS]
FIELDS = {"x": "float", "y": "float", "tag": "short", "weight": "double", "rank": "int"}
GLOBALS = {"global_scale": "double", "global_count": "int", "global_hash": "unsigned"}

PRELUDE = f"""#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
typedef struct {{ float x, y; short tag; double weight; int rank; }} Record;
typedef struct {{ int length; float gain; Record *records; }} Table;
{"".join(f"{element} {name};" for name, element in GLOBALS.items())}
static Record records[{2 * MAX_OFFSET + 1}];
static int starts[{2 * MAX_OFFSET + 1}];
static inline double blend(double a, double b) {{ return a * 0.25 + b; }}
static int clamp(int v, int low, int high) {{ if (v < low) return low; if (v > high) return high; return v; }}
static unsigned mix(unsigned x) {{ for (int r = 0; r < 3; r++) {{ if (x % 7 == 0) return x + r; x = x * 33 ^ x >> 5; }} return x; }}
static void accumulate(unsigned *total, unsigned x) {{ *total += x; }}
unsigned long digest, state;
static unsigned long draw(void) {{ state = state * 6364136223846793005ul + 1442695040888963407ul; return state ^ state >> 29; }}
__attribute__((noinline)) static void hash_integer(unsigned long x) {{ digest = (digest ^ x ^ digest >> 31) * 0x100000001b3ul; }}
__attribute__((noinline)) static void hash_real(double x) {{
  unsigned long bits = 1;
  if (x == x) memcpy(&bits, &x, 8);
  hash_integer(bits);
}}
"""


@dataclass
class Expression:
    text: str
    type: str
    low: int = 0  # the bounds of an integer
    high: int = 0


def make_value(text, element):
    return Expression(text, element, *INTEGERS.get(element, (0, 0)))


def convert_value(x, element):
    low, high = INTEGERS.get(element, (0, 0))
    text = f"({element})({x.text})"
    if x.type in FLOATS and element in INTEGERS:
        return convert_value(
            Expression(f"(fabs({x.text}) < 99 ? (int)({x.text}) : 5)", "int", -99, 99), element
        )
    return (
        Expression(text, element, x.low, x.high)
        if low <= x.low and x.high <= high
        else make_value(text, element)
    )


def find_common_type(a, b):
    return max("int", a.type, b.type, key=TYPES.index)


def pool_name(element):
    return "pool_" + element.replace(" ", "_")


def hash_call(text, element):
    return f"hash_{'real' if element in FLOATS else 'integer'}({text});"


class Program:
    def __init__(self, seed):
        self.rng = rng = random.Random(seed)
        self.name = f"program_{seed}"
        self.element, self.other = rng.choice(TYPES + FLOATS * 3 + ["int"]), rng.choice(TYPES)
        self.pointers = {"a": self.element, "b": self.element, "c": self.other}
        self.scalars = {f"s{i}": rng.choice([self.element, *TYPES]) for i in range(3)}
        self.is_restrict, self.has_vla = rng.random() < 0.25, rng.random() < 0.5
        self.irregularity = rng.choice([0, 0, 0.15, 0.4])
        self.counters = []  # in scope
        self.locals = {}  # name -> type, in scope
        self.declarations, self.outputs = [], []
        self.name_count = 0
        self.body = "\n".join(self.generate_loop(0) for _ in range(rng.choice([1, 1, 2])))

    def is_irregular(self):
        return self.rng.random() < self.irregularity

    def create_name(self, prefix):
        self.name_count += 1
        return f"{prefix}{self.name_count}"

    def generate_size(self):
        sizes = [
            ("n", -2, MAX_SIZE),
            ("m", -2, MAX_SIZE),
            ("n", -2, MAX_SIZE),
            ("(int)count", 0, MAX_SIZE),
        ]
        sizes += [
            ("(n / 2)", -1, MAX_SIZE),
            ("MIN(n, m)", -2, MAX_SIZE),
            ("table->length", 0, MAX_SIZE),
        ]
        constant = self.rng.randrange(MAX_SIZE)
        text, low, high = self.rng.choice([*sizes, (str(constant), constant, constant)])
        return Expression(text, "int", low, high)

    def generate_affine(self):
        """An `int` expression of the counters, or a single counter of any type."""
        rng = self.rng
        if not self.counters or rng.random() < 0.1:
            return self.generate_size()
        x, y = rng.choice([*self.counters, self.counters[-1]]), rng.choice(self.counters)
        k, size = rng.randint(1, 4), self.generate_size()
        i, j = (z.text if z.type == "int" else f"(int){z.text}" for z in (x, y))
        products = [p * q for p in (x.low, x.high) for q in (size.low, size.high)]
        choices = [
            (f"{i} + {k}", x.low + k, x.high + k),
            (f"{i} - {k}", x.low - k, x.high - k),
            (f"{k} * {i}", k * x.low, k * x.high),
            (f"{i} + {j}", x.low + y.low, x.high + y.high),
            (f"{size.text} - {i}", size.low - x.high, size.high - x.low),
            (f"{i} * {size.text} + {j}", min(products) + y.low, max(products) + y.high),
            (f"{i} / {k}", min(x.low, 0), max(x.high, 0)),
            (f"{i} % {k + 1}", -k if x.low < 0 else 0, k),
            (f"{i} & 7", 0, 7),
        ]
        text, low, high = rng.choice(choices)
        return x if rng.random() < 0.5 else Expression(f"({text})", "int", low, high)

    def generate_subscript(self, low, high):
        if not self.is_irregular():
            for _ in range(8):
                x = self.generate_affine()
                if low <= x.low and x.high <= high:
                    return x.text
                if low <= x.low + 6 and x.high + 6 <= high:
                    return f"(int){x.text} + 6"
        x = self.generate_integer(1).text
        return self.rng.choice(
            [
                f"(unsigned)({x}) % {high + 1}",
                f"({x}) & 7",
                f"clamp({x}, {low}, {high})",
                f"MAX(MIN((int)({x}), 7), 0)",
            ]
            + [f"starts[{self.generate_affine().text} & 31] & 7"] * (high < 99)
            + [f"starts[(unsigned char){self.generate_affine().text}]"] * (high >= 99)
        )

    def generate_lvalue(self):
        rng = self.rng
        kind = rng.choice(
            ["pointer"] * 5 + ["matrix"] * 3 + ["scalar", "scalar", "record", "global"]
        )
        if kind == "pointer":
            name = rng.choice(list(self.pointers))
            return make_value(
                f"{name}[{self.generate_subscript(-MAX_OFFSET, MAX_OFFSET)}]", self.pointers[name]
            )
        if kind == "matrix":
            row, column = (self.generate_subscript(0, ROW_COUNT - 1) for _ in range(2))
            return make_value(f"{rng.choice('AB')}[{row}][{column}]", self.element)
        if kind == "record":
            field = rng.choice(list(FIELDS))
            return make_value(
                f"table->records[{self.generate_subscript(-MAX_OFFSET, MAX_OFFSET)}].{field}",
                FIELDS[field],
            )
        names = GLOBALS if kind == "global" else self.scalars | self.locals
        return make_value(*rng.choice(list(names.items())))

    def generate_integer(self, depth):
        x = self.generate_expression(depth)
        return convert_value(x, self.rng.choice(list(INTEGERS))) if x.type in FLOATS else x

    def generate_condition(self, depth):
        rng = self.rng
        if depth and rng.random() < 0.35:
            left, right = self.generate_condition(depth - 1), self.generate_condition(depth - 1)
            return rng.choice(
                [f"({left} && {right})", f"({left} || {right})", f"(!({left} && {right}))"]
            )
        is_affine = rng.random() < 0.55
        left, right = (
            self.generate_affine() if is_affine else self.generate_expression(0) for _ in range(2)
        )
        return f"({left.text} {rng.choice(['<', '<=', '>', '>=', '==', '!='])} {right.text})"

    def combine_values(self, operator, a, b):
        element = find_common_type(a, b)
        if element in FLOATS:
            return Expression(
                f"({a.text} {operator if operator in '+-*/' else '+'} {b.text})", element
            )
        if operator in "/%":
            return make_value(
                f"({a.text} {operator} ({convert_value(b, element).text} % 9 + 10))", element
            )
        if operator in ("<<", ">>"):
            a = (
                convert_value(a, "unsigned")
                if operator == "<<" and a.type != "unsigned long"
                else a
            )
            return make_value(f"({a.text} {operator} ({b.text} & 15))", find_common_type(a, a))
        if operator in "&|^" or element.startswith("unsigned"):
            return make_value(f"({a.text} {operator} {b.text})", element)
        compute = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}[operator]
        bounds = [compute(x, y) for x in (a.low, a.high) for y in (b.low, b.high)]
        if INTEGERS[element][0] <= min(bounds) and max(bounds) <= INTEGERS[element][1]:
            return Expression(f"({a.text} {operator} {b.text})", element, min(bounds), max(bounds))
        return self.combine_values(
            operator, convert_value(a, "unsigned long" if element == "long" else "unsigned"), b
        )

    def generate_call(self, x):
        rng = self.rng
        if x.type in INTEGERS:
            return rng.choice(
                [
                    make_value(f"mix({x.text})", "unsigned"),
                    make_value(f"abs((short)({x.text}))", "int"),
                ]
            )
        # Arguments are never constants, which a compiler evaluates with more precision than libm.
        argument, suffix = f"{x.text} + table->gain", "f" * (x.type == "float")
        name = rng.choice(
            ["sqrt", "fabs", "exp", "log", "sin", "tanh", "floor", "round", "pow", "fmod", "hypot"]
        )
        second = rng.choice([", 2", ", 1.5"]) if name in ("pow", "fmod", "hypot") else ""
        return rng.choice(
            [
                Expression(f"{name}{suffix}({argument}{second})", x.type),
                Expression(f"blend({argument}, 1)", "double"),
            ]
        )

    def generate_expression(self, depth):
        rng = self.rng
        if depth == 0 or rng.random() < 0.15:
            k = rng.choice([0, 1, 2, 3, -1, -7, 100, 70000])
            constants = [
                Expression(f"({k})", "int", k, k),
                Expression("0.3f", "float"),
                make_value("2654435761u", "unsigned"),
            ]
            choice = rng.random()
            return (
                self.generate_lvalue()
                if choice < 0.7
                else self.generate_affine()
                if choice < 0.85
                else rng.choice(constants)
            )
        a, b = self.generate_expression(depth - 1), self.generate_expression(depth - 1)
        kind = rng.choice(["binary"] * 8 + ["cast", "select", "extremum", "call", "truth"])
        if kind == "cast":
            return convert_value(a, rng.choice(TYPES))
        if kind == "select":
            return make_value(
                f"({self.generate_condition(1)} ? {a.text} : {b.text})", find_common_type(a, b)
            )
        if kind == "extremum":
            return make_value(
                f"{rng.choice(['MIN', 'MAX'])}({a.text}, {b.text})", find_common_type(a, b)
            )
        if kind == "truth":
            return Expression(self.generate_condition(1), "int", 0, 1)
        if kind == "call":
            return self.generate_call(a)
        return self.combine_values(rng.choice([*"+++--***/%&|^", "<<", ">>"]), a, b)

    def generate_assignment(self, target):
        value = self.generate_expression(self.rng.choice([1, 2, 2]))
        if target.type in INTEGERS and value.type in FLOATS:
            value = convert_value(value, "int")
        operator = self.rng.choice(["", "", "+", "-", "*" if target.type in FLOATS else "^"])
        if operator in ("+", "-") and find_common_type(target, value) in ("int", "long"):
            value = convert_value(value, "unsigned long")
        return f"{target.text} {operator}= {value.text};"

    def generate_statement(self, depth, may_jump):
        rng = self.rng
        if self.is_irregular() and rng.random() < 0.6:
            jumps = [f"if {self.generate_condition(1)} {jump};" for jump in may_jump]
            return rng.choice(
                [
                    *jumps,
                    *jumps,
                    f"accumulate(&global_hash, (short)({self.generate_integer(1).text}));",
                ]
            )
        kind = rng.choice(["assignment"] * 5 + ["loop"] * (3 if depth < 3 else 0) + ["if", "local"])
        if kind == "loop":
            return self.generate_loop(depth)
        if kind == "if":
            text = f"if ({self.generate_condition(1)}) {self.generate_block(depth + 1, may_jump)}"
            return text + (
                f" else {self.generate_block(depth + 1, may_jump)}" if rng.random() < 0.4 else ""
            )
        if kind == "local":
            name, element = self.create_name("t"), rng.choice([self.element, *TYPES])
            value = convert_value(self.generate_expression(1), element)
            if rng.random() < 0.2:
                self.locals[f"{name}[{rng.randrange(3)}]"] = element
                return f"{element} {name}[3] = {{{value.text}, 1}};"
            self.locals[name] = element
            return f"{element} {name} = {value.text};"
        return self.generate_assignment(self.generate_lvalue())

    def generate_block(self, depth, may_jump, first="", last=""):
        outer = dict(self.locals)
        count = self.rng.choice([1, 1, 2, 3] if depth < 2 else [1, 1, 2])
        statements = [
            first,
            *(self.generate_statement(depth, may_jump) for _ in range(count)),
            last,
        ]
        self.locals = outer
        return "{\n" + "".join(f"{statement}\n" for statement in statements if statement) + "}"

    def generate_limit(self):
        """An `int` between -4 and MAX_SIZE + 4."""
        x = self.generate_affine() if self.rng.random() < 0.4 else self.generate_size()
        if self.is_irregular():
            return f"starts[(unsigned char){x.text}]"
        if x.low < -4 or x.high > MAX_SIZE + 4:
            return f"MAX(0, MIN((int){x.text}, {self.generate_size().text}))"
        return f"(int){x.text}" if x.type != "int" else x.text

    def generate_loop(self, depth):
        rng = self.rng
        i, element = (
            self.create_name("i"),
            rng.choice(
                ["int"] * 6 + ["long", "short", "unsigned", "unsigned long", "unsigned char"]
            ),
        )
        is_unsigned = element.startswith("unsigned")
        start, end = rng.choice(["0", "0", "0", "1", self.generate_limit()]), self.generate_limit()
        if is_unsigned:
            start, end = (x if x.isdigit() else f"MAX({x}, 0)" for x in (start, end))
            end = rng.choice([end, "count"])
        step = rng.choice(["1", "1", "1", "2", "3", "stride"])
        declaration = f"{element} "
        if rng.random() < 0.3:
            self.declarations.append(f"{element} {i} = 3;")
            self.outputs += [(i, element)] * (rng.random() < 0.5)
            declaration = ""
        forms = [
            (f"for ({declaration}{i} = {start}; {i} < {end}; {i}++) @", ""),
            (f"for ({declaration}{i} = {start}; {i} < {end}; ++{i}) @", ""),
            (f"for ({declaration}{i} = {start}; {i} <= {end}; {i} += {step}) @", ""),
            (f"for ({declaration}{i} = {end}; {i} > {start}; {i}--) @", ""),
            (f"for ({declaration}{i} = {end}; {i}-- > {start};) @", ""),
            (f"for ({declaration}{i} = 0; {i} != ({element})count; {i} = {i} + 1) @", ""),
            (f"for ({declaration}{i} = {start}; {i} + 2 <= {end} && {i} < 19; {i} += 2) @", ""),
            (f"{{ {declaration}{i} = {start}; while ({i} < {end}) @ }}", f"{i} += {step};"),
            (f"{{ {declaration}{i} = {start}; do @ while (++{i} < {end}); }}", ""),
            (f"{{ {declaration}{i} = count; while ({i}--) @ }}", ""),
        ]
        if not is_unsigned:
            forms += [(f"for ({declaration}{i} = {end}; {i} >= {start}; {i} -= {step}) @", "")] * 2
        header, last = rng.choice(forms + forms[:1] * 6)
        is_never_negative = is_unsigned or start.isdigit()
        self.counters.append(Expression(i, element, 0 if is_never_negative else -4, MAX_SIZE + 4))
        if self.is_irregular() and "while" not in header and f"{i} < " in header:
            header = header.replace(
                f"{i} < {end};", f"{i} < {end} && {self.generate_condition(0)};"
            )
        first, prefix = "", ""
        if rng.random() < 0.2:
            first, prefix = self.generate_cursor(depth)
        body = self.generate_block(depth + 1, ["break"] + ["continue"] * (not last), first, last)
        self.counters.pop()
        return prefix + header.replace("@", body)

    def generate_cursor(self, depth):
        """Returns a statement that advances a pointer or an index, and one that initializes it."""
        rng = self.rng
        name, array = self.create_name("p"), rng.choice("ab")
        is_pointer, advance = rng.random() < 0.6, rng.choice(["++", "++", "--"])
        start = array if is_pointer else "0"
        self.declarations.append(
            f"{self.element + ' *' if is_pointer else 'int '}{name} = {start};"
        )
        self.outputs += [(f"{name} - {start}", "long")] * (rng.random() < 0.5)
        target = f"*{name}{advance}" if is_pointer else f"{array}[{name}{advance}]"
        statement = self.generate_assignment(make_value(target, self.element))
        if self.is_irregular():
            statement = f"if {self.generate_condition(0)} {statement}"
        # Without the reset it advances at most (MAX_SIZE + 9)^2 times.
        resets = (depth > 1 or rng.random() < 0.5) and not (is_pointer and self.is_restrict)
        if depth > 1 and not resets:
            return "", ""
        return statement, f"{name} = {start} + {rng.choice(['0', '3', 'n'])}; " * resets

    def write_function(self):
        qualifier = "restrict " * self.is_restrict
        row_length = "width" if self.has_vla else ROW_COUNT
        parameters = [f"{element} *{qualifier}{name}" for name, element in self.pointers.items()]
        parameters += [
            f"{self.element} {name}[{qualifier}{ROW_COUNT}][{row_length}]" for name in "AB"
        ]
        outputs = self.outputs + [item for item in self.scalars.items() if self.rng.random() < 0.7]
        return "\n".join([
            f"__attribute__((noinline)) void {self.name}(int n, int m, size_t count, int stride, int width, Table *table, {', '.join(parameters)}) {{",
            *(f"{element} {name} = {index};" for index, (name, element) in enumerate(self.scalars.items())),
            *self.declarations,
            "#pragma scop",
            self.body,
            "#pragma endscop",
            *(hash_call(*output) for output in outputs),
            "}",
        ])  # fmt: skip

    def write_calls(self):
        rng = self.rng
        pool, other = pool_name(self.element), pool_name(self.other)
        lines = []
        for is_small, overlaps in [(False, False), (True, False), (False, not self.is_restrict)]:
            n, m, count, length = (
                rng.randint(-2, 3) if is_small else rng.randint(9, MAX_SIZE) for _ in range(4)
            )
            b, second = (
                (f"{pool}[0] + {rng.randint(0, 3)}", f"{pool}[3] + {rng.choice([0, 1, ROW_COUNT])}")
                if overlaps
                else (f"{pool}[1]", f"{pool}[4]")
            )
            arguments = f"{pool}[0] + 1200, {b} + 1200, {other}[2] + 1200, (void *){pool}[3], (void *)({second})"
            table = f"&(Table){{{abs(length)}, 0.7f, records + {MAX_OFFSET}}}"
            lines.append(
                f"reset(); fill_{pool}(); fill_{other}(); "
                f"{self.name}({n}, {m}, {abs(count)}, {rng.randint(1, 3)}, {ROW_COUNT + rng.randint(0, 3)}, {table}, {arguments}); "
                f'hash_{pool}(); hash_{other}(); report("{self.name}");'
            )
        return "\n".join(lines)


def write_driver():
    lines = []
    for element in TYPES:
        pool = pool_name(element)
        value = (
            "(long)(draw() % 2001 - 1000) / 256.0"
            if element in FLOATS
            else "draw() & 1"
            if element == "_Bool"
            else "draw() >> draw() % 64"
        )
        loop = "for (int i = 0; i < 5; i++) for (int j = 0; j < 2400; j++)"
        lines += [
            f"static {element} {pool}[5][2400];",
            f"__attribute__((noinline)) static void fill_{pool}(void) {{ {loop} {pool}[i][j] = {value}; }}",
            f"__attribute__((noinline)) static void hash_{pool}(void) {{ {loop} {hash_call(f'{pool}[i][j]', element)} }}",
        ]
    loop = f"for (int i = 0; i <= {2 * MAX_OFFSET}; i++)"
    fields = " ".join(hash_call(f"records[i].{name}", element) for name, element in FIELDS.items())
    return "\n".join([
        *lines,
        "__attribute__((noinline)) static void reset(void) { digest = state = 1; global_scale = 0.5; global_count = 3; global_hash = 9;",
        f"  {loop} records[i] = (Record){{i * 0.01f, 2 - i % 5, i % 9, 1.0 / (i + 1), i % 31 - 9}}, starts[i] = draw() % {MAX_SIZE}; }}",
        f"__attribute__((noinline)) static void report(const char *name) {{ {loop} {{ {fields} }}",
        *(hash_call(*item) for item in GLOBALS.items()),
        'printf("%s %lx\\n", name, digest); fflush(stdout); }',
    ])  # fmt: skip


def write_source(seeds):
    programs = [Program(seed) for seed in seeds]
    functions = [program.write_function() for program in programs]
    calls = [program.write_calls() for program in programs]
    return "\n".join([PRELUDE, *functions, write_driver(), "int main(void) {", *calls, "}\n"])


def build_and_run(command, source):
    """Returns the lines of the program's output, and its and the build's diagnostics."""
    program = source.with_suffix("")
    build = subprocess.run(
        [*command, "-ffp-contract=off", "-w", source, "-o", program, "-lm"],
        capture_output=True,
        text=True,
        check=False,
    )
    if build.returncode:
        return [], f"the build fails with status {build.returncode}:\n{build.stderr}"
    run = subprocess.run([program], capture_output=True, text=True, timeout=60, check=False)
    return run.stdout.splitlines(), build.stderr + run.stderr


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--weft", default=f"{os.environ.get('WEFT_BUILD_DIR', 'build')}/weft")
    parser.add_argument("--count", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0, help="of the first program")
    parser.add_argument("--programs-per-file", type=int, default=50)
    parser.add_argument("--compilers", nargs="+", default=["gcc -O1", "clang-22 -O1"])
    parser.add_argument("--print", action="store_true", help="only print the source")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    if options.print:
        print(write_source(seeds))
        return 0
    os.environ["WEFT_VERIFY_SCHEDULES"] = "1"
    failure_count = declined_count = fallback_count = 0
    for index, first in enumerate(range(0, options.count, options.programs_per_file)):
        batch = seeds[first : first + options.programs_per_file]
        compiler = options.compilers[index % len(options.compilers)].split()
        with tempfile.TemporaryDirectory() as directory:
            source = Path(directory, "programs.c")
            source.write_text(write_source(batch))
            expected, diagnostics = build_and_run(compiler, source)
            assert len(expected) == 3 * len(batch), (
                f"seeds {batch} do not run without Weft: {diagnostics}"
            )
            actual, diagnostics = build_and_run(
                [options.weft, "cc", "--no-cache", "--report-fallbacks", *compiler], source
            )
        declined_count += diagnostics.count("warning: the region")
        # A nest within a declined region reports small arrays each time that it runs.
        fallback_count += diagnostics.count("the original loop runs")
        fallback_count -= diagnostics.count("the arrays are small")
        failures = sorted(
            {line.split()[0] for line, other in zip(expected, [*actual, None]) if line != other}
        )
        if failures or "the file is left" in diagnostics:
            failure_count += max(len(failures), 1)
            print(
                f"{compiler[0]}, seeds {batch.start} to {batch.stop - 1}: {', '.join(failures)}",
                flush=True,
            )
            print(
                "\n".join(
                    line for line in diagnostics.splitlines() if "the original loop" not in line
                )[:1500]
            )
        done_count = first + len(batch)
        print(
            f"{done_count} programs: {failure_count} differ, {declined_count} are left to the compiler; "
            f"{fallback_count} of {3 * done_count} calls run the original loop",
            flush=True,
        )
    # A translator that declines or falls back too often would pass without being tested.
    return int(
        failure_count > 0
        or declined_count > options.count // 10
        or fallback_count > options.count * 3 // 2
    )


if __name__ == "__main__":
    sys.exit(main())
