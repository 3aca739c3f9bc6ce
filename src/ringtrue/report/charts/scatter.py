"""Points over two axes, with their intervals and the lines that join them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Literal

from ringtrue.core.words import known
from ringtrue.report.charts import font
from ringtrue.report.charts.axis import LABEL_SIZE, Axis
from ringtrue.report.charts.rows import PointRange
from ringtrue.report.charts.shapes import (
    FAINT,
    MUTED,
    OBSERVED,
    RULE,
    Arrow,
    Box,
    Canvas,
    Dot,
    Line,
    Shape,
    Strip,
    Text,
    place,
    tint,
)

_TOP, _RIGHT = 6, 12
_NARROWEST = 240  # points, of a plot whose points have labels


@dataclass(frozen=True)
class Point:
    x: PointRange  # its colour and hollowness are the point's
    y: PointRange
    text: str = ""  # left out where it would run into a dot or another text


@dataclass(frozen=True)
class Scatter:
    """It has no upright grid lines, which would be taken for intervals."""

    across: Axis
    up: Axis
    points: list[Point]
    paths: tuple[tuple[str, list[tuple[float, float]]], ...] = ()  # lines: a colour, and x and y along it
    height: float = 250
    radius: float = 3.5
    band: Sequence[tuple[float, float, float]] = ()  # the observed range behind the points: x, low and high

    def _down(self, value: float) -> float:
        return _TOP + self.height * (1 - self.up.at(value))

    @property
    def is_cut(self) -> bool:
        return any(isinstance(shape, Arrow) for shape in self._intervals())

    @property
    def scale_width(self) -> float:
        return 7 + max(font.room(self.up.label(tick), LABEL_SIZE) for tick in self.up.ticks)

    def scale(self) -> list[Shape]:
        """The labels of the upright axis, in points to the left of the strip."""
        return [
            Text(-7, self._down(tick) + 3, self.up.label(tick), MUTED, "end", LABEL_SIZE)
            for tick in self.up.ticks
        ]

    def strip(self) -> Strip:
        foot = _TOP + self.height
        shapes: list[Shape] = [
            Line(0, self._down(tick), 1, self._down(tick), FAINT if tick == self.up.reference else RULE)
            for tick in self.up.ticks
        ]
        shapes += [Line(x, foot, x, foot + 3, FAINT) for x in map(self.across.at, self.across.ticks)]
        for x, low, high in self.band:
            top, bottom = self._down(high) - 0.75, self._down(low) + 0.75
            shapes.append(Box(self.across.at(x - 0.5), top, self.across.at(x + 0.5), bottom, OBSERVED, 0.25))
        for colour, path in self.paths:
            places = [(self.across.at(x), self._down(y)) for x, y in path]
            shapes += [Line(*start, *end, colour) for start, end in pairwise(places)]
        shapes += self._intervals()
        shapes += [Dot(x, y, own.x.colour, own.x.hollow, self.radius) for own, x, y in self._placed()]
        labels = [label._replace(y=label.y + foot + 3) for label in self.across.labels().shapes]
        return Strip(foot + 19, [*shapes, *self._names(), *labels])

    def _placed(self) -> Iterator[tuple[Point, float, float]]:
        for point in self.points:
            if known(point.x.value) and known(point.y.value):
                yield point, self.across.at(point.x.value), self._down(point.y.value)

    def _intervals(self) -> Iterator[Shape]:
        for point, x, y in self._placed():
            colour = tint(point.x.colour, 0.75)
            if known(point.x.low) and known(point.x.high):
                yield from PointRange(None, point.x.low, point.x.high, colour).draw(self.across, y)
            if known(point.y.low) and known(point.y.high):
                yield Line(x, self._down(point.y.low), x, self._down(point.y.high), colour, 1.5)
                for end in filter(self.up.beyond, (point.y.low, point.y.high)):
                    yield Arrow(x, self._down(end), -90 * self.up.beyond(end), colour)

    def _names(self) -> list[Text]:
        """Each at the first corner of its point that is free."""
        names, taken = list[Text](), list[tuple[float, float]]()
        dots = [(x * _NARROWEST, y + 3) for _, x, y in self._placed()]
        for point, x, y in (each for each in self._placed() if each[0].text):
            for baseline, side in product((y - 5, y + 11), (1, -1)):
                middle = x * _NARROWEST + 9 * side
                is_inside = 0 < middle < _NARROWEST and 8 < baseline < _TOP + self.height
                hits = [abs(middle - at) < 16 and abs(baseline - on) < 10 for at, on in taken]
                hits += [abs(middle - at) < 8 and abs(baseline - on) < 7 for at, on in dots]
                if is_inside and not any(hits):
                    anchor: Literal["start", "end"] = "start" if side > 0 else "end"
                    names.append(Text(x + 0.008 * side, baseline, point.text, point.x.colour, anchor, 8))
                    taken.append((middle, baseline))
                    break
        return names

    def draw(self, width: float) -> Canvas:
        strip, left = self.strip(), self.scale_width + (14 if self.up.title else 0)
        inner = width - left - _RIGHT
        titles = [
            Text(8, _TOP + self.height / 2, self.up.title, MUTED, "middle", 9, upright=True),
            Text(left + inner / 2, strip.height + 10, self.across.title, MUTED, "middle", 9),
        ]
        shapes = [*place(strip.shapes, left, 0, inner), *place(self.scale(), left, 0), *titles]
        return Canvas(width, strip.height + 14, shapes)
