"""Whether each group writes as large a share of the posts as it really does."""

from collections.abc import Iterator

import numpy as np

from ringtrue.comparison import hidden
from ringtrue.comparison.corpus.sides import SIDES, Comparison, interval_cells
from ringtrue.comparison.groups.cells import group_names, groups_of
from ringtrue.comparison.rule import beyond
from ringtrue.core.tables import Keys, Mark, Number, Row, Table, Text
from ringtrue.stats.gaps import Interval, share_difference


class GroupShare(Keys):
    group: str
    observed: Number  # of the posts that have a group
    synthetic: Number
    difference: Number
    difference_low: Number
    difference_high: Number
    q_value: Number
    outcome: Text
    optimised: Mark
    note: Text


GROUP_SHARES = Table("group_shares", GroupShare, by_event=False)


def group_shares(comparison: Comparison) -> Iterator[Row]:
    """Nothing unless the sides have a group in common: other names for the same groups are no finding."""
    posts = comparison.take(comparison.design.both_sides(groups_of(comparison) >= 0))
    own, names = groups_of(posts), group_names(posts)
    if len(present := np.unique(own)) < 2 or not len(
        np.intersect1d(*(own[posts.design.synthetic == s] for s in (0, 1)))
    ):
        return
    writers = hidden.for_writers(posts)
    for group in present:
        shares, estimate = posts.design.means(own == group), share_difference(posts.design, own == group)
        row: Row = {"group": names[group], "optimised": False, **dict(zip(SIDES, shares, strict=True))}
        p_value = beyond(estimate, unknown=hidden.share_error(writers, shares.mean()))
        row |= {"tested_p": p_value, "note": posts.scarcest if np.isnan(p_value) else None}
        yield row | interval_cells("difference", Interval.of(estimate))
