"""A horizontal axis with round ticks."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from ringtrue.core.words import known, plain
from ringtrue.report.charts.shapes import FAINT, MUTED, RULE, Line, Shape, Strip, Text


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
