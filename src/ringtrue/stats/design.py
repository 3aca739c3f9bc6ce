"""Which side, event and clusters each observation belongs to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from ringtrue.stats.arrays import Codes, Floats, Mask, cross, recode
from ringtrue.stats.contrast import Contrast


@dataclass(frozen=True)
class Design:
    """Two samples in which every event is on both sides and weighs the same."""

    synthetic: Mask
    events: Codes  # numbered from 0 without gaps
    clusterings: tuple[Codes, ...] = ()  # ways in which observations depend on each other, the main one first
    runs: Codes | None = None  # this and the next are as in `Contrast`
    lends: bool = False

    def take(self, rows: Mask | Codes) -> "Design":
        clusterings = tuple(codes[rows] for codes in self.clusterings)
        runs = None if self.runs is None else self.runs[rows]
        return Design(self.synthetic[rows], recode(self.events[rows]), clusterings, runs, self.lends)

    def both_sides(self, rows: Mask) -> Mask:
        """Those of `rows` in events that still have rows on both sides."""
        sizes = np.bincount(self.cells[rows], minlength=2 * self.n_events).reshape(-1, 2)
        return rows & (sizes.min(axis=1) > 0)[self.events]

    @cached_property
    def n_events(self) -> int:
        return int(self.events.max(initial=-1)) + 1

    @cached_property
    def cells(self) -> Codes:
        return 2 * self.events + self.synthetic

    @cached_property
    def event_rows(self) -> list[Codes]:
        return [np.flatnonzero(self.events == event) for event in range(self.n_events)]

    @cached_property
    def sizes(self) -> Codes:
        """Observations by event (rows) and side (observed, synthetic)."""
        return np.bincount(self.cells).reshape(-1, 2)

    @cached_property
    def weights(self) -> Floats:
        """They add up to 1 on each side."""
        return 1 / (self.n_events * self.sizes.ravel()[self.cells])

    @cached_property
    def squared_weights(self) -> Floats:
        """Their sum on each side, which is 1 over its effective size."""
        return self.means(self.weights)

    @cached_property
    def _averager(self) -> Any:
        # Several times quicker than `np.bincount`, which waits for each sum before it adds the next value.
        places = self.synthetic.astype(np.int32), np.arange(len(self.events) + 1, dtype=np.int32)
        return sparse.csc_array((self.weights, *places), shape=(2, len(self.events))).tocsr()

    @cached_property
    def difference(self) -> Contrast:
        """The synthetic mean less the observed mean."""
        return self.contrast(-1, 1)

    @cached_property
    def expected_degrees(self) -> float:
        """Those of the difference that the clusters' sizes give, whatever the values."""
        return self.difference.expected()[1]

    def contrast(self, observed: float, synthetic: float) -> Contrast:
        coefficients = np.tile([observed, synthetic], self.n_events) / self.n_events
        return self.contrast_of(self.cells, coefficients)

    def contrast_of(self, cells: Codes, coefficients: Floats) -> Contrast:
        """Of finer cells than the design's own."""
        return Contrast(cells, coefficients, self.clusterings, self.runs, lends=self.lends)

    def means(self, values: Floats) -> Floats:
        """The observed and the synthetic mean."""
        return self._averager @ values

    def of_side(self, pair: Floats) -> Floats:
        """For each observation, the one of two values that belongs to its side."""
        return np.where(self.synthetic, pair[1], pair[0])

    def within(self, classes: Codes) -> tuple[Mask, Contrast] | None:
        """The difference among observations of the same class, and the rows that it uses.

        Within an event a class weighs as in a regression with class effects. A class needs two
        clusters on each side, or its variance is unknown.
        """
        strata = cross(self.events, classes)
        cells = 2 * strata + self.synthetic
        usable = np.ones(strata.max() + 1, dtype=bool)
        for codes in self.clusterings or (np.arange(len(cells)),):
            some_cluster = np.empty(2 * len(usable), dtype=codes.dtype)
            some_cluster[cells] = codes
            in_others = np.bincount(cells, codes != some_cluster[cells], len(some_cluster))
            usable &= in_others.reshape(-1, 2).all(axis=1)
        rows = usable[strata]
        if not rows.any():
            return None
        strata = recode(strata[rows])
        cells = 2 * strata + self.synthetic[rows]
        weight = 1 / (1 / np.bincount(cells).reshape(-1, 2)).sum(axis=1)
        event = np.empty(len(weight), dtype=np.intp)
        event[strata] = recode(self.events[rows])
        weight /= np.bincount(event, weight)[event] * (event.max() + 1)
        return rows, self.take(rows).contrast_of(cells, np.outer(weight, [-1, 1]).ravel())
