"""The axis that places values, its round numbers, and as many of their labels as there is room for."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ringtrue.core.words import known, percent, plain
from ringtrue.report.charts import font
from ringtrue.report.charts.shapes import FAINT, MUTED, RULE, Line, Shape, Strip, Text

LABEL_SIZE = 9
ANY, POSITIVE, SHARE = (-math.inf, math.inf), (0, math.inf), (0, 1)  # what a quantity can be
_BETWEEN_LABELS = 5


def _in_full(value: float) -> str:
    return f"{value:,.10f}".rstrip("0").rstrip(".").replace("-", "−")


# Rounded as in a sentence, ticks at 1.5% and 2% would both read 2%.
_UNROUNDED: dict[object, Callable[[float], str]] = {
    plain: _in_full,
    percent: lambda share: f"{_in_full(100 * share)}%",
}


@dataclass(frozen=True)
class Axis:
    ticks: list[float]
    title: str = ""
    reference: float | None = None  # zero, or chance
    show: Callable[[float], str] = plain
    inset: float = 0  # in its own units, how far it runs past the outer ticks

    def _fraction(self, value: float) -> float:
        low, high = self.ticks[0] - self.inset, self.ticks[-1] + self.inset
        return (value - low) / (high - low)

    def at(self, value: float) -> float:
        """The fraction of the width at which a value lies or, if it lies beyond, the nearer end."""
        return min(max(self._fraction(value), 0), 1)

    def beyond(self, value: float | None) -> int:
        """−1 for a value below the axis, 1 for one above it, and otherwise 0."""
        fraction = self._fraction(value) if known(value) else 0
        return (fraction > 1.0001) - (fraction < -0.0001)

    def label(self, tick: float) -> str:
        return _UNROUNDED.get(self.show, self.show)(tick)

    def grid(self, height: float) -> list[Shape]:
        lines = [(tick, RULE) for tick in self.ticks]
        if self.reference is not None:
            lines.append((self.reference, FAINT))
        return [Line(self.at(value), 0, self.at(value), height, colour) for value, colour in lines]

    def labels(self) -> Strip:
        labels = [
            Text(self.at(tick), 12, self.label(tick), MUTED, "middle", LABEL_SIZE) for tick in self.ticks
        ]
        kept = self.ticks.index(self.reference) if self.reference in self.ticks else 0
        return Strip(16, thinned(labels, kept))


def thinned(labels: Sequence[Text], kept: int = 0) -> list[Shape]:
    """A narrow strip shows every second label, or every fourth. The one at `kept` and another always stay."""
    needs, stride = [0.0] * len(labels), 1
    while len(labels[kept % (2 * stride) :: 2 * stride]) > 1:
        least = max(
            (font.room(one.text + other.text, one.size) / 2 + _BETWEEN_LABELS) / (other.x - one.x)
            for one, other in pairwise(labels[kept % stride :: stride])
        )
        for index in range((kept + stride) % (2 * stride), len(labels), 2 * stride):
            needs[index] = least
        stride *= 2
    return [label._replace(needs=least) for label, least in zip(labels, needs, strict=True)]


def ticks(values: Iterable[float | None], most: int = 6, within: tuple[float, float] = ANY) -> list[float]:
    """Round numbers that cover the known values in at most `most` steps, as far as they lie `within`."""
    finite = [min(max(value, within[0]), within[1]) for value in values if known(value)] or [0]
    low, high = min(finite), max(finite)
    if math.isclose(low, high, abs_tol=1e-9):
        low, high = max(low - 1, within[0] if low < 0 else 0), min(high + 1, within[1])
    power = 10.0 ** math.floor(math.log10((high - low) / most))
    for step in (power * factor for factor in (1, 2, 5, 10, 20, 50, 100)):
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        if last - first <= most:
            break
    return [round(index * step, 12) for index in range(first, last + 1)]
