"""Charts that fill an area: histograms, heat maps and reply trees."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ringtrue.core.words import known, plain
from ringtrue.report.charts import font
from ringtrue.report.charts.axis import Axis, thinned, ticks
from ringtrue.report.charts.shapes import (
    FAINT,
    INK,
    MUTED,
    OBSERVED,
    SYNTHETIC,
    Box,
    Canvas,
    Dot,
    Line,
    Shape,
    Strip,
    Text,
    place,
    side_colour,
    tint,
)


class HistogramBin(NamedTuple):
    low: float
    high: float
    observed: float
    synthetic: float


@dataclass(frozen=True)
class Histogram:
    """Of equal bins. Observed is filled and synthetic is outlined, so that they stay apart in grey too."""

    bins: list[HistogramBin]
    height: float = 56

    def strip(self) -> Strip:
        tallest = max(max(each.observed, each.synthetic) for each in self.bins) or 1
        observed = self._steps([each.observed / tallest for each in self.bins])
        synthetic = self._steps([each.synthetic / tallest for each in self.bins])
        base = self.height
        shapes: list[Shape] = [Box(x, y, x2, base, OBSERVED, 0.45) for x, x2, y in observed if y < base]
        shapes.append(Line(0, base, 1, base, FAINT))
        previous = base
        for x, x2, y in [*synthetic, (synthetic[-1][1], 1, base)]:
            if y != previous:
                shapes.append(Line(x, previous, x, y, SYNTHETIC, 1.5))
            if y < base:
                shapes.append(Line(x, y, x2, y, SYNTHETIC, 1.5))
            previous = y
        return Strip(base + 15, shapes + self._labels())

    def draw(self, width: float) -> Canvas:
        strip = self.strip()
        return Canvas(width, strip.height, place(strip.shapes, 0, 0, width))

    @property
    def _slots(self) -> int:
        """Two or three bins keep the width of bars, and leave the rest empty."""
        return max(len(self.bins), 5)

    def _steps(self, heights: list[float]) -> list[tuple[float, float, float]]:
        """The left, right and top of each run of bins of one height."""
        steps, start = [], 0
        for top, run in groupby(round(self.height - height * (self.height - 2), 1) for height in heights):
            end = start + len(list(run))
            steps.append((start / self._slots, end / self._slots, top))
            start = end
        return steps

    def _labels(self) -> list[Shape]:
        low, high, base = self.bins[0].low, self.bins[-1].high, self.height
        if low == high:
            return [Text(0.5 / self._slots, base + 12, plain(low), MUTED, "middle", 8)]
        # The bins of a count have their edges halfway between whole numbers.
        is_count = all(each.low % 1 == 0.5 for each in self.bins)
        axis = Axis(ticks([low, high], 5))
        labels = [
            Text(
                (tick - low) / (high - low) * len(self.bins) / self._slots,
                base + 12,
                axis.label(tick),
                MUTED,
                "middle",
                8,
            )
            for tick in axis.ticks
            if low <= tick <= high and not (is_count and tick % 1)
        ]
        return [*(Line(each.x, base, each.x, base + 2, FAINT) for each in labels), *thinned(labels)]


_BLANK = "#f6f7f8"


@dataclass(frozen=True)
class TintedCell:
    text: str
    strength: float | None = (
        None  # from −1, fully the observed colour, to 1, fully the synthetic; None is grey
    )
    hint: str = ""  # shown under the pointer

    @property
    def fill(self) -> str:
        if not known(self.strength):
            return _BLANK
        # Never so dark that black text on it is hard to read.
        return tint(side_colour(self.strength), 0.08 + 0.55 * min(abs(self.strength), 1))

    @property
    def ink(self) -> str:
        return INK if known(self.strength) else MUTED

    def draw(self, x: float, y: float, width: float, height: float) -> list[Shape]:
        text = font.fitted(self.text, width - 2, 7.5)
        return [
            Box(x, y, x + width - 1, y + height - 1, self.fill),
            Text(x + (width - 1) / 2, y + height / 2 + 2, text, self.ink, "middle", 7.5),
        ]


@dataclass(frozen=True)
class Heatmap:
    columns: list[str]
    rows: list[tuple[str, list[TintedCell]]]

    def draw(self, width: float) -> Canvas:
        left = min(max(font.room(name, 9) for name, _ in self.rows), 0.4 * width) + 8
        each = max((width - left) / len(self.columns), 33)
        shown = font.fitted_apart(self.columns, 170, 8)
        names = [shown[name] for name in self.columns]
        longest = max(font.room(name, 8) for name in names)
        upright = longest > each - 4
        top = longest + 6 if upright else 16
        shapes: list[Shape] = []
        for index, name in enumerate(names):
            middle = left + (index + 0.5) * each
            if upright:
                shapes.append(Text(middle + 2, top - 5, name, size=8, upright=True))
            else:
                shapes.append(Text(middle, top - 5, name, anchor="middle", size=8))
        for name, cells in self.rows:
            shapes.append(Text(0, top + 11, font.fitted(name, left - 7, 9), size=9))
            for index, cell in enumerate(cells):
                shapes += cell.draw(left + index * each, top, each, 17)
            top += 17
        return Canvas(max(width, left + each * len(names)), top, shapes)


@dataclass(frozen=True)
class Tiles:
    cells: list[TintedCell]
    columns: int = 6

    def draw(self, width: float) -> Canvas:
        each = width / self.columns
        shapes: list[Shape] = []
        for index, cell in enumerate(self.cells):
            row, column = divmod(index, self.columns)
            shapes += cell.draw(column * each, row * 16, each, 16)
        return Canvas(width, 16 * -(-len(self.cells) // self.columns), shapes)


_TREE_HEIGHT, _STEP, _EDGE = 120, 16, 4


@dataclass(frozen=True)
class ThreadTree:
    depths: list[int]  # of its posts; each answers the nearest earlier one that is less deep
    colour: str
    deepest: int  # of the trees that share its scale

    def draw(self, width: float) -> Canvas:
        # Each leaf has a column, and a post stands above the middle of the leaves below it.
        columns, parents, path, leaf = list[list[int]](), list[int | None](), list[int](), 0
        for post, depth in enumerate(self.depths):
            leaf += depth < len(path)
            path[depth:] = [post]
            parents.append(path[-2] if len(path) > 1 else None)
            columns.append([leaf, leaf])
            for above in path:
                columns[above][1] = leaf
        across, down = (
            min(_STEP, (width - 2 * _EDGE) / max(leaf, 1)),
            min(_STEP, _TREE_HEIGHT / max(self.deepest, 1)),
        )
        places = [
            (width / 2 + across * (sum(own) - leaf) / 2, _EDGE + down * depth)
            for own, depth in zip(columns, self.depths, strict=True)
        ]
        shapes: list[Shape] = [
            Line(*place, *places[parent], tint(self.colour, 0.5), 0.8)
            for place, parent in zip(places, parents, strict=True)
            if parent is not None
        ]
        radius = max(min(across / 3, down / 3, 2.4), 1)
        shapes += [Dot(x, y, self.colour, radius=radius) for x, y in places]
        return Canvas(width, 2 * _EDGE + down * self.deepest, shapes)
