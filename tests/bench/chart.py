"""Draws results as bars on a logarithmic scale, in SVG for a light or a dark page."""

import math
from collections.abc import Sequence
from html import escape

from harness import Result

WIDTH, LEFT, RIGHT, ROW, TOP = 880, 430, 830, 20, 30
TICKS = (0.1, 0.3, 1, 3, 10, 30, 100)
STYLE = """text{font:12px sans-serif;fill:#1f2328}rect{fill:#2f6fde}.short{fill:#d9822b}
line{stroke:#8886}.goal{stroke:#1f2328;stroke-width:2}.page{fill:#fff}
@media(prefers-color-scheme:dark){text{fill:#e6edf3}.goal{stroke:#e6edf3}.page{fill:#0d1117}}"""


def x_of(ratio: float) -> int:
    share = math.log(ratio / TICKS[0]) / math.log(TICKS[-1] / TICKS[0])
    return round(LEFT + min(max(share, 0), 1) * (RIGHT - LEFT))


def bar(result: Result, y: int) -> str:
    label = escape(f"{result.work} / {result.against}".replace("`", ""))
    start, end = sorted((x_of(1), x_of(result.value)))
    goal = x_of(result.goal or result.value)
    mark = f'<line class="goal" x1="{goal}" x2="{goal}" y1="{y}" y2="{y + 16}"/>'
    colour = ' class="short"' if result.is_short() else ""
    return (f'<text x="{LEFT - 10}" y="{y + 12}" text-anchor="end">{label}</text>'
            f'<rect{colour} x="{start}" y="{y + 2}" width="{max(end - start, 1)}" height="12"/>'
            f'{mark if result.goal else ""}'
            f'<text x="{max(end, goal) + 6}" y="{y + 12}">{result.shown()}</text>')


def draw(results: Sequence[Result]) -> str:
    ratios = [result for result in results if result.unit == "x"]
    height = TOP + ROW * len(ratios) + 30
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {height}" role="img">',
             "<title>The speed of tagmill as a multiple of each peer's</title>",
             f'<style>{STYLE}</style><rect class="page" width="100%" height="100%"/>']
    for tick in TICKS:
        x = x_of(tick)
        parts.append(f'<line x1="{x}" x2="{x}" y1="{TOP - 6}" y2="{height - 28}"/>'
                     f'<text x="{x}" y="{TOP - 12}" text-anchor="middle">{tick}x</text>')
    parts += [bar(result, TOP + ROW * index) for index, result in enumerate(ratios)]
    parts.append(f'<text x="{LEFT}" y="{height - 10}">Speed as a multiple of the peer\'s. '
                 "A tick is the goal; orange falls short of it.</text></svg>\n")
    return "\n".join(parts)
