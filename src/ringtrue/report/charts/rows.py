"""Charts of labelled rows over one axis: estimates with intervals, bars and box plots."""

from dataclasses import dataclass

from ringtrue.core.words import known
from ringtrue.report.charts import font
from ringtrue.report.charts.axis import Axis
from ringtrue.report.charts.shapes import (
    FAINT,
    GOOD,
    INK,
    MUTED,
    OBSERVED,
    PAPER,
    SYNTHETIC,
    Arrow,
    Box,
    Canvas,
    Dot,
    Line,
    Shape,
    Strip,
    Text,
    place,
)

_Value = float | None
ROW_HEIGHT = 20
BOX_CAPTION = (
    "Rings are medians, boxes hold the middle half, and whiskers span the 5th to the 95th percentile."
)


@dataclass(frozen=True)
class PointRange:
    value: _Value
    low: _Value = None
    high: _Value = None
    colour: str = INK
    hollow: bool = False

    def draw(self, axis: Axis, y: float) -> list[Shape]:
        shapes: list[Shape] = []
        off = axis.beyond(self.value)
        if known(self.low) and known(self.high):
            shapes.append(Line(axis.at(self.low), y, axis.at(self.high), y, self.colour, 1.5))
            for side in sorted({axis.beyond(self.low), axis.beyond(self.high)} - {0, off}):
                shapes.append(Arrow(max(side, 0), y, 90 - 90 * side, self.colour))
        if off:
            shapes.append(Arrow(max(off, 0), y, 90 - 90 * off, self.colour, filled=True))
        elif known(self.value):
            shapes.append(Dot(axis.at(self.value), y, self.colour, self.hollow))
        return shapes


@dataclass(frozen=True)
class Band:
    """The margin on both sides of zero, as high as a row."""

    reach: float

    def draw(self, axis: Axis, y: float) -> list[Shape]:
        half = ROW_HEIGHT / 2
        return [Box(axis.at(-self.reach), y - half, axis.at(self.reach), y + half, GOOD, 0.13)]


@dataclass(frozen=True)
class Overlay:
    """Estimates that share one line, the last on top."""

    estimates: tuple[PointRange | Band, ...]

    def draw(self, axis: Axis, y: float) -> list[Shape]:
        return [shape for estimate in self.estimates for shape in estimate.draw(axis, y)]


def joined(observed: _Value, synthetic: _Value, line: str = FAINT, *, hollow: bool = False) -> Overlay:
    """The two sides' values, with a line from one to the other."""
    ends = (
        PointRange(observed, colour=OBSERVED, hollow=hollow),
        PointRange(synthetic, colour=SYNTHETIC, hollow=hollow),
    )
    return Overlay((PointRange(None, observed, synthetic, line), *ends))


@dataclass(frozen=True)
class Bar:
    value: _Value
    colour: str = INK
    faded: bool = False

    def draw(self, axis: Axis, y: float) -> list[Shape]:
        if not known(self.value):
            return []
        left, right = sorted((axis.at(0), axis.at(self.value)))
        return [Box(left, y - 5, right, y + 5, self.colour, 0.3 if self.faded else 0.9)]


@dataclass(frozen=True)
class BoxPlot:
    p05: _Value
    q1: _Value
    median: _Value
    q3: _Value
    p95: _Value
    colour: str = INK

    def draw(self, axis: Axis, y: float) -> list[Shape]:
        if not (known(self.q1) and known(self.median) and known(self.q3)):
            return []
        whiskers = PointRange(None, self.p05, self.p95, self.colour).draw(axis, y)
        return [
            *(each._replace(weight=1) if isinstance(each, Line) else each for each in whiskers),
            Box(axis.at(self.q1), y - 3.5, axis.at(self.q3), y + 3.5, self.colour),
            Dot(axis.at(self.median), y, self.colour, hollow=True, radius=2.8),
        ]


@dataclass(frozen=True)
class Row:
    """Several marks lie one under another. A row with none is a heading."""

    label: str
    marks: tuple[PointRange | Overlay | Bar | BoxPlot, ...] = ()
    value: str = ""
    detail: str = ""


@dataclass(frozen=True)
class RowChart:
    axis: Axis
    rows: list[Row]
    value_head: str = ""  # over the rows' values: what they are, and of which side
    detail_head: str = ""

    @property
    def is_cut(self) -> bool:
        return any(isinstance(shape, Arrow) for row in self.rows for shape in self.strip(row).shapes)

    def strip(self, row: Row) -> Strip:
        height = ROW_HEIGHT + 9 * max(len(row.marks) - 1, 0)
        marks = [mark.draw(self.axis, ROW_HEIGHT / 2 + 9 * index) for index, mark in enumerate(row.marks)]
        return Strip(height, [shape for shapes in marks for shape in shapes])

    def draw(self, width: float) -> Canvas:
        labels = min(max(font.room(row.label, 9) if row.marks else 0 for row in self.rows), 0.42 * width)
        values = max(font.room(self.value_head, 8), *(font.room(row.value, 9) for row in self.rows))
        details = max(font.room(self.detail_head, 8), *(font.room(row.detail, 8) for row in self.rows))
        after = 12 + values + (details + 8 if details else 0)
        labels = min(labels, max(0.7 * width - after, 0.2 * width))
        left, right = labels + 12, width - after
        shapes: list[Shape] = [
            Text(right + 12 + values, 9, self.value_head, MUTED, "end", 8),
            Text(width, 9, self.detail_head, MUTED, "end", 8),
        ]
        names = font.fitted_apart([row.label for row in self.rows if row.marks], labels, 9)
        y = top = 13.0 if self.value_head or self.detail_head else 0
        for row in self.rows:
            strip, heading = self.strip(row), not row.marks
            baseline = y + strip.height / 2 + 3
            shapes += place(strip.shapes, left, y, right - left)
            if heading:
                shapes.append(Box(0, y, width, y + strip.height, PAPER))
            shapes += [
                Text(
                    0,
                    baseline,
                    font.fitted(row.label, width, 9, True) if heading else names[row.label],
                    size=9,
                    bold=heading,
                ),
                Text(right + 12 + values, baseline, row.value, anchor="end", size=9),
                Text(width, baseline, row.detail, MUTED, "end", 8),
            ]
            y += strip.height
        shapes += place(self.axis.labels().shapes, left, y, right - left)
        if self.axis.title:
            half = font.room(self.axis.title, 9) / 2
            shapes.append(
                Text(
                    max(min((left + right) / 2, width - half), half),
                    y + 27,
                    self.axis.title,
                    MUTED,
                    "middle",
                    9,
                )
            )
        grid = place(self.axis.grid(y - top), left, top, right - left)
        return Canvas(width, y + (32 if self.axis.title else 16), grid + shapes)
