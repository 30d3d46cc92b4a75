"""Draws memory and CPU against revisions as SVG: plot.py build/bench/*.json > fleet.svg"""

import argparse
import html
import json
import math
from collections.abc import Iterator
from pathlib import Path

Points = list[tuple[float, float]]

PANELS = {"peak_memory_mib": "Peak memory, MiB", "cpu_percent": "Steady CPU, % of a core"}
COLOURS = {"kpad": "#0b6bcb", "other": "#c2570c"}
WIDTH, HEIGHT = 420, 300
LEFT, RIGHT, TOP, BOTTOM = 50, WIDTH - 40, 40, HEIGHT - 50


def ticks(largest: float) -> list[float]:
    """Round numbers from 0 to at least `largest`."""
    power = 10.0 ** math.floor(math.log10(largest / 5))
    step = next(factor * power for factor in (1, 2, 5, 10) if factor * power * 5 >= largest)
    return [step * count for count in range(math.ceil(largest / step) + 1)]


def text(x: float, y: float, words: str, anchor: str = "middle", colour: str = "#333") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{html.escape(words)}</text>'


def panel(title: str, series: dict[str, Points], names: dict[str, str]) -> Iterator[str]:
    across, up = (ticks(max(point[axis] for points in series.values() for point in points) or 1) for axis in (0, 1))

    def place(revisions: float, value: float) -> tuple[float, float]:
        return LEFT + (RIGHT - LEFT) * revisions / across[-1], BOTTOM - (BOTTOM - TOP) * value / up[-1]

    yield text(LEFT, TOP - 22, title, "start")
    yield text((LEFT + RIGHT) / 2, BOTTOM + 38, "revisions")
    for value in up:
        y = place(0, value)[1]
        yield f'<path d="M{LEFT} {y:.0f}H{RIGHT}" stroke="#ddd"/>' + text(LEFT - 6, y + 4, f"{value:,g}", "end")
    for revisions in across:
        yield text(place(revisions, 0)[0], BOTTOM + 18, f"{revisions:,g}")
    for name, points in series.items():
        places, colour = [place(*point) for point in points], COLOURS[name]
        line = " ".join(f"{x:.1f},{y:.1f}" for x, y in places)
        yield f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>'
        yield from (f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in places)
        yield text(places[-1][0], places[-1][1] - 8, f"{names[name]} {points[-1][1]:,.0f}", colour=colour)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("results", type=Path, nargs="+", help="the JSON files of `make bench`")
    parser.add_argument("--other", default="stock", help="what to call the other autoscaler")
    args = parser.parse_args()
    runs = sorted((json.loads(path.read_text()) for path in args.results), key=lambda run: int(run["revisions"]))

    size = f'width="{WIDTH * len(PANELS)}" height="{HEIGHT}"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">')
    print(f'<rect {size} fill="white"/>')
    for column, (figure, title) in enumerate(PANELS.items()):
        series: dict[str, Points] = {}
        for run in runs:
            for name in sorted(COLOURS.keys() & run["figures"].keys()):
                series.setdefault(name, []).append((run["revisions"], run["figures"][name][figure]))
        shapes = panel(title, series, {"kpad": "kpad", "other": args.other})
        print(f'<g transform="translate({column * WIDTH})">', *shapes, "</g>", sep="\n")
    print("</svg>")


if __name__ == "__main__":
    main()
