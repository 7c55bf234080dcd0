"""The README's chart: each workload's time over its limit, for kerf and its peers."""

import math
from collections.abc import Callable, Iterator
from html import escape
from typing import NamedTuple

from results import Workload

WIDTH, LEFT, RIGHT, TOP, ROW = 820, 215, 795, 84, 14
STYLE = "text{font:11px sans-serif;fill:#24292f}line{stroke:#d8dee4}"


class Series(NamedTuple):
    title: str
    mark: str  # an SVG element around the origin; the shapes differ for readers who cannot tell the colours
    times: Callable[[Workload], list[float]]


def _peers(*names: str) -> Callable[[Workload], list[float]]:
    return lambda w: [w.peers[name] for name in names if name in w.peers]


SERIES = [
    Series("PyTorch eager", '<path d="M-3.5-3.5h7v7h-7z" fill="#8c959f"/>', _peers("eager")),
    Series(
        "the better of torch.compile and JAX",
        '<path d="M0-5l5 9h-10z" fill="#e69f00"/>',
        _peers("compile", "jax"),
    ),
    Series("kerf", '<circle r="4" fill="#0072b2"/>', lambda w: [w.us]),
]


def _text(x: float, y: float, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}">{escape(words)}</text>'


def _mark(x: float, y: float, series: Series) -> str:
    return f'<g transform="translate({x:.1f} {y:.0f})">{series.mark}</g>'


def _plot(results: list[Workload]) -> Iterator[str]:
    points = [
        (row, s, math.log2(min(s.times(w)) / w.limit_us))
        for row, w in enumerate(results)
        for s in SERIES
        if s.times(w)
    ]
    low = min(0, *(octave for _, _, octave in points)) - 0.15
    high = max(1, *(octave for _, _, octave in points)) + 0.15

    def x(octave: float) -> float:
        return LEFT + (RIGHT - LEFT) * (octave - low) / (high - low)

    for tick in range(math.ceil(low), math.floor(high) + 1):
        yield f'<line x1="{x(tick):.0f}" x2="{x(tick):.0f}" y1="{TOP - 10}" y2="{TOP + ROW * len(results)}"/>'
        yield _text(x(tick), TOP - 15, f"{2**tick:g}x" if tick else "limit", "middle")
    for row, w in enumerate(results):
        yield f'<line x1="{LEFT}" x2="{RIGHT}" y1="{TOP + ROW * row}" y2="{TOP + ROW * row}" opacity=".4"/>'
        yield _text(LEFT - 8, TOP + ROW * row + 4, w.name, "end")
    for row, series, octave in points:
        yield _mark(x(octave), TOP + ROW * row, series)


def svg(results: list[Workload], machine: str) -> str:
    height = TOP + ROW * len(results) + 8
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" viewBox="0 0 {WIDTH} {height}">',
        f'<style>{STYLE}</style><rect width="100%" height="100%" fill="#fff"/>',
        _text(16, 22, f"Time over the memory limit (less is better): {machine}"),
    ]
    for x, series in zip((LEFT + 320, LEFT + 80, LEFT), SERIES, strict=True):
        lines += [_mark(x, 42, series), _text(x + 10, 46, series.title)]
    return "\n".join([*lines, *_plot(results), "</svg>", ""])
