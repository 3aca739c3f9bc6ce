"""Ratios of two estimates, and the jackknife: for the variance between people, and how their means agree."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from ringtrue.stats.arrays import Codes, Floats, Mask, divide, recode
from ringtrue.stats.gaps import Interval

_PARTS = 200  # more clusters than this are left out in groups


def fieller(top: float, bottom: float, covariance: Floats, degrees: float) -> Interval:
    """Top over bottom with a 95% interval (Fieller, 1954). All NaN unless the bottom clearly is not 0."""
    reach = special.stdtrit(degrees, 0.975) ** 2 * covariance
    square, middle, constant = bottom**2 - reach[1, 1], top * bottom - reach[0, 1], top**2 - reach[0, 0]
    if not square > 0:
        return Interval(np.nan, np.nan, np.nan)
    root = np.sqrt(np.maximum(middle**2 - square * constant, 0))
    return Interval(top / bottom, (middle - root) / square, (middle + root) / square)


class Jackknife:
    """Replicates of a function of sums: the first of all the data, and each other without one cluster."""

    def __init__(self, clusters: Codes) -> None:
        self._parts = recode(clusters) % _PARTS
        self.size = int(self._parts.max(initial=0)) + 1

    def sums(self, values: Floats, cells: Codes | None = None, width: int = 1) -> Floats:
        """With `cells`, a column for each of `width`."""
        places = self._parts if cells is None else self._parts * width + cells
        own = np.bincount(places, values, minlength=self.size * width).reshape(self.size, width)
        sums = own.sum(axis=0) - np.vstack([np.zeros(width), own])
        return sums[:, 0] if cells is None else sums

    def covariance(self, *replicates: Floats) -> Floats:
        changes = np.array([each[1:] - each[1:].mean() for each in replicates])
        return (self.size - 1) / self.size * changes @ changes.T

    def unbiased(self, replicates: Floats) -> Floats:
        return replicates[0] - (self.size - 1) * (replicates[1:].mean(axis=0) - replicates[0])

    def interval(self, replicates: Floats) -> Interval:
        margin = special.stdtrit(self.size - 1, 0.975) * np.sqrt(self.covariance(replicates).item())
        return Interval(replicates[0], replicates[0] - margin, replicates[0] + margin)

    def ratio(self, top: Floats, bottom: Floats) -> Interval:
        return fieller(top[0], bottom[0], self.covariance(top, bottom), self.size - 1)


@dataclass(frozen=True)
class People:
    """One side's values, summed for each person. A person who is not on this side has zeros."""

    counts: Floats
    sums: Floats
    squares: Floats

    @classmethod
    def of(cls, people: Codes, values: Floats, n_people: int) -> "People":
        return cls(*(np.bincount(people, each, n_people).astype(float) for each in (None, values, values**2)))

    def take(self, people: Mask) -> "People":
        return People(self.counts[people], self.sums[people], self.squares[people])

    @property
    def means(self) -> Floats:
        return self.sums / np.maximum(self.counts, 1)

    def variances(self, jackknife: Jackknife) -> tuple[Floats, Floats]:
        """Between people and within them, from a one-way analysis of variance with unequal groups."""
        parts = (
            np.sign(self.counts),
            self.counts,
            self.counts**2,
            self.sums,
            self.squares,
            self.sums * self.means,
        )
        people, n, n_squared, total, squares, explained = map(jackknife.sums, parts)
        within = divide(squares - explained, n - people)
        mean_square = divide(explained - divide(total**2, n), people - 1)
        return divide(mean_square - within, divide(n - divide(n_squared, n), people - 1)), within

    def share_between(self, jackknife: Jackknife) -> Floats:
        """The intraclass correlation. Its estimate can fall below 0."""
        between, within = self.variances(jackknife)
        return divide(between, between + within)


def correlation(first: People, second: People, jackknife: Jackknife) -> Floats:
    """Pearson's, of the two means of each person."""
    x, y = (each.means - each.means.mean() for each in (first, second))
    n, sum_x, sum_y, xx, yy, xy = map(jackknife.sums, (np.ones(len(x)), x, y, x * x, y * y, x * y))
    spreads = (xx - sum_x**2 / n) * (yy - sum_y**2 / n)
    return divide(xy - sum_x * sum_y / n, np.sqrt(np.maximum(spreads, 0)))


def attainable_correlation(first: People, second: People, jackknife: Jackknife) -> Floats:
    """What `correlation` would be, had the people of `first` written as many new values as `second` has."""
    between, within = first.variances(jackknife)
    between, n = np.maximum(between, 0), jackknife.sums(np.ones(len(first.counts)))
    noisy = [between + within * jackknife.sums(1 / each.counts) / n for each in (first, second)]
    return divide(between, np.sqrt(np.maximum(noisy[0] * noisy[1], 0)))
