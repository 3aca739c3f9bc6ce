"""The variance of a weighted sum of cell means under one way of clustering, and under several that cross.

This is the CR2 estimator of Bell and McCaffrey (2002) for a regression on cell indicators. There the
hat matrix is constant within a cell, so the correction and the degrees of freedom have closed forms.
"""

from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse

from ringtrue.stats.arrays import Codes, Floats, cross, divide, is_nested, recode

ROUNDING = 1e-12
# With three clusters or fewer, a side's variance is too often tiny by chance.
_MIN_SIDE_DEGREES = 2.01


def _column_products(first: Any, second: Any) -> Floats:
    return np.asarray((first * second).sum(axis=0)).ravel()


def dense(matrix: Any) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


class Way:
    """One way of clustering. Lists hold the even cells' part (observed), then the odd cells'."""

    def __init__(self, cells: Codes, coefficients: Floats, clusters: Codes) -> None:
        sizes = np.bincount(cells, minlength=len(coefficients))
        shape = (clusters.max() + 1, len(coefficients))
        members = sparse.csr_array((np.ones(len(cells)), (clusters, cells)), shape=shape)
        # For each observation, the share of its cell that lies outside its cluster.
        outside = 1 - members[clusters, cells] / sizes[cells]
        self._estimable = np.bincount(cells[outside == 0] % 2, minlength=2) == 0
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

    @property
    def side_degrees(self) -> Floats:
        """Of each side alone, for independent errors. About its effective number of clusters, less one."""
        return np.nan_to_num(divide(self.trace**2, np.diag(self.product_trace))) * self._estimable

    def covariance(self, values: Any, means: Floats | None) -> Floats:
        """Of the two sides' parts, 2 × 2 × columns. Sparse values are centred by algebra, to stay sparse."""
        sums = [scores @ values for scores in self.scores]
        result = np.empty((2, 2, values.shape[1]))
        for i, j in ((0, 0), (0, 1), (1, 1)):
            total = _column_products(sums[i], sums[j])
            if means is not None:
                b_i, b_j, scale = self.loadings[i], self.loadings[j], np.abs(total)
                total += _column_products(
                    means, (b_i.T @ b_j) @ means - dense(b_i.T @ sums[j] + b_j.T @ sums[i])
                )
                total[np.abs(total) < ROUNDING * scale] = 0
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
        if not self._estimable.all():
            return np.zeros(covariance.shape[2])
        sides = np.einsum("iim->im", covariance)
        sides = np.where(sides.sum(axis=0) > 0, sides, self.trace[:, None])
        scale = sides / np.where(present, self.trace, 1)[:, None]
        degrees = sides.sum(axis=0) ** 2 / np.einsum("im,ij,jm->m", scale, self.product_trace, scale)
        weakest = self.side_degrees[present].min()
        return np.minimum(degrees, weakest) if weakest < _MIN_SIDE_DEGREES else degrees


def crossing(clusterings: tuple[Codes, ...]) -> list[Codes]:
    """Without those that lie inside another, which already allows for them."""
    kept: list[Codes] = []
    for codes in map(recode, clusterings):
        if not any(is_nested(codes, other) for other in kept):
            kept = [other for other in kept if not is_nested(other, codes)] + [codes]
    return kept


def signed_ways(cells: Codes, coefficients: Floats, clusterings: list[Codes]) -> list[tuple[int, Way]]:
    """Crossed clusterings add up by inclusion and exclusion (Cameron, Gelbach and Miller, 2011).

    The clusterings themselves come first, and then their intersections.
    """
    ways = []
    for size in range(1, len(clusterings) + 1):
        for first, *others in combinations(clusterings, size):
            for other in others:
                first = cross(first, other)
            ways.append((1 if size % 2 else -1, Way(cells, coefficients, first)))
    return ways
