"""Cluster-robust inference for a weighted sum of cell means."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any

import numpy as np
from scipy import sparse, special

from ringtrue.stats.arrays import Codes, Floats, cross, divide, recode
from ringtrue.stats.clustering import ROUNDING, Way, crossing, dense, signed_ways

# Five equal clusters give 4 degrees of freedom, and five unequal ones a little less.
MIN_DEGREES_OF_FREEDOM = 3.5
_FEW_DEGREES = 7
_USUAL_CORRELATION = 0.1


@dataclass(frozen=True)
class Estimate:
    """One entry for each column of values."""

    value: Floats
    variance: Floats
    degrees_of_freedom: Floats
    sides: Floats = field(default_factory=lambda: np.zeros((2, 1)))  # each one's variance, within its runs
    within_runs: "Estimate | None" = None

    @property
    def for_these_runs(self) -> "Estimate":
        """Without the variation from run to run."""
        return self.within_runs or self

    def widened(self, variance: Floats | float) -> "Estimate":
        inner = self.within_runs and self.within_runs.widened(variance)
        return replace(self, variance=self.variance + variance, within_runs=inner)

    @property
    def standard_error(self) -> Floats:
        # Few runs widen an interval by their few degrees of freedom, but do not take it away.
        trusted = (self.for_these_runs.degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM) & (self.variance > 0)
        return np.sqrt(np.where(trusted, self.variance, np.nan))

    @property
    def margin(self) -> Floats:
        """Half the width of the 95% interval."""
        return special.stdtrit(self.degrees_of_freedom, 0.975) * self.standard_error

    @property
    def p_value(self) -> Floats:
        p = 2 * special.stdtr(self.degrees_of_freedom, -np.abs(self.value) / self.standard_error)
        return np.where((self.variance == 0) & (self.value == 0), 1.0, p)


def satterthwaite(*parts: tuple[Any, Any]) -> Floats:
    """The degrees of freedom of a sum of variances, each given with its own."""
    total = sum(variance for variance, _ in parts)
    noise = sum(variance**2 / np.maximum(degrees, ROUNDING) for variance, degrees in parts)
    return np.where(noise > 0, divide(total**2, noise), parts[0][1])


def _by_side(covariance: Floats) -> Floats:
    return np.einsum("iim->im", covariance)


class Contrast:
    """The sum of `coefficients` times the means of `cells`. Even cells are one side, odd cells the other.

    `runs` add only what varies between them beyond the clusters, so any number of them can count.
    If the even side `lends`, an odd side with few clusters varies at least as the even's clusters would.
    """

    def __init__(
        self,
        cells: Codes,
        coefficients: Floats,
        clusterings: tuple[Codes, ...] = (),
        runs: Codes | None = None,
        *,
        lends: bool = False,
    ) -> None:
        self._cells, self._coefficients = cells, coefficients
        rows, sizes = np.arange(len(cells), dtype=np.int32), np.bincount(cells, minlength=len(coefficients))
        self._averager = sparse.csr_array(
            (1 / sizes[cells], (cells.astype(np.int32), rows)), shape=(len(coefficients), len(cells))
        )
        # Each side's variance for independent values of variance 1.
        self._if_independent = (coefficients**2 / np.maximum(sizes, 1)).reshape(-1, 2).sum(axis=0)
        self._square_weights = coefficients**2 / np.maximum(sizes - 1, 1)
        kept = crossing(clusterings) or [rows.astype(np.intp)]
        self._ways = signed_ways(cells, coefficients, kept)
        self._main = [way for _, way in self._ways[: len(kept)]]
        self._degrees = np.min([way.side_degrees for way in self._main], axis=0)
        is_clustered = any(way.if_equal[1] > (1 + 1e-9) * self._if_independent[1] for way in self._main)
        is_scarce = self._degrees[1] < min(_FEW_DEGREES, self._degrees[0] / 2)
        self._borrows = lends and is_clustered and is_scarce and self._degrees[0] >= MIN_DEGREES_OF_FREEDOM
        self._by_run = None if runs is None else Way(cells, coefficients, recode(runs))
        within = () if runs is None else tuple(cross(recode(runs), codes) for codes in kept)
        self._within_runs = signed_ways(cells, coefficients, crossing(within))

    def estimate(self, values: Any) -> Estimate:
        """`values` is a vector, or a dense or sparse matrix with a row for each observation."""
        return self._estimate(*self._centre(values))[0]

    def estimate_like(self, values: Floats, side: int) -> tuple[Estimate, Floats]:
        """With each side's variance for values of variance 1 that cluster as those of `side` do."""
        means, residuals = self._centre(values)
        estimate, covariance = self._estimate(means, residuals)
        return estimate, self._like(side, covariance, self._unclustered(means, residuals), 0)

    def expected(self) -> tuple[float, float]:
        """The variance and the degrees of freedom that the design alone leads one to expect.

        For values of variance 1, with a usual correlation within clusters.
        """
        independent = self._if_independent
        sides = [independent + _USUAL_CORRELATION * (way.if_equal - independent) for way in self._main]
        degrees = [
            way.degrees_of_freedom(np.diag(own)[:, :, None])
            for way, own in zip(self._main, sides, strict=True)
        ]
        return float(np.sum(sides, axis=1).max()), float(
            self._degrees[0] if self._borrows else np.min(degrees)
        )

    def log_ratio(self, values: Floats) -> Estimate:
        """The error of log(odd side's mean / even side's), for values scaled to a mean of 1 on each side."""
        means, residuals = self._centre(values)
        covariance = partial(Way.log_jackknife, residuals=residuals)
        return self._with_runs(self._combine(means, covariance), covariance)

    def _centre(self, values: Any) -> tuple[Floats, Any]:
        """The cells' means, and the residuals. Sparse values come back as they are."""
        if sparse.issparse(values):
            return dense(self._averager @ values), values
        matrix = np.asarray(values, dtype=float).reshape(len(self._cells), -1)
        means = self._averager @ matrix
        residuals = matrix - means.take(self._cells, axis=0)
        # A constant such as 0.1 must leave no residual, or its rounding error is tested.
        residuals[np.abs(residuals) <= (1e-10 * np.abs(means)).take(self._cells, axis=0)] = 0
        return means, residuals

    def _estimate(self, means: Floats, residuals: Any) -> tuple[Estimate, Callable[[Way], Floats]]:
        covariance = cache(partial(Way.covariance, values=residuals, means=means))
        estimate = self._combine(means, covariance)
        if self._borrows:
            alone = self._unclustered(means, residuals)
            spreads = alone / self._if_independent[:, None]
            lent = self._like(0, covariance, alone, _USUAL_CORRELATION)[1] * spreads.max(axis=0)
            estimate = self._with_loan(estimate, lent)
        return self._with_runs(estimate, covariance), covariance

    def _unclustered(self, means: Floats, residuals: Any) -> Floats:
        """Each side's variance, were every observation a cluster of its own."""
        squares = dense(self._averager @ (residuals * residuals))
        if sparse.issparse(residuals):
            squares = np.where(squares - means**2 < ROUNDING * squares, 0, squares - means**2)
        return (self._square_weights[:, None] * squares).reshape(-1, 2, squares.shape[1]).sum(axis=0)

    def _combine(self, means: Floats, covariance: Callable[[Way], Floats]) -> Estimate:
        value = self._coefficients @ means
        value[np.abs(value) <= ROUNDING * (np.abs(self._coefficients) @ np.abs(means))] = 0
        covariances = [covariance(way) for _, way in self._ways]
        total = np.sum([sign * each for (sign, _), each in zip(self._ways, covariances, strict=True)], axis=0)
        # The subtraction can overshoot, so a second clustering is never allowed to narrow the interval.
        variance = np.maximum(total.sum(axis=(0, 1)), covariances[0].sum(axis=(0, 1)))
        variance[divide(variance, _by_side(covariances[0]).sum(axis=0)) < ROUNDING] = 0
        main = zip(self._main, covariances, strict=False)
        degrees = np.min([way.degrees_of_freedom(each) for way, each in main], axis=0)
        return Estimate(value, variance, degrees, np.maximum(_by_side(total), _by_side(covariances[0])))

    def _like(self, side: int, covariance: Callable[[Way], Floats], alone: Floats, least: float) -> Floats:
        """As in `estimate_like`, with a correlation of at least `least` within each kind of cluster."""
        independent = self._if_independent
        variances = np.outer(independent, np.ones(alone.shape[1]))
        for way in self._main:
            room = way.if_equal / independent - 1
            excess = divide(covariance(way)[side, side], alone[side]) - 1
            seen = divide(excess, room[side] * (room[side] > 1e-9))
            variances += np.outer(room * independent, np.clip(np.nan_to_num(seen), least, 1))
        return variances

    def _with_loan(self, estimate: Estimate, lent: Floats) -> Estimate:
        own = estimate.sides[1]
        variance, beyond = estimate.variance + np.maximum(lent - own, 0), np.maximum(own - lent, 0)
        beyond = np.minimum(beyond, variance)
        degrees = satterthwaite(
            (variance - beyond, self._degrees[0]), (beyond, max(self._degrees[1], MIN_DEGREES_OF_FREEDOM))
        )
        # The loan is no more certain than the side that gives it.
        degrees = np.minimum(degrees, self._degrees[0])
        return Estimate(
            estimate.value, variance, degrees, np.stack([estimate.sides[0], np.maximum(own, lent)])
        )

    def _with_runs(self, estimate: Estimate, covariance: Callable[[Way], Floats]) -> Estimate:
        if self._by_run is None:
            return estimate
        within = sum(sign * _by_side(covariance(way)) for sign, way in self._within_runs)
        between = np.nan_to_num(np.maximum(_by_side(covariance(self._by_run)) - np.maximum(within, 0), 0))
        between[between < ROUNDING * estimate.variance] = 0
        runs = zip(between, np.maximum(self._by_run.side_degrees, 1), strict=True)
        degrees = satterthwaite((estimate.variance, estimate.degrees_of_freedom), *runs)
        return Estimate(
            estimate.value,
            estimate.variance + between.sum(axis=0),
            np.minimum(degrees, estimate.degrees_of_freedom),
            estimate.sides,
            estimate,
        )
