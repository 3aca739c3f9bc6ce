"""Each post's position, where it is known; and a model's guess, where only a sample is labelled."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from scipy import stats
from sklearn.linear_model import RidgeCV

from ringtrue.comparison.case import Case
from ringtrue.comparison.corpus.sides import SIDES, Comparison
from ringtrue.core.schema import GUESS, STANCE
from ringtrue.core.words import label, listed, plain
from ringtrue.measures.word_vectors import unit, uses_of, word_vectors
from ringtrue.posts.rows.cells import folded
from ringtrue.stats.arrays import Codes, Floats, Mask
from ringtrue.stats.trees import NONE

MOST_POSITIONS = 12
FEWEST_LABELS = 10  # of a side
_COMPLETE = 0.8  # of each side's posts have a position
_BINS, _FOLDS, _GUESSED = 5, 5, 5000
_STRAY = 0.005  # of the values, at each end of a scale
_OPPOSITES = (
    {"favour", "against"},
    {"favor", "against"},
    {"for", "against"},
    {"pro", "anti"},
    {"pro", "con"},
    {"yes", "no"},
    {"support", "deny"},
    {"support", "oppose"},
)
# Positions that take no side.
_NEITHER = (
    "none", "neither", "neutral", "unclear", "unsure", "undecided", "mixed", "other", "unrelated",
    "no stance", "no opinion", "comment", "query", "question",
)  # fmt: skip


def _keys(posts: Comparison, column: str) -> pl.Series:
    cells = folded(posts.corpus.posts[column].cast(pl.String).gather(posts.rows))
    return cells.str.replace_all(r"\s+", " ").replace("", None)


def _are_spelled_apart(real: set[str], made: set[str]) -> bool:
    """Whether each side has camps that the other lacks, and they seem to be the same under other names."""
    own, others = real - made, made - real
    if not (own and others) or real | made in _OPPOSITES:
        return False
    pairs = [(name, close) for name in others for close in get_close_matches(name, own, cutoff=0.8)]
    is_negated = [len({re.sub(r"\b(?:dis|un|non-?|not )", "", each) for each in pair}) == 1 for pair in pairs]
    return not all(is_negated) if pairs else not real & made


@dataclass(frozen=True)
class Stances:
    posts: Comparison
    position: Codes  # NONE where unknown
    names: list[str]
    scale: Floats | None  # where positions are numbers: each post's, from 0 to 1

    @classmethod
    def of(cls, case: Case) -> "Stances | str":
        """Or else what is lacking."""
        posts = replace(case.posts, splits_giants=True)
        if STANCE not in posts.corpus.posts:
            return "It needs each post’s position (--stance), or labels of a sample (ringtrue rate --ask)."
        keys = _keys(posts, STANCE)
        sides = [keys.filter(posts.design.synthetic == side).drop_nulls() for side in (0, 1)]
        for name, own in zip(SIDES, sides, strict=True):
            if len(own) < FEWEST_LABELS:
                return (
                    f"It needs the position of {FEWEST_LABELS} posts on each side, and the {name} has "
                    f"{len(own)} (--stance)."
                )
        numbers = keys.str.replace("−", "-").str.replace(",", ".").cast(pl.Float64, strict=False)
        is_off_scale = keys.is_in(_NEITHER).fill_null(False)
        if (
            numbers.is_finite().fill_null(False) | is_off_scale | keys.is_null()
        ).all() and numbers.drop_nulls().n_unique() > 1:
            return cls._on_a_scale(posts, numbers.to_numpy(), is_off_scale.to_numpy())
        real, made = (set(own.unique()) for own in sides)
        if len(names := sorted(real | made)) > MOST_POSITIONS:
            return (
                f"There are {len(names):,} positions, and it takes up to {MOST_POSITIONS}. Merge some "
                "(--stance)."
            )
        if _are_spelled_apart(real - set(_NEITHER), made - set(_NEITHER)):
            lists = (listed(list(map(label, sorted(own))), 4) for own in (real - made, made - real))
            return "The sides spell their positions differently: {} against {}. Name them alike.".format(
                *lists
            )
        codes = keys.replace_strict(names, range(len(names)), default=NONE, return_dtype=pl.Int64)
        return cls(posts, codes.to_numpy(), names, None)

    @classmethod
    def _on_a_scale(cls, posts: Comparison, numbers: Floats, is_off_scale: Mask) -> "Stances":
        """Its ends and its classes come from quantiles, so that a stray number moves neither."""
        known = numbers[np.isfinite(numbers)]
        low, high = np.quantile(known, [_STRAY, 1 - _STRAY], method="nearest")
        low, high = (low, high) if low < high else (known.min(), known.max())
        if len(values := np.unique(known)) <= MOST_POSITIONS:
            codes, names = np.searchsorted(values, numbers), list(map(plain, values))
        else:
            cuts = np.unique(np.quantile(known, np.arange(1, _BINS) / _BINS, method="nearest"))
            codes = np.searchsorted(cuts, numbers)
            names = [
                f"up to {plain(cuts[0])}",
                *(f"over {plain(a)} to {plain(b)}" for a, b in pairwise(cuts)),
            ]
            names.append(f"over {plain(cuts[-1])}")
        position = np.where(is_off_scale, len(names), np.where(np.isfinite(numbers), codes, NONE))
        return cls(
            posts,
            position,
            names + ["none"] * bool(is_off_scale.any()),
            np.clip((numbers - low) / (high - low), 0, 1),
        )

    @property
    def classes(self) -> dict[str, list[int]]:
        """Each position; and on a scale its upper half, which shows a shift that no one position does."""
        found = {name: [code] for code, name in enumerate(self.names)}
        if self.scale is not None and (steps := len(self.names) - ("none" in self.names)) > 3:
            upper = list(range((steps + 1) // 2, steps))
            found[f"{self.names[upper[0]].partition(' to ')[0]} and above"] = upper
        return found

    @cached_property
    def known(self) -> Mask:
        return self.position != NONE

    @cached_property
    def is_complete(self) -> bool:
        return all(self.known[self.posts.design.synthetic == side].mean() >= _COMPLETE for side in (0, 1))

    @cached_property
    def camp(self) -> Codes:
        """NONE for a post that takes no side. On a scale, the camps are its two halves."""
        if self.scale is not None:
            return np.where(np.isfinite(self.scale) & ~np.isclose(self.scale, 0.5), self.scale > 0.5, NONE)
        takes_a_side = np.array([name not in _NEITHER for name in self.names])
        return np.where(self.known & takes_a_side[self.position], self.position, NONE)

    def unlabelled(self) -> list[str]:
        """Where all posts should have a position: the events and runs whose simulated ones mostly lack it."""
        parts = self.posts.parts() if self.is_complete else ()
        made = ((part, np.searchsorted(self.posts.rows, part.rows[part.design.synthetic])) for part in parts)
        return [str(part.place) for part, own in made if self.known[own].mean() < 0.5]

    def doubts(self) -> Iterator[str]:
        """Signs that the labelled posts are no random sample."""
        design = self.posts.design
        for side, name in enumerate(SIDES):
            own = design.synthetic == side
            if self.known[own].mean() >= _COMPLETE:
                continue
            cells = [self.known[own & (design.events == event)] for event in range(design.n_events)]
            if not all(each.any() for each in cells):
                yield f"some events have no labelled {name} post"
            places = (
                stats.kstest((np.flatnonzero(each) + 0.5) / len(each), "uniform").pvalue
                for each in cells
                if each.any()
            )
            if min(places) < 1e-3 / len(cells):
                yield f"the labelled {name} posts lie together in their file"
            if len(self.names) > 1 and len(np.unique(self.position[own & self.known])) == 1:
                yield f"the labelled {name} posts all have one position"

    def guesses(self) -> tuple[Mask, Floats, str]:
        """The posts that have one; post × position; and by whom. No guess has seen its own post's label."""
        posts, design = self.posts, self.posts.design
        if GUESS in posts.corpus.posts:
            keys = _keys(posts, GUESS)
            if (has := keys.is_not_null().to_numpy())[self.known].all():
                marks = np.column_stack([(keys == name).fill_null(False).to_numpy() for name in self.names])
                return has, marks[has].astype(float), "a language model"
        has = posts.sampled(max(_GUESSED // design.n_events, 100)) | self.known
        uses, words = uses_of(posts.corpus.words.take(posts.rows[has]))
        vectors, position = unit(uses @ word_vectors(words)), self.position[has]
        folds, marks = posts.column("draw")[has] % _FOLDS, np.eye(len(self.names))[position]
        found = np.zeros(marks.shape)
        for fold in np.unique(folds):
            if (learns := (position != NONE) & (folds != fold)).sum() >= _FOLDS:
                model = RidgeCV(np.geomspace(0.3, 30, 5)).fit(vectors[learns], marks[learns])
                # Without its intercept, which would tell of the labels that it has not seen.
                found[folds == fold] = model.predict(vectors[folds == fold]).reshape(
                    -1, len(self.names)
                ) - marks[learns].mean(axis=0)
        return has, found, "a classifier on word vectors"
