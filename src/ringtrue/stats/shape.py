"""Quantiles, distances between distributions, and the floors of those distances."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse, special

from ringtrue.stats.arrays import Codes, Floats, recode
from ringtrue.stats.design import Design

_MAX_BINS = 30
_SCRAMBLER = np.uint64(0x9E3779B97F4A7C15)


def quantiles(levels: Floats, mass: Floats, n: float, probabilities: Sequence[float] | Floats) -> Floats:
    """Of sorted distinct `levels` with shares `mass`, from a sample of effective size `n`.

    The mean of the quantile function over a window of 1/n: for equal weights, NumPy's default.
    """
    cumulative = np.concatenate([[0], np.cumsum(mass)])
    starts = np.asarray(probabilities)[:, None] * (n - 1) / n
    covered = np.diff(np.clip(cumulative, starts, starts + 1 / n), axis=1)
    covered[covered * n < 1e-6] = 0  # rounding in the cumulative sum must not reach into the next level
    return (covered / covered.sum(axis=1, keepdims=True)) @ levels


def _levels(values: Floats) -> tuple[Floats, Codes]:
    """As `np.unique` with its inverse, but most values repeat, so a hash table leaves few to sort."""
    bits = (len(values) // 4 + 1).bit_length()
    slots = (values.view(np.uint64) * _SCRAMBLER >> np.uint64(64 - bits)).view(np.int64)
    table, slot_codes = np.full(1 << bits, np.nan), np.empty(1 << bits, dtype=np.intp)
    table[slots] = values
    filled, displaced = np.flatnonzero(~np.isnan(table)), np.flatnonzero(table.take(slots) != values)
    levels, found = np.unique(np.concatenate([table[filled], values[displaced]]), return_inverse=True)
    slot_codes[filled] = found[: len(filled)]
    codes = slot_codes.take(slots)
    codes[displaced] = found[len(filled) :]
    return levels, codes


@dataclass(frozen=True)
class Distributions:
    """Both sides of a design, over the distinct values that either takes."""

    design: Design
    levels: Floats
    codes: Codes
    mass: Floats  # levels × side

    @classmethod
    def of(cls, design: Design, values: Floats) -> "Distributions":
        levels, codes = _levels(np.ascontiguousarray(values, dtype=float))
        mass = np.bincount(2 * codes + design.synthetic, design.weights, minlength=2 * len(levels))
        return cls(design, levels, codes, mass.reshape(-1, 2).astype(float))

    def quantiles(self, probabilities: Sequence[float]) -> Floats:
        """Side × probability."""
        sizes = 1 / self.design.squared_weights
        return np.stack([quantiles(self.levels, self.mass[:, s], sizes[s], probabilities) for s in (0, 1)])

    def bin_edges(self) -> Floats:
        """Equal bins from the lower of the sides' 1st percentiles to the higher 99th."""
        tails = self.quantiles([0.01, 0.99])
        low, high = tails[:, 0].min(), tails[:, 1].max()
        if low == high:
            low, high = self.levels[0], self.levels[-1]
        if low == high:
            return np.array([low, high])
        if (self.levels == np.round(self.levels)).all():
            span = np.ceil(high) - np.floor(low) + 1
            width = np.ceil(span / _MAX_BINS)
            return np.floor(low) - 0.5 + width * np.arange(np.ceil(span / width) + 1)
        return np.linspace(low, high, _MAX_BINS + 1)

    def binned(self, edges: Floats, mass: Floats) -> Floats:
        """Columns of `mass` summed into the bins, the outer ones taking the tails."""
        bins = np.searchsorted(edges[1:-1], self.levels)
        shape = (len(edges) - 1, len(bins))
        return sparse.csc_array((np.ones(len(bins)), bins, np.arange(len(bins) + 1)), shape=shape) @ mass

    def distances(self, edges: Floats, first: Floats, second: Floats) -> tuple[float, float]:
        """Wasserstein and Jensen–Shannon (base 2), each the mean over the columns of two masses."""
        wasserstein = np.diff(self.levels) @ np.abs(np.cumsum(first - second, axis=0))[:-1]
        p, q = self.binned(edges, first), self.binned(edges, second)
        divergence = (special.rel_entr(p, (p + q) / 2) + special.rel_entr(q, (p + q) / 2)).sum(axis=0)
        return float(wasserstein.mean()), max(0.0, float(divergence.mean() / (2 * np.log(2))))


class Floor:
    """Pairs of samples drawn from the observed side with replacement, as large as the two sides.

    Whole clusters are drawn where the sides hold different people, since who is sampled then
    varies too; single observations where the sides hold the same people.
    """

    def __init__(self, design: Design, rng: np.random.Generator) -> None:
        self._observed = np.flatnonzero(~design.synthetic)
        self._draws = int(np.clip(400_000 // len(self._observed), 8, 40))
        clusters = design.clusterings[0] if design.clusterings else np.arange(len(design.events))
        shared = np.isin(clusters[design.synthetic], clusters[self._observed]).mean() > 0.5
        self._weights = np.empty((len(self._observed), 2 * self._draws), dtype=np.float32)
        for event in range(design.n_events):
            rows = np.flatnonzero(design.events[self._observed] == event)
            for side, size in enumerate(design.sizes[event]):
                grouped = not shared and np.bincount(clusters[design.cells == 2 * event + side]).max() > 1
                units = recode(clusters[self._observed[rows]]) if grouped else np.arange(len(rows))
                columns = slice(side * self._draws, (side + 1) * self._draws)
                self._weights[rows, columns] = self._resample(units, size, rng) / design.n_events

    def _resample(self, units: Codes, size: int, rng: np.random.Generator) -> Floats:
        n_units = int(units.max()) + 1
        picks = max(1, round(size * n_units / len(units)))
        draws = (rng.integers(n_units, size=picks) for _ in range(self._draws))
        counts = np.stack([np.bincount(drawn, minlength=n_units) for drawn in draws])
        return (counts.T / (counts @ np.bincount(units))).take(units, axis=0)

    def distances(self, distributions: Distributions, edges: Floats) -> tuple[float, float]:
        n = len(self._observed)
        if n < 2:
            return np.nan, np.nan
        parts = np.ones(n, dtype=np.float32), distributions.codes[self._observed], np.arange(n + 1)
        mass = (sparse.csc_array(parts, shape=(len(distributions.levels), n)) @ self._weights).astype(float)
        mass /= mass.sum(axis=0)
        return distributions.distances(edges, mass[:, : self._draws], mass[:, self._draws :])
