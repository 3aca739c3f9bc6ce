"""The groups' contrasts, their shares of the posts, and which group is imitated worst."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import numpy as np
import polars as pl

from ringtrue.comparison import allowances
from ringtrue.comparison.corpus.sides import SIDES, Comparison, by_side, interval_cells
from ringtrue.comparison.rule import beyond
from ringtrue.core.schema import GROUP
from ringtrue.core.tables import Row
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, divide
from ringtrue.stats.contrast import Contrast
from ringtrue.stats.gaps import Interval, share_difference
from ringtrue.stats.ratios import Jackknife, fieller
from ringtrue.stats.significance import is_significant

MIN_AUTHORS = 8  # in a group, on each side
WITHIN_EVENTS, ACROSS_EVENTS, POOLED_EVENTS = "within", "across", "pooled"  # how events are allowed for
_NOTES = {
    WITHIN_EVENTS: "Groups were compared within each event.",
    ACROSS_EVENTS: (
        "Most events lack a group, so groups were compared across events, weighted as in the observed posts."
    ),
    POOLED_EVENTS: (
        "The events are too small to allow for, so another mix of events could pass for a distortion."
    ),
}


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
class GroupCells:
    posts: Comparison
    groups: Codes  # those that are compared, as places in the alphabetical list
    cells: Codes  # of each post: its event, its place in `groups` and its side
    weights: Floats  # by event and group. They hold for both sides, so that another mix shows no excess
    events: str = ""  # how they are allowed for, where there are several
    n_left_out: int = 0

    @property
    def note(self) -> str:
        left_out = f" {self.n_left_out:,} posts of events that lack a group were left out."
        return _NOTES.get(self.events, "") + (left_out if self.n_left_out else "")

    @classmethod
    def of(cls, posts: Comparison, n_groups: int) -> "GroupCells":
        posts = posts.take(groups_of(posts) >= 0)
        authors = count_authors(posts, 2 * groups_of(posts) + posts.design.synthetic, 2 * n_groups)
        fewest = authors.reshape(-1, 2).min(axis=1)
        # A few stray posts must not decide how the others are compared.
        groups = np.flatnonzero(fewest >= (MIN_AUTHORS if (fewest >= MIN_AUTHORS).sum() > 1 else 2))
        posts = posts.take(np.isin(groups_of(posts), groups))
        own = 2 * np.searchsorted(groups, groups_of(posts)) + posts.design.synthetic
        shape = max(posts.design.n_events, 1), len(groups), 2
        cells = posts.design.events * 2 * len(groups) + own
        sizes = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
        weights = sizes[:, :, 0].astype(float)
        if shape[0] == 1:
            return cls(posts, groups, cells, weights)
        is_usable = count_authors(posts, cells, sizes.size).reshape(shape).min(axis=2) > 1
        is_full = is_usable.all(axis=1, keepdims=True)
        if (sizes.sum(axis=2) * is_full).sum() >= sizes.sum() / 2:
            weights, how = (
                is_full * weights / np.maximum(weights.sum(axis=1, keepdims=True), 1),
                WITHIN_EVENTS,
            )
        elif (sizes.sum(axis=2) * is_usable).sum() >= sizes.sum() / 2 and is_usable.any(axis=0).all():
            weights, how = is_usable * weights, ACROSS_EVENTS
        else:
            return cls(posts, groups, own, weights.sum(axis=0, keepdims=True), POOLED_EVENTS)
        kept = weights.ravel()[cells // 2] > 0
        return cls(posts.take(kept), groups, cells[kept], weights, how, (~kept).sum())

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
        if self.events == WITHIN_EVENTS:  # every event counts the same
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


def group_shares(comparison: Comparison) -> Iterator[Row]:
    """Nothing unless the sides have a group in common: other names for the same groups are no finding."""
    posts = comparison.take(comparison.design.both_sides(groups_of(comparison) >= 0))
    own, names = groups_of(posts), group_names(posts)
    if len(present := np.unique(own)) < 2 or not len(
        np.intersect1d(*(own[posts.design.synthetic == s] for s in (0, 1)))
    ):
        return
    writers = allowances.for_writers(posts)
    for group in present:
        shares, estimate = posts.design.means(own == group), share_difference(posts.design, own == group)
        row: Row = {"group": names[group], "optimised": False, **dict(zip(SIDES, shares, strict=True))}
        p_value = beyond(estimate, unknown=allowances.share_error(writers, shares.mean()))
        row |= {"tested_p": p_value, "note": posts.scarcest if np.isnan(p_value) else None}
        yield row | interval_cells("difference", Interval.of(estimate))


def group_gaps(cells: GroupCells, measures: list[str]) -> Iterator[tuple[int, Row]]:
    """For each group's place: the root of the mean squared gap, in observed standard deviations.

    Noise alone makes a small group look worst, so the jackknife takes it out of the squares.
    """
    posts, real = cells.posts, ~cells.posts.design.synthetic
    jackknife = Jackknife((*posts.design.clusterings, posts.column("pair_code"))[0])
    effects, shape = dict[str, Floats](), (-1, *cells.weights.shape, 2)
    shares = sum(cells.shares(own) for own in np.eye(len(cells.groups), dtype=bool))
    for measure in measures:
        values = posts.values(measure)
        is_known = np.isfinite(values)
        if (real & is_known).sum() > 1 and (deviation := values[real & is_known].std(ddof=1)) > 0:
            sums, sizes = (
                jackknife.sums(each, cells.cells, 2 * cells.weights.size)
                for each in (np.nan_to_num(values), is_known.astype(float))
            )
            gaps = divide(sums, sizes).reshape(shape) @ [-1, 1]
            effect = divide(np.nansum(gaps * shares, axis=1), (np.isfinite(gaps) * shares).sum(axis=1))
            effects |= {measure: effect / deviation} if np.isfinite(effect[0]).all() else {}
    places = np.flatnonzero(cells.authors.min(axis=1) >= MIN_AUTHORS)
    if not effects or len(places) < 2:
        return
    stacked = np.stack(list(effects.values()))  # measures × replicates × groups
    squares = (stacked**2).mean(axis=0)
    squares += np.nan_to_num(jackknife.unbiased(squares) - squares[0])
    order = places[np.argsort(-squares[0, places], kind="stable")]
    for rank, place in enumerate(order, start=1):
        own, largest = jackknife.interval(squares[:, place]), np.abs(stacked[:, 0, place]).argmax()
        gaps = np.sqrt(np.maximum([own.value, own.low, own.high], 0))
        row = dict(zip(("gap", "gap_low", "gap_high"), gaps, strict=True))
        row |= by_side("n", np.bincount(cells.by_group).reshape(-1, 2)[place]) | by_side(
            "authors", cells.authors[place]
        )
        row |= {"largest": list(effects)[largest], "largest_effect": stacked[largest, 0, place], "rank": rank}
        leads = (jackknife.interval(squares[:, place] - squares[:, other]).low for other in order[1:])
        yield place, row | {"clearly_worst": rank == 1 and all(lead > 0 for lead in leads)}


_MIN_OCCURRENCES = 10
_TOO_FEW = f"It needs {MIN_AUTHORS} authors in the group and in the rest, on each side."


def group_contrasts(comparison: Comparison, names: list[str], groups: np.ndarray) -> Iterator[Row]:
    writers = allowances.for_writers(comparison).mean
    for posts, measures in comparison.measure_groups():
        cells = GroupCells.of(posts, len(names))
        for group in groups:
            keys = [{"group": names[group], "measure": measure} for measure in measures]
            if group not in cells.groups or len(cells.groups) < 2:
                yield from (row | {"note": _TOO_FEW} for row in keys)
                continue
            place = int(np.searchsorted(cells.groups, group))
            contrasts, is_enough = cells.contrasts(place), cells.is_enough(place)
            for row in keys:
                values = cells.posts.values(row["measure"])
                yield row | _contrast(cells, place, contrasts, values, writers, is_enough=is_enough)


def _contrast(
    cells: GroupCells,
    place: int,
    contrasts: list[Contrast],
    values: Floats,
    writers: float,
    *,
    is_enough: bool,
) -> Row:
    real, made, excess = (contrast.estimate(values) for contrast in contrasts)
    observed = values[~cells.posts.design.synthetic]
    row: Row = {"sd_observed": observed.std(ddof=1), "excess": excess.value.item()}
    row |= {"contrast_observed": real.value.item(), "contrast_synthetic": made.value.item()}
    if not is_enough:
        return row | {"note": _TOO_FEW}
    # A measure "occurs" where it leaves its usual value. A small group without it has no variance to show.
    occurs, is_own = values != np.median(observed), cells.by_group // 2 == place
    if occurs.sum() * min(is_own.mean(), 1 - is_own.mean()) < _MIN_OCCURRENCES:
        return row | {"note": "Too few posts vary in it."}
    # Each group has about half of a side's writers, and the contrast has two groups' errors.
    tested_p = beyond(excess, unknown=2 * writers * np.sqrt(2) * values.std())
    if np.isnan(tested_p):
        return row | {"note": cells.posts.scarcest}
    if excess.variance.item() == 0 and not excess.value.item():
        return row | {"note": "It is the same throughout each group."}
    for name, estimate in (("contrast_observed", real), ("contrast_synthetic", made), ("excess", excess)):
        row |= interval_cells(name, Interval.of(estimate))
    top, bottom = made.variance.item(), real.variance.item()
    shared = np.clip(
        (top + bottom - excess.variance.item()) / 2, -np.sqrt(top * bottom), np.sqrt(top * bottom)
    )
    if is_significant(real.p_value.item()):
        covariance = np.array([[top, shared], [shared, bottom]])
        ratio = fieller(made.value.item(), real.value.item(), covariance, real.degrees_of_freedom.item())
        row |= interval_cells("ratio", ratio)
    is_clear = [is_significant(beyond(each)) for each in (real, made)]
    return row | {"p_value": excess.p_value.item(), "tested_p": tested_p, "is_clear": is_clear}
