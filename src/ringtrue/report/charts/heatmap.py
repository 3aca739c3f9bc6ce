"""Grids of tinted cells: a heat map with named rows and columns, and tiles that each carry a name."""

from dataclasses import dataclass

from ringtrue.core.words import known
from ringtrue.report.charts import font
from ringtrue.report.charts.shapes import INK, MUTED, Box, Drawing, Shape, Text, side_colour, tint

_BLANK = "#f6f7f8"


@dataclass(frozen=True)
class Cell:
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
    rows: list[tuple[str, list[Cell]]]

    def draw(self, width: float) -> Drawing:
        left = min(max(font.width(name, 9) for name, _ in self.rows), 0.4 * width) + 8
        each = max((width - left) / len(self.columns), 31)
        shown = font.fitted_apart(self.columns, 170, 8)
        names = [shown[name] for name in self.columns]
        longest = max(font.width(name, 8) for name in names)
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
        return Drawing(max(width, left + each * len(names)), top, shapes)


@dataclass(frozen=True)
class Tiles:
    cells: list[Cell]
    columns: int = 6

    def draw(self, width: float) -> Drawing:
        each = width / self.columns
        shapes: list[Shape] = []
        for index, cell in enumerate(self.cells):
            row, column = divmod(index, self.columns)
            shapes += cell.draw(column * each, row * 16, each, 16)
        return Drawing(width, 16 * -(-len(self.cells) // self.columns), shapes)
