"""The posts of each group and side, in the events that have them all."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.core.schema import GROUP
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, divide
from ringtrue.stats.contrast import Contrast

MIN_AUTHORS = 8  # in a group, on each side
WITHIN_EVENTS = "Groups were compared within each event."
_WEIGHTED = (
    "Most events lack a group, so groups were compared across events, weighted as in the observed posts."
)
POOLED_EVENTS = "The events are too small to allow for, so another mix of events could pass for a distortion."


def group_names(posts: Comparison) -> list[str]:
    return cast(pl.Enum, posts.corpus.posts[GROUP].dtype).categories.to_list()


def groups_of(posts: Comparison) -> Codes:
    """Places in the alphabetical list of groups; −1 for none."""
    codes = posts.corpus.posts[GROUP].to_physical().cast(int).fill_null(-1)
    return codes.to_numpy()[posts.rows]


def count_authors(posts: Comparison, cells: Codes, n_cells: int) -> Codes:
    """A post without an author counts as one."""
    first = np.unique(cross(cells, posts.column("author_code")), return_index=True)[1]
    return np.bincount(cells[first], minlength=n_cells)


@dataclass(frozen=True)
class Cells:
    posts: Comparison
    groups: Codes  # those that are compared, as places in the alphabetical list
    cells: Codes  # of each post: its event, its place in `groups` and its side
    weights: Floats  # by event and group. They hold for both sides, so that another mix shows no excess
    note: str

    @classmethod
    def of(cls, posts: Comparison, n_groups: int) -> "Cells":
        posts = posts.take(groups_of(posts) >= 0)
        authors = count_authors(posts, 2 * groups_of(posts) + posts.design.synthetic, 2 * n_groups)
        fewest = authors.reshape(-1, 2).min(axis=1)
        # A few stray posts must not decide how the others are compared.
        groups = np.flatnonzero(fewest >= (MIN_AUTHORS if (fewest >= MIN_AUTHORS).sum() > 1 else 2))
        posts = posts.take(np.isin(groups_of(posts), groups))
        own = 2 * np.searchsorted(groups, groups_of(posts)) + posts.design.synthetic
        shape, note = (max(posts.design.n_events, 1), len(groups), 2), ""
        cells = posts.design.events * 2 * len(groups) + own
        sizes = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
        weights = sizes[:, :, 0].astype(float)
        if shape[0] == 1:
            return cls(posts, groups, cells, weights, note)
        is_usable = count_authors(posts, cells, sizes.size).reshape(shape).min(axis=2) > 1
        is_full = is_usable.all(axis=1, keepdims=True)
        if (sizes.sum(axis=2) * is_full).sum() >= sizes.sum() / 2:
            weights, note = (
                is_full * weights / np.maximum(weights.sum(axis=1, keepdims=True), 1),
                WITHIN_EVENTS,
            )
        elif (sizes.sum(axis=2) * is_usable).sum() >= sizes.sum() / 2 and is_usable.any(axis=0).all():
            weights, note = is_usable * weights, _WEIGHTED
        else:
            return cls(posts, groups, own, weights.sum(axis=0, keepdims=True), POOLED_EVENTS)
        kept = weights.ravel()[cells // 2] > 0
        note += "" if kept.all() else f" {(~kept).sum():,} posts of events that lack a group were left out."
        return cls(posts.take(kept), groups, cells[kept], weights, note)

    @cached_property
    def by_group(self) -> Codes:
        return self.cells % (2 * len(self.groups))

    @cached_property
    def authors(self) -> Codes:
        """By group and side."""
        return count_authors(self.posts, self.by_group, 2 * len(self.groups)).reshape(-1, 2)

    def is_enough(self, place: int) -> bool:
        """Whether a group, and the rest, have enough authors on each side."""
        own = self.authors[place]
        return bool(min(own.min(), (self.authors.sum(axis=0) - own).min()) >= MIN_AUTHORS)

    def shares(self, groups: Mask) -> Floats:
        """What each event and group counts in the mean of these groups."""
        weights = self.weights * groups
        if self.note.startswith(WITHIN_EVENTS):  # every event counts the same
            weights = np.nan_to_num(divide(weights, weights.sum(axis=1, keepdims=True)))
        return weights / weights.sum()

    def contrasts(self, place: int) -> list[Contrast]:
        """A group's mean less that of the rest: observed, synthetic, and the second less the first."""
        is_own = np.arange(len(self.groups)) == place
        weights = self.shares(is_own) - self.shares(~is_own)
        return [
            self.posts.design.contrast_of(self.cells, np.outer(weights, sides).ravel())
            for sides in ((1, 0), (0, 1), (-1, 1))
        ]
