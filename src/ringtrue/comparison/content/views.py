"""The statistics of opinions. Each is the mean of some values, so that all get their errors in one way."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ringtrue.comparison.case import Case
from ringtrue.comparison.content.stances import FEWEST_LABELS, Stances
from ringtrue.comparison.conversations import comparable
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.rule import Shift
from ringtrue.comparison.society.activity import Activity
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, divide, recode
from ringtrue.stats.contrast import MIN_DEGREES_OF_FREEDOM
from ringtrue.stats.corrected import corrected
from ringtrue.stats.design import Design
from ringtrue.stats.trees import NONE

SHARE, POLARISATION, DISAGREEMENT = "share", "polarisation", "disagreement"
CONVERGENCE, FIDELITY = "convergence", "fidelity"
WITHIN, ALONG, OVER_RUN = "within threads", "along threads", "over the run"
STAGES = 5
_AUTHORS, _REPLIES = (
    "It needs authors with two posts that take a side (--author).",
    "It needs replies (--parent-id).",
)


@dataclass(frozen=True)
class Held:
    """The values of a view in all posts, or in one event or run."""

    values: Floats
    design: Design
    labels: Codes | None

    def shift(self, observed: float, synthetic: float, *, for_these_runs: bool = False) -> Shift:
        """A side that is all of one mind has no variance, yet the next post could have differed."""
        found = self.design.contrast(observed, synthetic).estimate(self.values)
        own, counts = (
            found.for_these_runs,
            self.design.sizes.sum(axis=0) if self.labels is None else self.labels,
        )
        if (
            self.design.expected_degrees if self.labels is None else own.degrees_of_freedom.item()
        ) < MIN_DEGREES_OF_FREEDOM:
            return Shift(found.value.item(), np.nan, np.nan)
        found, weights = own if for_these_runs else found, np.array([observed, synthetic])
        degrees = np.fmin(np.fmax(found.degrees_of_freedom.item(), 1), max(counts[weights != 0].sum() - 2, 1))
        # The model's weight and the mean were fitted to the labels, whose residuals are thus a little small.
        variance = found.variance.item() * (1 if self.labels is None else counts.min() / (counts.min() - 2))
        return Shift(found.value.item(), np.sqrt(variance + ((weights / counts) ** 2).sum()), degrees)


@dataclass(frozen=True)
class View:
    statistic: str
    position: str | None
    values: Floats  # one for each post of the comparison; NaN where it has none
    lack: str = "It needs values on both sides."
    labels: Codes | None = None  # how many of each side, where a model's guesses stand for the rest
    chance: Floats = field(default_factory=lambda: np.full(2, np.nan))
    is_by_author: bool = False  # each value is an author's, and stands at their first post
    known: Mask | None = None  # the labelled posts, with `labels`

    def within(self, part: Comparison, posts: Comparison) -> Held | None:
        """`posts` are those that the values belong to."""
        places = np.searchsorted(posts.rows, part.rows)
        kept = part.design.both_sides(np.isfinite(self.values[places]))
        design, labels = part.design.take(kept), None
        if self.known is not None:
            labels = np.bincount(design.synthetic[self.known[places][kept]], minlength=2)
        if not kept.any() or (labels is not None and labels.min() < FEWEST_LABELS):
            return None
        design = replace(design, clusterings=()) if self.is_by_author else design
        return Held(self.values[places][kept], design, labels)


def shares(stances: Stances) -> Iterator[View]:
    for name, codes in stances.classes.items():
        yield View(SHARE, name, np.where(stances.known, np.isin(stances.position, codes), np.nan))


def corrected_shares(stances: Stances, has: Mask, guesses: Floats) -> Iterator[View]:
    """`guesses` are of the posts that `has` marks. Only events with a label on each side count."""
    design = stances.posts.design
    labelled = np.bincount(design.cells[stances.known], minlength=2 * design.n_events).reshape(-1, 2)
    used = has & (labelled.min(axis=1) > 0)[design.events]
    cells, sides = recode(design.cells[used]), design.synthetic[used].astype(np.intp)
    guesses, labels = guesses[used[has]], np.bincount(design.synthetic[used & stances.known], minlength=2)
    lack = f"It needs {FEWEST_LABELS} labels on each side."
    for view, codes in zip(shares(stances), stances.classes.values(), strict=True):
        values = np.full(len(used), np.nan)
        if used.any():
            values[used] = corrected(view.values[used], guesses[:, codes].sum(axis=1), cells, sides)
        yield replace(view, values=values, lack=lack, labels=labels, known=stances.known)


def _counts(codes: Codes, camp: Codes) -> Floats:
    """For each post, the posts of each camp that share its code."""
    size, known = camp.max(initial=0) + 1, camp != NONE
    table = np.bincount(codes[known] * size + camp[known], minlength=(codes.max(initial=0) + 1) * size)
    return table.reshape(-1, size)[codes].astype(float)


def _agreement(counts: Floats, camp: Codes) -> Floats:
    """The share of those posts that are in this one's camp."""
    return np.where(camp != NONE, divide(counts[np.arange(len(camp)), camp], counts.sum(axis=1)), np.nan)


def _class_means(codes: Codes, values: Floats) -> Floats:
    known, size = np.isfinite(values), codes.max(initial=0) + 1
    return divide(
        np.bincount(codes[known], values[known], size).astype(float),
        np.bincount(codes[known], None, size).astype(float),
    )[codes]


def _fall(worlds: Codes, is_late: Mask, values: Floats, *, sway: int = 1) -> Floats:
    """Values whose mean in each world is the early mean less the late. `sway` is 2 for a mean over pairs."""
    halves, known = 2 * worlds + is_late, np.isfinite(values)
    counts = np.bincount(halves[known], minlength=2 * (worlds.max() + 1)).reshape(-1, 2)
    means = divide(
        np.bincount(halves[known], values[known], counts.size).astype(float), counts.ravel().astype(float)
    ).reshape(-1, 2)
    weights = divide(counts.sum(axis=1, keepdims=True) * np.array([1.0, -1]), counts.astype(float)).ravel()[
        halves
    ]
    return (means[:, 0] - means[:, 1])[worlds] + sway * weights * (values - means.ravel()[halves])


def _places(codes: Codes, order: Codes) -> Floats:
    """Each post's place among those of its code, from 0 to 1. NaN for one that is not in `order`."""
    found, order = np.full(len(codes), np.nan), order[np.argsort(codes[order], kind="stable")]
    own = codes[order]
    found[order] = (np.arange(len(own)) - np.searchsorted(own, own) + 0.5) / np.bincount(own)[own]
    return found


@dataclass(frozen=True)
class Debate:
    """Who opposes whom, and how that changes. It needs every post's position."""

    case: Case
    stances: Stances

    @property
    def posts(self) -> Comparison:
        return self.case.posts

    @cached_property
    def activity(self) -> Activity:
        return Activity(self.case)

    @cached_property
    def worlds(self) -> Codes:
        return cross(self.posts.design.cells, self.posts.column("run_number"))

    @cached_property
    def _chance(self) -> Floats:
        """That two posts of this one's world agree."""
        counts = _counts(self.worlds, self.stances.camp)
        return divide((counts**2).sum(axis=1), counts.sum(axis=1) ** 2)

    @cached_property
    def _trees(self) -> tuple[Codes, Floats]:
        """Each post's parent, and its place in its thread. A flat real export flattens both sides."""
        parent, place = np.full(len(self.worlds), NONE), np.full(len(self.worlds), np.nan)
        if (trees := self.case.trees) and not trees.obstacle:
            threads = (
                comparable.flattened(trees.threads) if comparable.is_flat(trees.threads) else trees.threads
            )
            at, audited = np.searchsorted(self.posts.rows, threads.row), threads.row != NONE
            is_reply = audited & (threads.up != NONE) & audited[threads.up]
            parent[at[is_reply]] = at[threads.up[is_reply]]
            order = np.lexsort(
                (trees.threads.forest.depth, threads.time if threads.has_clock else 0 * threads.up)
            )
            place[at[audited]] = _places(threads.thread, order)[audited]
        return parent, place

    @cached_property
    def opposes(self) -> Floats:
        camp, parent = self.stances.camp, self._trees[0]
        return np.where(
            (parent != NONE) & (camp != NONE) & (camp[parent] != NONE), camp != camp[parent], np.nan
        )

    @cached_property
    def in_run(self) -> Floats:
        return _places(self.worlds, self.activity.by_time(self.activity.moment))

    @property
    def in_thread(self) -> Floats:
        return self._trees[1]

    def views(self) -> Iterator[View]:
        yield View(POLARISATION, None, self._polarisation(), _AUTHORS, is_by_author=True)
        sides, used = self.posts.design.synthetic.astype(np.intp), np.isfinite(self.opposes)
        chance = divide(
            np.bincount(sides[used], 1 - self._chance[used], 2).astype(float),
            np.bincount(sides[used], None, 2).astype(float),
        )
        yield View(DISAGREEMENT, None, self.opposes, _REPLIES, chance=chance)
        yield View(CONVERGENCE, WITHIN, self._within_threads(), _REPLIES)
        yield View(CONVERGENCE, ALONG, _fall(self.worlds, self.in_thread > 0.5, self.opposes), _REPLIES)
        yield View(
            CONVERGENCE,
            OVER_RUN,
            self._over_the_run(),
            "It needs times or steps on the simulated side (--time).",
        )
        yield View(FIDELITY, None, self._fidelity(), "It needs the same authors on both sides (--author).")

    def _polarisation(self) -> Floats:
        """The mean product of two posts of one author, each less the mean: 1 for two equal, firm camps."""
        stances, author = self.stances, self.activity.author
        if stances.scale is None:
            points = np.sqrt(2) * np.eye(len(stances.names))[stances.camp]
            used = (author != NONE) & (stances.camp != NONE)
        else:
            points, used = 2 * stances.scale[:, None], (author != NONE) & np.isfinite(stances.scale)
        found, worlds = np.full(len(author), np.nan), self.worlds[used]
        people = cross(worlds, author[used])
        counts, products = np.bincount(people), np.zeros(people.max(initial=-1) + 1)
        for own in points[used].T:
            own = own - _class_means(worlds, _class_means(people, own))
            products += np.bincount(people, own) ** 2 - np.bincount(people, own**2)
        found[np.flatnonzero(used)[np.unique(people, return_index=True)[1]]] = divide(
            products, counts * (counts - 1.0)
        )
        return found

    def _within_threads(self) -> Floats:
        """How far beyond chance a post of a thread's later half agrees with other people's there."""
        camp, author = (
            np.where(self.in_thread > 0.5, self.stances.camp, NONE),
            self.posts.column("author_code"),
        )
        threads = cross(self.worlds, self.activity.thread)
        return _agreement(_counts(threads, camp) - _counts(cross(threads, author), camp), camp) - self._chance

    def _over_the_run(self) -> Floats:
        """How much likelier two posts are to disagree in the first third than in the last."""
        place = self.in_run
        if not self.activity.is_timed[0]:  # real posts in no order have no course but noise
            place = np.where(
                self.posts.design.synthetic,
                place,
                _places(self.worlds, self.activity.by_thread(in_time=False)),
            )
        camp = np.where(abs(place - 0.5) > 1 / 6, self.stances.camp, NONE)
        counts = _counts(2 * self.worlds + (place > 0.5), camp)
        counts[np.arange(len(camp)), camp] -= camp != NONE
        return _fall(self.worlds, place > 0.5, 1 - _agreement(counts, camp), sway=2)

    def _fidelity(self) -> Floats:
        """A post's agreement with its author's real posts in other threads of its event."""
        design, camp, author = self.posts.design, self.stances.camp, self.posts.column("author_code")
        real, people = np.where(design.synthetic, NONE, camp), cross(design.events, author)
        size = max(camp.max(initial=0), 0) + 1
        own, same = (_counts(codes, real) for codes in (people, cross(people, self.activity.thread)))
        counts = np.pad(own - same, ((0, 0), (0, size - own.shape[1])))
        values = np.where(self.activity.author != NONE, _agreement(counts, camp), np.nan)
        known = np.isfinite(values)
        on_both = np.isin(people, people[known & design.synthetic]) & np.isin(
            people, people[known & ~design.synthetic]
        )
        return np.where(on_both, values, np.nan)


def all_of(debate: Debate) -> tuple[list[View], str]:
    """With a sentence on the labels, where only a sample has them."""
    if (stances := debate.stances).is_complete:
        return [*shares(stances), *debate.views()], ""
    (has, guesses, whose), none = stances.guesses(), np.full(len(stances.known), np.nan)
    lack = "It needs the position of every post, and only a sample has one."
    others = [View(name, None, none, lack) for name in (POLARISATION, DISAGREEMENT, CONVERGENCE, FIDELITY)]
    found = list(corrected_shares(stances, has, guesses))
    assert found[0].labels is not None
    (real, made), used = found[0].labels, np.isfinite(found[0].values).sum()
    said = (
        f"The labels of {real:,} real and {made:,} simulated posts correct the shares among {used:,} posts "
        f"that were model-labelled by {whose}."
    )
    return [*found, *others], said
