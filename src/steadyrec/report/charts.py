"""Line, point and bar charts as inline SVG. The macro `figure` shows one, and page.css has its colours and strokes.

A scan's page holds up to 2,000 charts, which is too many for a chart library. One of 40 stacked bars takes 0.3 ms here.
It took 64 ms in Vega-Lite and 63 ms in Matplotlib, and each of those adds about 100 MB to the install.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, Self

import numpy as np
import polars as pl
from markupsafe import Markup, escape
from numpy.typing import ArrayLike

from steadyrec.arrays import Floats

Unit = Literal["real", "whole", "percent"]

_COLOURS = 12  # the classes c0 to c11 in page.css
_CHARACTER, _LINE = 7, 14  # the most pixels that a label takes for each character, and for each line
_SHAPES = {
    "dot": "m-3 0a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "circle": "m-6 0a6 6 0 1 0 12 0a6 6 0 1 0-12 0",
    "square": "m-6 -6h12v12h-12z",
    "diamond": "m0 -6l6 6l-6 6l-6 -6z",
    "arrow": "m0 -9v-12m-4 4l4 -4l4 4",
}


class Axis(NamedTuple):
    start: float
    """The value at the left or at the bottom."""
    end: float
    ticks: Mapping[float, str]
    title: str = ""
    log: bool = False

    @classmethod
    def linear(
        cls, start: float, end: float, title: str, unit: Unit = "real", margin: float = 0, most: int = 8
    ) -> Self:
        """With up to `most` steps between round values. `margin` is a share of the span, added at both ends."""
        start, end = (start, end) if start != end else (start, start + (abs(start) or 1) / 10)
        start, end = start - margin * (end - start), end + margin * (end - start)
        low, high = sorted((start, end))
        least = max((high - low) / most, unit == "whole")
        power = math.floor(math.log10(least))
        step = next(each for each in np.array([1, 2, 5, 10]) * 10.0**power if each >= least * 0.999)
        digits = max(-math.floor(math.log10(step) + 0.001) - 2 * (unit == "percent"), 0)
        values = step * np.arange(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        spec = f"z,.{digits}{'%' if unit == 'percent' else 'f'}"
        return cls(start, end, {value: format(value, spec) for value in values.tolist()}, title)

    @classmethod
    def logarithmic(cls, counts: list[int], title: str) -> Self:
        """With a tick at each of the rising `counts`. The margin gives a single count some width too."""
        return cls(counts[0] / 1.2, counts[-1] * 1.2, {count: f"{count:,}" for count in counts}, title, log=True)

    def shares(self, values: ArrayLike) -> Floats:
        """How far along the axis each value lies, from 0 to 1. A value beyond an end is put at that end."""
        scaled = np.log if self.log else np.asarray
        start, end = scaled([self.start, self.end])
        return np.asarray(np.clip((scaled(np.asarray(values, float)) - start) / (end - start), 0, 1))


@dataclass
class Chart:
    """Marks are drawn in the order of the calls. A `colour` is a class of page.css. Points with a NaN are left out."""

    x: Axis
    y: Axis
    caption: str
    width: int = 360
    height: int = 200
    legend: list[tuple[str, str]] = field(default_factory=list)
    """Each entry's text, and the classes of its key."""
    _marks: list[str] = field(default_factory=list)

    def series(self, table: pl.DataFrame, column: str, names: Iterable[str]) -> Iterator[tuple[pl.DataFrame, str]]:
        """The rows of each name that occurs, and its colour, which follows from `names`. It joins the legend."""
        for number, name in enumerate(names):
            if len(rows := table.filter(pl.col(column) == name)):
                self.legend.append((name, f"c{number % _COLOURS}"))
                yield rows, self.legend[-1][1]

    def line(self, xs: ArrayLike, ys: ArrayLike, colour: str) -> None:
        self._add(f"line {colour}", "M" + "L".join(self._pixels(xs, ys)))

    def curve(self, xs: ArrayLike, ys: ArrayLike, lows: ArrayLike, highs: ArrayLike, colour: str) -> None:
        """A line with dots, and a band for its interval."""
        self._add(f"band {colour}", "M" + "L".join(self._pixels(xs, lows) + self._pixels(xs, highs)[::-1]))
        self.line(xs, ys, colour)
        self.points(xs, ys, colour)

    def points(self, xs: ArrayLike, ys: ArrayLike, colour: str, shape: str = "dot") -> None:
        self._add(f"{shape} {colour}", "".join(f"M{point}{_SHAPES[shape]}" for point in self._pixels(xs, ys)))

    def bars(self, floors: ArrayLike, tops: ArrayLike, colour: str) -> None:
        """Bar k stands between k and k + 1 on the x axis. One that is not empty is at least a pixel tall."""
        bottoms, slot = self._down(floors), self.width / (self.x.end - self.x.start)
        heights, lefts = bottoms - self._down(tops), self._across(np.arange(len(bottoms)) + 0.1)
        shown = np.column_stack([lefts, bottoms, np.maximum(heights, 1)])[heights > 0].tolist()
        self._add(colour, "".join(f"M{x:.1f} {y:.1f}v-{tall:.1f}h{0.8 * slot:.1f}V{y:.1f}z" for x, y, tall in shown))

    @property
    def svg(self) -> Markup:
        titles = self.y.title.splitlines()
        left = _CHARACTER * max(4, *map(len, self.y.ticks.values())) + _LINE * len(titles) + 8
        width, height = left + self.width + 14, self.height + (46 if self.x.title else 28)
        levels = self._down(list(self.y.ticks))
        y_texts = [f'<text x="-6" y="{y + 4:.0f}">{text}</text>' for y, text in _spaced(levels, self.y.ticks, 0)]
        for row, text in enumerate(titles, 1):
            turn = f"translate({_LINE * row - left - 3} {self.height // 2})rotate(-90)"
            y_texts.append(f'<text class="title" transform="{turn}">{escape(text)}</text>')
        x_texts, notches = "", ""
        for x, text in _spaced(self._across(list(self.x.ticks)), self.x.ticks, _CHARACTER):
            anchor = {0.0: ' text-anchor="start"', self.width: ' text-anchor="end"'}.get(x, "")
            x_texts += f'<text x="{x:.0f}" y="{self.height + 16}"{anchor}>{text}</text>'
            notches += f"M{x:.0f} {self.height}v4"
        if self.x.title:
            x_texts += f'<text class="title" x="{self.width // 2}" y="{self.height + 34}">{escape(self.x.title)}</text>'
        grid = "".join(f"M0 {y:.1f}H{self.width}" for y in levels)
        return Markup(
            f'<svg class="chart" width="{width}" viewBox="{-left} -8 {width} {height}">'
            f'<path class="grid" d="{grid}"/><path class="base" d="M0 {self.height}H{self.width}{notches}"/>'
            f'<g class="x">{x_texts}</g><g class="y">{"".join(y_texts)}</g>{"".join(self._marks)}</svg>'
        )

    def _across(self, xs: ArrayLike) -> Floats:
        return self.width * self.x.shares(xs)

    def _down(self, ys: ArrayLike) -> Floats:
        return self.height * (1 - self.y.shares(ys))

    def _pixels(self, xs: ArrayLike, ys: ArrayLike) -> list[str]:
        return [f"{x:.1f} {y:.1f}" for x, y in zip(self._across(xs), self._down(ys), strict=True) if np.isfinite(x + y)]

    def _add(self, classes: str, path: str) -> None:
        if path.removeprefix("M"):
            self._marks.append(f'<path class="{escape(classes)}" d="{path}"/>')


def _spaced(pixels: Floats, ticks: Mapping[float, str], character: int) -> Iterator[tuple[float, Markup]]:
    """The labels, less each that would overlap the one before. A character takes `character` pixels along the axis."""
    last, reach = math.inf, 0.0
    for pixel, text in zip(pixels.tolist(), ticks.values(), strict=True):
        half = max(character * len(text), _LINE) / 2
        if abs(pixel - last) >= reach + half:
            last, reach = pixel, half
            yield pixel, escape(text)
