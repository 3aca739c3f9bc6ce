"""Trials of a detector: which posts it is trained and tested on, and what it predicts."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import polars as pl
from sklearn.model_selection import train_test_split

from ringtrue.comparison import allowances
from ringtrue.comparison.corpus.samples import MIN_POSTS, in_whole_threads, quota
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.comparison.detectors.detector import Fold
from ringtrue.comparison.detectors.relatives import NEAR_COPY, Relatives, best_split, inner_groups
from ringtrue.comparison.rule import beyond
from ringtrue.core.seeds import derive_seed, generator
from ringtrue.core.settings import AuditSettings
from ringtrue.core.tables import Row
from ringtrue.measures.near_copies import families, near_copies
from ringtrue.stats.accuracy import credit, training_inflation
from ringtrue.stats.arrays import Codes, Floats, Mask
from ringtrue.stats.design import Design
from ringtrue.stats.folds import assign_folds, link
from ringtrue.stats.gaps import mean_difference
from ringtrue.stats.significance import is_significant

BY_ROW = "row"

_MORE_REPEATS = 0.05  # of the posts, than people have
_PAPER_SEEDS = (42, 123, 456)


@dataclass(frozen=True)
class Trial:
    """`design.synthetic` is the label to find. Folds index `posts.rows`; without any, `obstacle` says why."""

    posts: Comparison
    design: Design
    split_by: str
    groups: Codes  # that a detector keeps whole in folds of its own
    folds: list[Fold] = field(default_factory=list)
    relatives: Relatives | None = None
    obstacle: str | None = None
    repetition: Row = field(
        default_factory=dict
    )  # each side's share of repeats, and the `p_value` of an excess
    giants: list[str] = field(default_factory=list)  # kinds whose one synthetic cluster had to be split

    def first_fold(self) -> "Trial":
        return replace(self, folds=self.folds[:1])

    @property
    def held_out(self) -> list[str]:
        """What no training post shares with a test post."""
        if self.split_by == BY_ROW or not self.relatives:
            return []
        kinds = [kind for kind in self.relatives.kinds if kind not in self.giants]
        return kinds if self.is_repetitive else [*kinds, NEAR_COPY]

    @property
    def is_repetitive(self) -> bool:
        return is_significant(self.repetition.get("p_value"))

    @cached_property
    def has_unknown_relatives(self) -> bool:
        """Whether a detector may have learned writers or a thread. The paper's split takes no heed of it."""
        return self.split_by != BY_ROW and (bool(self.giants) or allowances.has_unnamed_writers(self.posts))

    @cached_property
    def unrelated(self) -> Mask:
        """For each fold's test posts in turn, whether training held no relative. Only a split by row can."""
        assert self.relatives
        rows = np.arange(len(self.groups))
        return np.concatenate(
            [~self.relatives.to(np.isin(rows, fold.train))[fold.test] for fold in self.folds]
        )


def against_synthetic(sample: Comparison, settings: AuditSettings) -> Trial:
    return _trial(sample, sample.design, settings)


def against_itself(sample: Comparison, settings: AuditSettings) -> Trial:
    """The floor: two halves of the observed posts, each up to the size of a side of `sample`."""
    comparison, wanted = sample.corpus.comparison(sample.source), sample.design.sizes[:, 0]
    return in_halves(comparison.take(comparison.sampled(2 * wanted) & ~comparison.design.synthetic), settings)


def in_halves(real: Comparison, settings: AuditSettings) -> Trial:
    kind = next((kind for kind in ("author", "thread", "parent") if kind in real.clustered_by), "pair")
    groups = link(real.column(f"{kind}_code"))
    halves = assign_folds(groups, real.design.events, 2, generator(settings.seed, "halves")) == 1
    design = replace(real.design, synthetic=halves)
    both = design.both_sides(np.ones(len(halves), dtype=bool))
    if not both.any():
        return Trial(real, design, kind, groups, obstacle=f"the observed posts cannot be halved by {kind}")
    return _trial(real.take(both), design.take(both), settings)


def against_part(real: Comparison, design: Design, settings: AuditSettings) -> Trial:
    """Equal samples of two given parts of the observed posts."""
    order, sizes = np.argsort(real.column("draw")), quota(design.sizes.min(axis=1), settings.sample)
    rows = np.concatenate(
        [order[design.cells[order] == cell][: sizes[cell // 2]] for cell in range(2 * len(sizes))]
    )
    return _trial(real.take(rows), design.take(rows), settings)


def _trial(posts: Comparison, design: Design, settings: AuditSettings) -> Trial:
    labels = design.synthetic
    trial = Trial(posts, design, BY_ROW if settings.split == BY_ROW else "post", np.arange(len(labels)))
    if design.sizes.sum(axis=0).min() < MIN_POSTS:
        return replace(trial, obstacle=f"a detector needs {MIN_POSTS} posts a side")
    relatives = Relatives.of(posts)
    repeats = relatives.repeats(labels, posts.column("run_number"))
    trial = replace(trial, repetition=_repetition(posts, design, repeats), giants=relatives.giants(labels))
    if trial.is_repetitive:
        relatives = relatives.without_copies(
            labels & np.isin(relatives.families, relatives.families[repeats & labels])
        )
    relatives = relatives.without_clusters(trial.giants, labels)
    clusterings = (codes for kind, codes in relatives.kinds.items() if kind != "block")
    # A detector errs alike on near-copies, so together they are worth no more than a cluster.
    design = replace(design, clusterings=(*clusterings, relatives.families))
    trial = replace(trial, design=design, relatives=relatives)
    if settings.split == BY_ROW:
        return replace(trial, folds=_by_row(labels, settings.seed))
    if not (split := best_split(relatives, design, settings.seed)):
        return replace(trial, obstacle=_why_no_split(relatives, labels))
    folds = [
        Fold(train, test, derive_seed(settings.seed, "detector", number))
        for number, (train, test) in enumerate(split.folds)
    ]
    return replace(trial, split_by=split.by, groups=inner_groups(relatives, split.groups), folds=folds)


def _repetition(posts: Comparison, design: Design, repeats: Mask) -> Row:
    unknown = _MORE_REPEATS if allowances.has_unnamed_writers(posts) else 0  # one of them may be a spammer
    excess, shares = mean_difference(design, repeats.astype(float)), design.means(repeats.astype(float))
    p_value = beyond(excess, _MORE_REPEATS, unknown) if excess.value.item() > 0 else 1.0
    if (
        is_significant(p_value)
        and posts.design.synthetic.any()
        and (rows := in_whole_threads(posts)) is not None
    ):
        kinds = families(near_copies(posts.corpus.texts(rows)), posts.corpus.column("text_code", rows))
        quoted = max(1 - len(np.unique(kinds)) / len(rows) - shares[0], 0)
        p_value = beyond(excess, _MORE_REPEATS + quoted, np.hypot(unknown, quoted / 3))
        p_value = p_value if excess.value.item() > quoted else 1.0
    return dict(zip(SIDES, shares, strict=True), p_value=p_value)


def _why_no_split(relatives: Relatives, labels: Mask) -> str:
    for kind, codes in relatives.kinds.items():
        if kind != "block" and min(len(np.unique(codes[labels == side])) for side in (0, 1)) < 2:
            return f"a side has a single {kind}, so none can be held out; give more {kind}s"
    return (
        "too few posts are left to train on once the copies and other relatives of the test posts are set "
        "aside; give more posts, by more authors and in more threads"
    )


def _by_row(labels: Mask, seed: int) -> list[Fold]:
    seeds = [(paper_seed + seed) % 2**32 for paper_seed in _PAPER_SEEDS]
    splits = (
        train_test_split(np.arange(len(labels)), test_size=0.2, stratify=labels, random_state=s)
        for s in seeds
    )
    return [Fold(train, test, own) for (train, test), own in zip(splits, seeds, strict=True)]


@dataclass(frozen=True)
class Predictions:
    """A detector's predictions in a trial. The arrays run over every fold's test posts in turn."""

    detector: str
    trial: Trial
    predictions: list[Floats]
    figures: Mapping[str, Floats] = field(default_factory=dict)  # of each post, to describe the sides by

    @cached_property
    def tested(self) -> Codes:
        return np.concatenate([fold.test for fold in self.trial.folds])

    @cached_property
    def probabilities(self) -> Floats:
        return np.concatenate(self.predictions)

    @cached_property
    def folds(self) -> Codes:
        return np.repeat(np.arange(len(self.predictions)), [len(part) for part in self.predictions])

    @cached_property
    def design(self) -> Design:
        """With the trial's numbers for its events, even if one has no test post."""
        return replace(self.trial.design.take(self.tested), events=self.trial.design.events[self.tested])

    @cached_property
    def scored(self) -> Mask:
        return self.design.both_sides(np.ones(len(self.tested), dtype=bool))

    @property
    def n_train(self) -> int:
        return round(np.mean([len(fold.train) for fold in self.trial.folds]))

    @property
    def n_purged(self) -> int:
        """Posts outside an average test fold that were not trained on, since they are related to it."""
        return round(np.mean([len(self.trial.groups) - len(f.test) - len(f.train) for f in self.trial.folds]))

    @property
    def inflation(self) -> float:
        return training_inflation(len(np.unique(self.tested)), self.n_train)


def answers(outcome: Predictions) -> pl.DataFrame:
    """Each test of a post, so that audits of the same messages can be compared afterwards."""
    posts = outcome.trial.posts
    tested = posts.corpus.posts.select("pair")[posts.rows[outcome.tested]]
    return tested.with_columns(
        synthetic=outcome.design.synthetic,
        credit=credit(outcome.design, outcome.probabilities),
        inflation=outcome.inflation,
        fold=outcome.folds,
    )
