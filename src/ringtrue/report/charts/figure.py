"""A chart with its title, legend and caption, and a grid of small titled charts."""

from dataclasses import dataclass
from typing import Protocol

from ringtrue.report.charts import font
from ringtrue.report.charts.shapes import FAINT, MUTED, OBSERVED, SYNTHETIC, Box, Canvas, Shape, Text, place

SIDES = (("Observed", OBSERVED), ("Synthetic", SYNTHETIC))
BOTH_SIDES = "Observed → synthetic"  # over a column of such pairs
HIGHER_IN = (("Higher in observed", OBSERVED), ("Higher in synthetic", SYNTHETIC))
NOISE = ("Within noise, or untested", FAINT)

_WIDTH = 560  # points
_MARGIN = 10
_CUT = "An arrowhead marks what runs past the axis: an interval if it is open, an estimate if it is filled."


class Chart(Protocol):
    def draw(self, width: float) -> Canvas: ...


def _is_cut(chart: Chart | None) -> bool:
    return getattr(chart, "is_cut", False)


@dataclass(frozen=True)
class Figure:
    name: str  # of its files, without a suffix
    title: str
    chart: Chart | None  # a section leaves out a figure without one
    caption: str = ""
    legend: tuple[tuple[str, str], ...] = ()  # labels and colours
    subject: str = ""  # whose posts: the page says so elsewhere, and a file must say so itself

    @property
    def full_caption(self) -> str:
        return f"{self.caption} {_CUT}".strip() if _is_cut(self.chart) else self.caption

    def draw(self) -> Canvas:
        shapes: list[Shape] = [Text(0, 10, font.fitted(self.title, _WIDTH, 11, True), size=11, bold=True)]
        y: float = 14
        for line in font.wrapped(self.subject, _WIDTH, 9):
            shapes.append(Text(0, y + 10, line, MUTED, size=9))
            y += 13
        x: float = 0
        for name, colour in self.legend:
            if x and x + 12 + font.room(name, 9) > _WIDTH:
                x, y = 0, y + 13
            shapes += [Box(x, y + 6, x + 8, y + 14, colour), Text(x + 12, y + 13, name, size=9)]
            x += 24 + font.room(name, 9)
        y += 26 if self.legend else 8
        assert self.chart
        chart = self.chart.draw(_WIDTH)
        shapes += place(chart.shapes, 0, y)
        y += chart.height + 4
        for line in font.wrapped(self.full_caption, _WIDTH, 8):
            y += 11
            shapes.append(Text(0, y, line, MUTED, size=8))
        visible = (shape for shape in shapes if not isinstance(shape, Text) or shape.text)
        return Canvas(chart.width + 2 * _MARGIN, y + 2 * _MARGIN, place(visible, _MARGIN, _MARGIN))


_GAP = 22


@dataclass(frozen=True)
class Panel:
    title: str
    chart: Chart
    detail: str = ""


@dataclass(frozen=True)
class Panels:
    panels: list[Panel]
    columns: int = 4

    @property
    def is_cut(self) -> bool:
        return any(_is_cut(panel.chart) for panel in self.panels)

    def draw(self, width: float) -> Canvas:
        each = (width - _GAP * (self.columns - 1)) / self.columns
        heading = 28 if any(panel.detail for panel in self.panels) else 18
        shapes: list[Shape] = []
        top: float = 0
        for start in range(0, len(self.panels), self.columns):
            tallest: float = 0
            for column, panel in enumerate(self.panels[start : start + self.columns]):
                left, drawing = column * (each + _GAP), panel.chart.draw(each)
                shapes += [
                    Text(
                        left,
                        top + 10,
                        font.fitted(panel.title, each + _GAP - 12, 8.5, True),
                        size=8.5,
                        bold=True,
                    ),
                    Text(left, top + 21, font.fitted(panel.detail, each + _GAP - 12, 8), MUTED, size=8),
                    *place(drawing.shapes, left, top + heading),
                ]
                tallest = max(tallest, drawing.height)
            top += heading + tallest + 12
        return Canvas(width, top - 12, shapes)
