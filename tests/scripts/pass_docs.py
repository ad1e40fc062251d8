#!/usr/bin/env python3
"""Checks that the examples in docs/passes/ are true, and that docs/passes.md lists every pass.

An example is a `weft opt ...` in backticks, then an mlir block with the input and one with the
output. Value names, aliases and layout are free. With --update, wrong outputs and the index are
rewritten.
"""

import re
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

INDEX = Path("docs/passes.md")
TABLE_HEAD = "| Pass | Does |\n|---|---|\n"
EXAMPLE = re.compile(
    r"`weft opt (?P<flags>[^`\n]*)`(?:(?!```|`weft opt |\n#).)*"
    r"```mlir\n(?P<before>(?:(?!```).)*)```(?:(?!```|\n#).)*"
    r"```mlir\n(?P<after>(?:(?!```).)*)```",
    re.DOTALL,
)


def run_opt(text: str, *flags: str) -> str:
    command = ["weft", "opt", "--mlir-print-local-scope", *flags]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    return done.stdout if done.returncode == 0 else f"// fails on {text}{done.stderr}"


def strip_module(text: str) -> str:
    module = re.fullmatch(r"module \{\n(.*\n)\}[^\n]*\n", text, re.DOTALL)
    return textwrap.dedent(module[1]) if module else text


def regenerate_example(example: re.Match[str]) -> str:
    output = run_opt(example["before"], *shlex.split(example["flags"]))
    if output == run_opt(example["after"]) and not output.startswith("// fails"):
        return example[0]
    return f"{example.string[example.start() : example.start('after')]}{strip_module(output)}```"


def format_index_row(name: str, summary: str, pages: list[Path]) -> str:
    for page in pages:
        if re.search(rf"`weft opt [^`\n]*(?<![\w-])-*{name}(?![\w-])", page.read_text()):
            return f"| [`--{name}`](passes/{page.name}) | {summary} |\n"
    return f"| `--{name}` | {summary} |\n"


def regenerate_index(pages: list[Path]) -> str:
    listing = run_opt("", "--help").partition("\nPasses")[2]
    passes = re.findall(r"^  --(\S+)\s+(.*)$", listing, re.MULTILINE)
    rows = "".join(format_index_row(name, summary, pages) for name, summary in passes)
    return INDEX.read_text().partition(TABLE_HEAD)[0] + TABLE_HEAD + rows


def main() -> int:
    pages = sorted(Path("docs/passes").glob("*.md"))
    expected = {page: EXAMPLE.sub(regenerate_example, page.read_text()) for page in pages}
    expected[INDEX] = regenerate_index(pages)
    stale = [page for page, text in expected.items() if text != page.read_text()]
    for page in stale:
        if "--update" in sys.argv:
            page.write_text(expected[page])
        else:
            subprocess.run(["diff", "-u", page, "-"], input=expected[page], text=True, check=False)
    empty = [page for page in pages if not EXAMPLE.search(page.read_text())]
    for page in empty:
        print(f"{page} has no example")
    return bool(empty) or (bool(stale) and "--update" not in sys.argv)


if __name__ == "__main__":
    sys.exit(main())
