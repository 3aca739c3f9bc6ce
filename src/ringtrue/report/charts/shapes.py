"""The shapes that charts are made of, and their colours.

In a strip, x is a fraction of the width, so that the page can stretch it and text keeps its size. `place`
turns those fractions into points. y is always in points, from the top.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

# Okabe and Ito's blue and vermilion, which stay apart with every common colour blindness.
OBSERVED = "#0072b2"
SYNTHETIC = "#d55e00"
GOOD = "#00694c"  # of good news, which must not take the colour of a side
INK = "#1d2329"
MUTED = "#5f6b76"
FAINT = "#8a949e"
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


class Arrow(NamedTuple):
    """At the end of an axis, for what lies beyond: filled for an estimate, and open for an interval."""

    x: float
    y: float
    angle: float  # in degrees, clockwise from pointing right
    colour: str = INK
    filled: bool = False


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    colour: str = INK
    anchor: Literal["start", "middle", "end"] = "start"
    size: float = 10
    bold: bool = False
    upright: bool = False  # read from the bottom up
    needs: float = 0  # the least width of its strip, in points, at which it is shown


Shape = Line | Box | Dot | Arrow | Text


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
        elif not isinstance(shape, Text):
            placed.append(shape._replace(x=x, y=y))
        elif shape.needs <= width:
            placed.append(shape._replace(x=x, y=y, needs=0))
    return placed


def side_colour(difference: float) -> str:
    """The colour of the side that has more, for a difference of synthetic less observed."""
    return SYNTHETIC if difference > 0 else OBSERVED


def tint(colour: str, strength: float) -> str:
    channels = bytes.fromhex(colour[1:])
    return "#" + bytes(round(255 - (255 - channel) * strength) for channel in channels).hex()
