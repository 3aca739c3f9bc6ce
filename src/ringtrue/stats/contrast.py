"""Cluster-robust inference for a weighted sum of cell means.

This is the CR2 estimator of Bell and McCaffrey (2002) for a regression on cell indicators. There the
hat matrix is constant within a cell, so the correction and the degrees of freedom have closed forms.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse, special

from ringtrue.stats.arrays import Codes, Floats, cross, divide, is_nested, recode

# Five equal clusters give 4 degrees of freedom, and five unequal ones a little less.
MIN_DEGREES_OF_FREEDOM = 3.5
# With three clusters or fewer, a side's variance is too often tiny by chance.
_MIN_SIDE_DEGREES = 2.01
_USUAL_CORRELATION = 0.1
_ROUNDING = 1e-12


@dataclass(frozen=True)
class Estimate:
    """One entry for each column of values."""

    value: Floats
    variance: Floats
    degrees_of_freedom: Floats

    @property
    def standard_error(self) -> Floats:
        trusted = (self.degrees_of_freedom >= MIN_DEGREES_OF_FREEDOM) & (self.variance > 0)
        return np.sqrt(np.where(trusted, self.variance, np.nan))

    @property
    def margin(self) -> Floats:
        """Half the width of the 95% interval."""
        return special.stdtrit(self.degrees_of_freedom, 0.975) * self.standard_error

    @property
    def p_value(self) -> Floats:
        p = 2 * special.stdtr(self.degrees_of_freedom, -np.abs(self.value) / self.standard_error)
        return np.where((self.variance == 0) & (self.value == 0), 1.0, p)


def _column_products(first: Any, second: Any) -> Floats:
    return np.asarray((first * second).sum(axis=0)).ravel()


def _dense(matrix: Any) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


class _Way:
    """One way of clustering. Lists hold the even cells' part (observed), then the odd cells'."""

    def __init__(self, cells: Codes, coefficients: Floats, clusters: Codes) -> None:
        sizes = np.bincount(cells, minlength=len(coefficients))
        shape = (clusters.max() + 1, len(coefficients))
        members = sparse.csr_array((np.ones(len(cells)), (clusters, cells)), shape=shape)
        # For each observation, the share of its cell that lies outside its cluster.
        outside = 1 - members[clusters, cells] / sizes[cells]
        self.estimable = bool((outside > 0).all())
        outside[outside == 0] = 1
        plain = (coefficients / np.maximum(sizes, 1))[cells]
        self.scores, self.loadings, self.deletions, working = [], [], [], []
        # Each side's variance for values of variance 1, were those of a cluster all equal.
        self.if_equal = np.array(
            [(np.bincount(clusters, plain * (cells % 2 == s)) ** 2).sum() for s in (0, 1)]
        )
        for side in (0, 1):
            rows = np.flatnonzero(cells % 2 == side)
            weight = plain[rows] / np.sqrt(outside[rows])
            by_row = (clusters[rows].astype(np.int32), rows.astype(np.int32)), (shape[0], len(cells))
            self.scores.append(own := sparse.csc_array((weight, by_row[0]), shape=by_row[1]))
            self.deletions.append(
                sparse.csc_array(
                    (np.abs(plain[rows]) / outside[rows], own.indices, own.indptr), shape=own.shape
                )
            )
            self.loadings.append(sparse.csr_array((weight, (clusters[rows], cells[rows])), shape=shape))
            low_rank = self.loadings[side] * (1 / np.sqrt(np.maximum(sizes, 1)))
            working.append((np.bincount(clusters[rows], weight**2, minlength=shape[0]), low_rank.tocsr()))
        self._find_traces(working)

    def _find_traces(self, working: list[tuple[Any, Any]]) -> None:
        """For independent errors of variance 1, a side's scores have the covariance G = diag(D) − BB'."""
        lengths = [(b * b).sum(axis=1) for _, b in working]
        self.trace = np.array(
            [d.sum() - length.sum() for (d, _), length in zip(working, lengths, strict=True)]
        )
        self.product_trace = np.empty((2, 2))
        for i, j in ((0, 0), (0, 1), (1, 1)):
            (d_i, b_i), (d_j, b_j) = working[i], working[j]
            trace = d_i @ d_j - d_i @ lengths[j] - d_j @ lengths[i] + ((b_i.T @ b_j).data ** 2).sum()
            self.product_trace[i, j] = self.product_trace[j, i] = trace

    def covariance(self, values: Any, means: Floats | None) -> Floats:
        """Of the two sides' parts, 2 × 2 × columns. Sparse values are centred by algebra, to stay sparse."""
        sums = [scores @ values for scores in self.scores]
        result = np.empty((2, 2, values.shape[1]))
        for i, j in ((0, 0), (0, 1), (1, 1)):
            total = _column_products(sums[i], sums[j])
            if means is not None:
                b_i, b_j, scale = self.loadings[i], self.loadings[j], np.abs(total)
                total += _column_products(
                    means, (b_i.T @ b_j) @ means - _dense(b_i.T @ sums[j] + b_j.T @ sums[i])
                )
                total[np.abs(total) < _ROUNDING * scale] = 0
            result[i, j] = result[j, i] = total
        return result

    def log_jackknife(self, residuals: Floats) -> Floats:
        """As `covariance`, for the log of each side's mean, which is 1, by leaving out each cluster."""
        remaining = np.stack([1 - deletions @ residuals for deletions in self.deletions])
        changes = np.log(np.where(remaining > 1e-9, remaining, np.nan))
        changes[0] *= -1
        return np.einsum("igm,jgm->ijm", changes, changes)

    def degrees_of_freedom(self, covariance: Floats) -> Floats:
        """Satterthwaite's, with each side at its own scale, which is Welch's test without clusters."""
        present = self.trace > 0
        if not self.estimable:
            return np.zeros(covariance.shape[2])
        sides = np.einsum("iim->im", covariance)
        sides = np.where(sides.sum(axis=0) > 0, sides, self.trace[:, None])
        scale = sides / np.where(present, self.trace, 1)[:, None]
        degrees = sides.sum(axis=0) ** 2 / np.einsum("im,ij,jm->m", scale, self.product_trace, scale)
        weakest = (self.trace[present] ** 2 / np.diag(self.product_trace)[present]).min()
        return np.minimum(degrees, weakest) if weakest < _MIN_SIDE_DEGREES else degrees


def _crossing(clusterings: tuple[Codes, ...]) -> list[Codes]:
    """Without those that lie inside another, which already allows for them."""
    kept: list[Codes] = []
    for codes in map(recode, clusterings):
        if not any(is_nested(codes, other) for other in kept):
            kept = [other for other in kept if not is_nested(other, codes)] + [codes]
    return kept


class Contrast:
    """The sum of `coefficients` times the means of `cells`. Even cells are one side, odd cells the other."""

    def __init__(self, cells: Codes, coefficients: Floats, clusterings: tuple[Codes, ...] = ()) -> None:
        self._cells, self._coefficients = cells, coefficients
        rows = np.arange(len(cells), dtype=np.int32)
        shape = (len(coefficients), len(cells))
        self._averager = sparse.csr_array(
            (1 / np.bincount(cells)[cells], (cells.astype(np.int32), rows)), shape=shape
        )
        crossing = _crossing(clusterings) or [rows.astype(np.intp)]
        self._main = len(crossing)
        # Crossed clusterings add up by inclusion and exclusion (Cameron, Gelbach and Miller, 2011).
        self._ways: list[tuple[int, _Way]] = []
        for size in range(1, len(crossing) + 1):
            for first, *others in combinations(crossing, size):
                for other in others:
                    first = cross(first, other)
                self._ways.append((1 if size % 2 else -1, _Way(cells, coefficients, first)))

    def estimate(self, values: Any) -> Estimate:
        """`values` is a vector, or a dense or sparse matrix with a row for each observation."""
        if sparse.issparse(values):
            means = _dense(self._averager @ values)
            return self._combine(means, [way.covariance(values, means) for _, way in self._ways])
        means, residuals = self._centre(values)
        return self._combine(means, [way.covariance(residuals, None) for _, way in self._ways])

    def expected(self) -> tuple[float, float]:
        """The variance and the degrees of freedom that the design alone leads one to expect.

        For values of variance 1, with a usual correlation within clusters.
        """
        squares = self._coefficients**2 / np.maximum(
            np.bincount(self._cells, minlength=len(self._coefficients)), 1
        )
        independent = squares.reshape(-1, 2).sum(axis=0)
        ways = [way for _, way in self._ways[: self._main]]
        sides = [independent + _USUAL_CORRELATION * (way.if_equal - independent) for way in ways]
        degrees = [
            way.degrees_of_freedom(np.diag(own)[:, :, None]) for way, own in zip(ways, sides, strict=True)
        ]
        return float(np.sum(sides, axis=1).max()), float(np.min(degrees))

    def log_ratio(self, values: Floats) -> Estimate:
        """The error of log(odd side's mean / even side's), for values scaled to a mean of 1 on each side."""
        means, residuals = self._centre(values)
        return self._combine(means, [way.log_jackknife(residuals) for _, way in self._ways])

    def _centre(self, values: Floats) -> tuple[Floats, Floats]:
        matrix = np.asarray(values, dtype=float).reshape(len(self._cells), -1)
        means = self._averager @ matrix
        residuals = matrix - means[self._cells]
        # A constant such as 0.1 must leave no residual, or its rounding error is tested.
        residuals[np.abs(residuals) <= 1e-10 * np.abs(matrix)] = 0
        return means, residuals

    def _combine(self, means: Floats, covariances: list[Floats]) -> Estimate:
        value = self._coefficients @ means
        value[np.abs(value) <= _ROUNDING * (np.abs(self._coefficients) @ np.abs(means))] = 0
        totals = [covariance.sum(axis=(0, 1)) for covariance in covariances]
        variance = sum(sign * total for (sign, _), total in zip(self._ways, totals, strict=True))
        # The subtraction can overshoot, so a second clustering is never allowed to narrow the interval.
        variance = np.maximum(variance, totals[0])
        variance[divide(variance, np.einsum("iim->m", covariances[0])) < _ROUNDING] = 0
        main = zip(self._ways[: self._main], covariances, strict=False)
        degrees = np.min([way.degrees_of_freedom(covariance) for (_, way), covariance in main], axis=0)
        return Estimate(value, variance, degrees)
