#!/usr/bin/python3
"""Draws race.py's table, read from stdin, as an SVG bar chart on stdout."""

import math
import sys

ROW, LEFT, DOUBLING, TOP = 16, 120, 100, 40


def to_x_coordinate(ratio):
    return LEFT + DOUBLING * math.log2(ratio / 0.5)


def format_label(x, y, words, anchor="start"):
    return f'<text x="{x:.0f}" y="{y}" text-anchor="{anchor}">{words}</text>'


def main():
    lines = [line.split() for line in sys.stdin if not line.startswith(("ms,", "weft is"))]
    rows = sorted(((float(cells[-1]), cells[0]) for cells in lines), reverse=True)
    width, bottom = to_x_coordinate(rows[0][0]) + 60, TOP + ROW * len(rows)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{bottom + 10}"')
    print(' font-family="sans-serif" font-size="11">')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(format_label(LEFT, 14, "Time of the fastest peer / time of Weft"))
    for power in range(int(math.log2(rows[0][0])) + 1):
        x = to_x_coordinate(2**power)
        print(f'<path d="M{x:.0f} {TOP - 4}V{bottom}" stroke="#ccc"/>')
        print(format_label(x, TOP - 8, f"{2**power}x", "middle"))
    for n, (ratio, name) in enumerate(rows):
        y, start, end = (
            TOP + ROW * n,
            min(to_x_coordinate(1), to_x_coordinate(ratio)),
            max(to_x_coordinate(1), to_x_coordinate(ratio)),
        )
        print(f'<path d="M{start:.0f} {y + 7}H{end:.0f}" stroke="#2a6fb0" stroke-width="11"/>')
        print(
            format_label(LEFT, y + 11, name, "end"), format_label(end + 4, y + 11, f"{ratio:.1f}")
        )
    print("</svg>")


if __name__ == "__main__":
    main()
