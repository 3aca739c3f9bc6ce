"""Both sides' distributions, one over the other."""

from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

from ringtrue.core.words import plain
from ringtrue.report.charts.axis import ticks
from ringtrue.report.charts.shapes import (
    FAINT,
    MUTED,
    OBSERVED,
    SYNTHETIC,
    Box,
    Drawing,
    Line,
    Shape,
    Strip,
    Text,
    place,
)


class Bin(NamedTuple):
    low: float
    high: float
    observed: float
    synthetic: float


@dataclass(frozen=True)
class Histogram:
    """Of equal bins. Observed is filled and synthetic is outlined, so that they stay apart in grey too."""

    bins: list[Bin]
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

    def draw(self, width: float) -> Drawing:
        strip = self.strip()
        return Drawing(width, strip.height, place(strip.shapes, 0, 0, width))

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
        labels: list[Shape] = []
        for tick in ticks([low, high], 5):
            if low <= tick <= high and not (is_count and tick % 1):
                x = (tick - low) / (high - low) * len(self.bins) / self._slots
                labels += [
                    Line(x, base, x, base + 2, FAINT),
                    Text(x, base + 12, plain(tick), MUTED, "middle", 8),
                ]
        return labels
