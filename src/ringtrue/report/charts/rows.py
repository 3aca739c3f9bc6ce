"""Charts of labelled rows over one axis: estimates with intervals, bars and box plots."""

from dataclasses import dataclass

from ringtrue.core.words import known
from ringtrue.report.charts import font
from ringtrue.report.charts.shapes import (
    FAINT,
    INK,
    MUTED,
    OBSERVED,
    PAPER,
    SYNTHETIC,
    Axis,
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
        if known(self.low) and known(self.high):
            shapes.append(Line(axis.at(self.low), y, axis.at(self.high), y, self.colour, 1.5))
        if known(self.value):
            shapes.append(Dot(axis.at(self.value), y, self.colour, self.hollow))
        return shapes


@dataclass(frozen=True)
class Band:
    """The margin on both sides of zero, as high as a row."""

    reach: float

    def draw(self, axis: Axis, y: float) -> list[Shape]:
        half = ROW_HEIGHT / 2
        return [Box(axis.at(-self.reach), y - half, axis.at(self.reach), y + half, OBSERVED, 0.13)]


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
            *(line._replace(weight=1) for line in whiskers if isinstance(line, Line)),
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

    def strip(self, row: Row) -> Strip:
        height = ROW_HEIGHT + 9 * max(len(row.marks) - 1, 0)
        marks = [mark.draw(self.axis, ROW_HEIGHT / 2 + 9 * index) for index, mark in enumerate(row.marks)]
        return Strip(height, [shape for shapes in marks for shape in shapes])

    def draw(self, width: float) -> Canvas:
        labels = min(max(font.width(row.label, 9, not row.marks) for row in self.rows), 0.42 * width)
        values = max(font.width(row.value, 9) for row in self.rows)
        details = max(font.width(row.detail, 8) for row in self.rows)
        left = labels + 12
        right = width - 12 - values - (details + 8 if details else 0)
        shapes: list[Shape] = []
        names = font.fitted_apart([row.label for row in self.rows if row.marks], labels, 9)
        y: float = 0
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
                    font.fitted(row.label, width, 9) if heading else names[row.label],
                    size=9,
                    bold=heading,
                ),
                Text(right + 12 + values, baseline, row.value, anchor="end", size=9),
                Text(width, baseline, row.detail, MUTED, "end", 8),
            ]
            y += strip.height
        shapes += place(self.axis.labels().shapes, left, y, right - left)
        if self.axis.title:
            shapes.append(Text((left + right) / 2, y + 27, self.axis.title, MUTED, "middle", 9))
        grid = place(self.axis.grid(y), left, 0, right - left)
        return Canvas(width, y + (32 if self.axis.title else 16), grid + shapes)
