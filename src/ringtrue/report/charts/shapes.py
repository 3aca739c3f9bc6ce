"""The shapes that charts are made of, their colours, and the axis that places them.

In a strip, x is a fraction of the width, so that the page can stretch it and text keeps its size. `place`
turns those fractions into points. y is always in points, from the top.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

from ringtrue.core.words import known, plain

# Okabe and Ito's blue and vermilion, which stay apart with every common colour blindness.
OBSERVED = "#0072b2"
SYNTHETIC = "#d55e00"
INK = "#1d2329"
MUTED = "#5f6b76"
FAINT = "#9aa4ad"
RULE = "#e3e6e9"
PAPER = "#ffffff"

SIDE_COLOURS = {"observed": OBSERVED, "synthetic": SYNTHETIC}


class Line(NamedTuple):
    x: float
    y: float
    x2: float
    y2: float
    colour: str = INK
    weight: float = 1


class Box(NamedTuple):
    x: float
    y: float
    x2: float
    y2: float
    colour: str
    opacity: float = 1


class Dot(NamedTuple):
    x: float
    y: float
    colour: str = INK
    hollow: bool = False
    radius: float = 3.5


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    colour: str = INK
    anchor: Literal["start", "middle", "end"] = "start"
    size: float = 10
    bold: bool = False
    upright: bool = False  # read from the bottom up


Shape = Line | Box | Dot | Text


@dataclass(frozen=True)
class Strip:
    height: float
    shapes: list[Shape]


@dataclass(frozen=True)
class Canvas:
    width: float
    height: float
    shapes: list[Shape]


def place(shapes: Iterable[Shape], left: float, top: float, width: float = 1) -> list[Shape]:
    """Stretch shapes to `width` and move them."""
    placed: list[Shape] = []
    for shape in shapes:
        x, y = left + shape.x * width, top + shape.y
        if isinstance(shape, Line | Box):
            placed.append(shape._replace(x=x, y=y, x2=left + shape.x2 * width, y2=top + shape.y2))
        else:
            placed.append(shape._replace(x=x, y=y))
    return placed


def side_colour(difference: float) -> str:
    """The colour of the side that has more, for a difference of synthetic less observed."""
    return SYNTHETIC if difference > 0 else OBSERVED


def tint(colour: str, strength: float) -> str:
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - (255 - channel) * strength) for channel in channels).hex()


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    title: str = ""
    reference: float | None = None  # zero, or chance
    show: Callable[[float], str] = plain

    def at(self, value: float) -> float:
        """The fraction of the width at which a value lies."""
        low, high = self.ticks[0], self.ticks[-1]
        return min(max((value - low) / (high - low), 0), 1)

    def grid(self, height: float) -> list[Shape]:
        lines = [(tick, RULE) for tick in self.ticks]
        if self.reference is not None:
            lines.append((self.reference, FAINT))
        return [Line(self.at(value), 0, self.at(value), height, colour) for value, colour in lines]

    def labels(self) -> Strip:
        return Strip(
            16, [Text(self.at(tick), 12, self.show(tick), MUTED, "middle", 9) for tick in self.ticks]
        )


def ticks(values: Iterable[float | None], most: int = 6) -> list[float]:
    """Round numbers that cover the known values in at most `most` steps."""
    finite = [value for value in values if known(value)] or [0]
    low, high = min(finite), max(finite)
    if math.isclose(low, high, abs_tol=1e-9):
        low, high = low - 1, high + 1
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    for step in (power * factor for factor in (1, 2, 5, 10, 20, 50, 100)):
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        if last - first <= most:
            break
    return [round(index * step, 12) for index in range(first, last + 1)]
