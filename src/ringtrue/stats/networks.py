"""Inequality, and statistics of an undirected network without loops or repeated ties."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ringtrue.stats.arrays import Codes, Floats, distinct_codes, divide


def gini(amounts: Codes) -> float:
    ranks = 2 * np.arange(1, len(amounts) + 1) - len(amounts) - 1
    return float(divide(float(ranks @ np.sort(amounts)), len(amounts) * amounts.sum()))


def top_share(amounts: Codes, top: float = 0.1) -> float:
    """Of the total. The person on the boundary counts in part, so that the share has no jumps."""
    held = np.append(0, np.cumsum(np.sort(amounts)[::-1]))
    return float(divide(np.interp(top * len(amounts), np.arange(len(held)), held), held[-1]))


@dataclass(frozen=True)
class Network:
    """Its nodes are numbered from 0, and each has a tie."""

    ties: Codes  # 2 × ties
    people: Codes  # whom each node stands for

    @classmethod
    def of(cls, senders: Codes, receivers: Codes) -> "Network":
        ends = np.stack([senders, receivers])[:, senders != receivers]
        people, nodes = np.unique(ends, return_inverse=True)
        low, high = np.sort(nodes.reshape(ends.shape), axis=0)
        size = max(len(people), 1)
        return cls(np.stack(np.divmod(distinct_codes(low * size + high), size)), people)

    @cached_property
    def degrees(self) -> Codes:
        return np.bincount(self.ties.ravel(), minlength=len(self.people))

    def _matrix(self, ties: Codes) -> sparse.csr_array:
        return sparse.csr_array((np.ones(ties.shape[1]), tuple(ties)), shape=(len(self.people),) * 2)

    def clustering(self) -> float:
        """The mean over nodes of the share of their neighbours' pairs that are tied; 0 with one neighbour."""
        # Ties point to the better connected end, so that the pairs of a hub's neighbours are never formed.
        is_upward = self.degrees[self.ties[0]] <= self.degrees[self.ties[1]]
        upward = self._matrix(np.where(is_upward, self.ties, self.ties[::-1]))
        outer, inner = (upward @ upward) * upward, (upward.T @ upward) * upward
        triangles = outer.sum(axis=1) + outer.sum(axis=0) + inner.sum(axis=1)
        return self._share((2 * triangles / np.maximum(self.degrees * (self.degrees - 1), 1)).sum())

    def components(self) -> Codes:
        return sparse.csgraph.connected_components(self._matrix(self.ties), directed=False)[1]

    def largest_component(self) -> float:
        return self._share(np.bincount(self.components()).max()) if len(self.people) else np.nan

    def core(self) -> float:
        """The share of nodes in the 2-core: those left once nodes with one tie are removed, over and over."""
        sums = np.bincount(self.ties.ravel(), self.ties[::-1].ravel(), len(self.people))
        # A leaf's one neighbour is the sum of its neighbours.
        degrees, neighbours = self.degrees.tolist(), sums.astype(np.intp).tolist()
        for leaf in np.flatnonzero(self.degrees == 1).tolist():
            while degrees[leaf] == 1:
                above, degrees[leaf] = neighbours[leaf], 0
                degrees[above] -= 1
                neighbours[above] -= leaf
                leaf = above
        return self._share(len(degrees) - degrees.count(0))

    def degree_assortativity(self) -> float:
        ends: Floats = self.degrees[self.ties].astype(float)
        if not ends.size:
            return np.nan
        ends -= ends.mean()
        return float(divide((ends[0] * ends[1]).mean(), (ends**2).mean()))

    def group_assortativity(self, groups: Codes) -> float:
        """Newman's, over the ties between people who have a group. `groups` is by person; below 0 is none."""
        ends = groups[self.people][self.ties]
        if not (ends := ends[:, (ends >= 0).all(axis=0)]).size:
            return np.nan
        chance = ((np.bincount(ends.ravel()) / ends.size) ** 2).sum()
        return float(divide((ends[0] == ends[1]).mean() - chance, 1 - chance))

    def _share(self, count: float) -> float:
        return float(divide(count, len(self.people)))
