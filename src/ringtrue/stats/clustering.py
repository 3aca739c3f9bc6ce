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
    """One way of clustering. Pairs hold the even cells' part (observed), then the odd cells'."""

    def __init__(self, cells: Codes, coefficients: Floats, clusters: Codes) -> None:
        sizes = np.maximum(np.bincount(cells, minlength=len(coefficients)), 1)
        self._n_clusters = n_clusters = int(clusters.max()) + 1
        # A unit is what a cluster has of a cell. Its observations all weigh the same.
        units = sparse.csr_array((np.ones(len(cells)), (clusters, cells)), shape=(n_clusters, len(sizes)))
        counts, unit_cells = units.data, units.indices
        score_rows = unit_cells % 2 * n_clusters + np.repeat(np.arange(n_clusters), np.diff(units.indptr))

        def by_unit(values: Any) -> Any:
            return sparse.csr_array((values, unit_cells, units.indptr), shape=units.shape)

        def by_cluster(values: Floats) -> Any:
            return np.bincount(score_rows, values, 2 * n_clusters).reshape(2, -1)

        outside = 1 - counts / sizes[unit_cells]  # the share of the cell that lies outside the cluster
        self._estimable = np.bincount(unit_cells[outside == 0] % 2, minlength=2) == 0
        outside[outside == 0] = 1
        plain = (coefficients / sizes)[unit_cells]
        weights = plain / np.sqrt(outside)
        # Each side's variance for values of variance 1, were those of a cluster all equal.
        self.if_equal = (by_cluster(counts * plain) ** 2).sum(axis=1)

        unit_of = by_unit(np.arange(len(counts), dtype=np.int32))[clusters, cells]
        places = score_rows.astype(np.int32).take(unit_of), np.arange(len(cells) + 1, dtype=np.int32)
        self._scores = sparse.csc_array((weights.take(unit_of), *places), shape=(2 * n_clusters, len(cells)))
        self._unit_of, self._deletion = unit_of, np.abs(plain) / outside
        self._loadings = by_unit(counts * weights)
        self._overlaps = (self._loadings.T @ self._loadings).tocoo()

        # For independent errors of variance 1, a side's scores have the covariance diag(D) − BB', where B is
        # the loadings over the root of the cells' sizes.
        diagonals = by_cluster(counts * weights**2)
        lengths = by_cluster(self._loadings.data**2 / sizes[unit_cells])
        first, second = self._overlaps.coords
        low_rank = self._overlaps.data**2 / sizes[first] / sizes[second]
        mixed = diagonals @ lengths.T
        self.trace = diagonals.sum(axis=1) - lengths.sum(axis=1)
        self.product_trace = diagonals @ diagonals.T - mixed - mixed.T
        self.product_trace += np.bincount(first % 2 * 2 + second % 2, low_rank, 4).reshape(2, 2)

    @property
    def side_degrees(self) -> Floats:
        """Of each side alone, for independent errors. About its effective number of clusters, less one."""
        return np.nan_to_num(divide(self.trace**2, np.diag(self.product_trace))) * self._estimable

    def covariance(self, values: Any, means: Floats) -> Floats:
        """Of the two sides' parts, 2 × 2 × columns. Dense values come centred, and sparse ones do not."""
        if not sparse.issparse(values):
            sums = (self._scores @ values).reshape(2, self._n_clusters, -1)
            return np.einsum("igm,jgm->ijm", sums, sums)
        sums = self._scores.tocsr() @ values
        sums = sums[: self._n_clusters], sums[self._n_clusters :]
        own_means = [means * (np.arange(len(means)) % 2 == side)[:, None] for side in (0, 1)]
        loaded = [dense(self._loadings.T.tocsr() @ each) for each in sums]
        result = np.empty((2, 2, values.shape[1]))
        for i, j in ((0, 0), (0, 1), (1, 1)):
            uncentred = _column_products(sums[i], sums[j])
            total = uncentred + _column_products(own_means[i], self._overlaps @ own_means[j] - loaded[j])
            total -= _column_products(own_means[j], loaded[i])
            result[i, j] = result[j, i] = np.where(np.abs(total) < ROUNDING * np.abs(uncentred), 0, total)
        return result

    def log_jackknife(self, residuals: Floats) -> Floats:
        """As `covariance`, for the log of each side's mean, which is 1, by leaving out each cluster."""
        scores = self._scores
        deletions = sparse.csc_array(
            (self._deletion.take(self._unit_of), scores.indices, scores.indptr), scores.shape
        )
        remaining = 1 - (deletions @ residuals).reshape(2, self._n_clusters, -1)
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
