#!/usr/bin/env python3
"""Draws the table that `qed export --chip` prints: plot_offloading.py <TABLE >PLOT.svg"""

import math
import sys

WIDTH, HEIGHT, MARGIN, PEARSON_STEP = 420, 240, 60, 0.05


def main() -> None:
    points = [tuple(map(float, line.split())) for line in sys.stdin.readlines()[1:]]
    low = math.floor(min(pearson for _, pearson in points) / PEARSON_STEP)
    high = math.floor(max(pearson for _, pearson in points) / PEARSON_STEP) + 1

    def place(share: float, pearson: float) -> tuple[int, int]:
        return round(WIDTH * share), round(HEIGHT * (high - pearson / PEARSON_STEP) / (high - low))

    def label(x: int, y: int, text: str, anchor: str = "middle") -> None:
        print(f"<text x='{x}' y='{y}' text-anchor='{anchor}'>{text}</text>")

    print(
        f"<svg xmlns='http://www.w3.org/2000/svg' width='{WIDTH + 2 * MARGIN}' "
        f"height='{HEIGHT + 2 * MARGIN}' font-family='sans-serif' font-size='12'>\n"
        f"<rect width='100%' height='100%' fill='white'/>\n"
        f"<g transform='translate({MARGIN} {MARGIN})'>"
    )
    label(0, -20, "Pearson of the HTERs that chip and host give together", "start")
    for step in range(low, high + 1):
        _, y = place(0, step * PEARSON_STEP)
        print(f"<path d='M0 {y}H{WIDTH}' stroke='#ddd'/>")
        label(-6, y + 4, f"{step * PEARSON_STEP:.2f}", "end")
    for percent in range(0, 101, 25):
        label(WIDTH * percent // 100, HEIGHT + 18, f"{percent}%")
    label(WIDTH // 2, HEIGHT + 38, "segments offloaded to the host")
    line = " ".join(f"{x},{y}" for x, y in (place(*point) for point in points))
    print(f"<polyline points='{line}' fill='none' stroke='#0072b2' stroke-width='2'/>\n</g></svg>")


if __name__ == "__main__":
    main()
