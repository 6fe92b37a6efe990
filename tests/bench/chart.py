"""The benchmark's ratios as one SVG chart."""
import math
from html import escape
from typing import NamedTuple

LABELS, PLOT, MARGIN, TOP, LINE = 590, 400, 12, 56, 15  # in pixels
BETTER, WORSE, MISSED, INK, GRID = "#2a7ab0", "#d9902f", "#c0392b", "#222", "#ddd"


class Ratio(NamedTuple):
    """Both numbers are packd's cost over the other's, so less is better. `target` is 0 if there is none."""
    label: str
    cost: float
    target: float


def text(x: float, y: float, anchor: str, words: str) -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{INK}">{escape(words)}</text>'


def line(x: float, top: float, bottom: float, colour: str, width: int) -> str:
    return f'<path d="M{x:.0f} {top:.0f}V{bottom:.0f}" stroke="{colour}" stroke-width="{width}"/>'


def draw(ratios: list[Ratio]) -> str:
    powers = [0, *(math.log10(value) for ratio in ratios for value in (ratio.cost, ratio.target) if value)]
    least, most = math.floor(min(powers)), math.floor(max(powers)) + 1
    width, height = LABELS + PLOT + 2 * MARGIN, TOP + LINE * len(ratios) + MARGIN

    def place(value: float) -> float:
        return LABELS + PLOT * (math.log10(value) - least) / (most - least)

    shapes = [f'<rect width="{width}" height="{height}" fill="#fff"/>',
              text(width - MARGIN, 20, "end", "packd's cost over the other's. Left is better; a tick is the target.")]
    for power in range(least, most + 1):
        shapes.append(line(place(10**power), TOP - 4, height - MARGIN, GRID if power else INK, 1))
        shapes.append(text(place(10**power), TOP - 10, "middle", f"1/{10**-power:,}" if power < 0 else f"{10**power}"))
    for number, ratio in enumerate(ratios):
        top = TOP + LINE * number
        left, right = sorted([place(ratio.cost), place(1)])
        colour = MISSED if 0 < ratio.target < ratio.cost else BETTER if ratio.cost <= 1 else WORSE
        shapes.append(text(LABELS - MARGIN, top + LINE - 4, "end", ratio.label))
        shapes.append(f'<rect x="{left:.0f}" y="{top + 3}" width="{max(right - left, 1):.0f}" height="{LINE - 6}" '
                      f'fill="{colour}"/>')
        if ratio.target:
            shapes.append(line(place(ratio.target), top + 1, top + LINE - 1, INK, 2))
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
                      'font-family="sans-serif" font-size="10">', *shapes, "</svg>\n"])
