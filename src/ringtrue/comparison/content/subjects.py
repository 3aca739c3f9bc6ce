"""Both sides' shares of each subject, and how many posts would have to move."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ringtrue.comparison import allowances
from ringtrue.comparison.case import Case
from ringtrue.comparison.content.placing import ContentWords, Placed, is_far, place, telling_words
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.comparison.rule import Shift
from ringtrue.core.schema import SUBJECT
from ringtrue.core.seeds import generator
from ringtrue.measures.measuring import MINORITY
from ringtrue.posts.rows.cells import folded
from ringtrue.stats.arrays import Codes, Floats, Mask, is_nested, recode
from ringtrue.stats.contrast import Estimate
from ringtrue.stats.design import Design

FEWEST_POSTS = 50  # of a side
ABOUT_NOTHING = "Most of the simulated posts have no word of content, and most real ones do."
_UNPLACED = 0.1  # more of the simulated posts than of the real
_BY_MODEL = 1000  # posts a side that a neural model embeds
_OF_AN_EVENT, _FOLDS = 100, 5


@dataclass(frozen=True)
class Subjects:
    posts: Comparison  # those that were placed
    subject: Codes
    offered: Comparison  # with those that have no subject
    names: list[str] | None = None  # the user's
    learned: tuple[ContentWords, Placed] | None = None

    @classmethod
    def of(cls, case: Case) -> "Subjects | str":
        """Or else what is lacking."""
        posts, corpus = replace(case.posts, splits_giants=True), case.audit.corpus
        if SUBJECT in corpus.posts and (given := cls._given(posts, corpus.posts[SUBJECT].gather(posts.rows))):
            return given
        is_foreign = ~corpus.languages.each("is_english")[posts.rows]
        is_english = (posts.design.means(is_foreign.astype(float)) < MINORITY).all()
        size = 2 * case.settings.sample if is_english else min(case.settings.sample, _BY_MODEL)
        posts = posts.event_sample(max(size // posts.design.n_events, _OF_AN_EVENT))
        offered, content = posts, ContentWords.of(posts)
        kept = posts.design.both_sides(has_content := np.diff(content.uses.indptr) > 0)
        real, made = posts.design.means(has_content.astype(float))
        if real - made > 0.5 and posts.design.sizes.sum(axis=0).min() >= FEWEST_POSTS:
            return ABOUT_NOTHING
        if np.bincount(posts.design.synthetic[kept], minlength=2).min() < FEWEST_POSTS:
            return f"It needs {FEWEST_POSTS} posts on each side that have a word of content."
        posts, content = posts.take(kept), ContentWords(content.uses[kept], content.words)
        if is_english:
            vectors = content.vectors(posts.design.synthetic)
        elif embeddings := corpus.measured.embeddings:
            vectors = embeddings.of(corpus.texts(posts.rows)).astype(float)
        else:
            return "Posts that are not in English need a neural model, or a column of topics (--subject)."
        placed = place(vectors, posts.design.synthetic, posts.design.n_events, case.settings.seed)
        return cls(posts, placed.subject, offered, learned=(content, placed))

    @classmethod
    def _given(cls, posts: Comparison, cells: pl.Series) -> "Subjects | None":
        cells = cells.cast(pl.String)
        if not (kept := posts.design.both_sides(cells.is_not_null().to_numpy())).any():
            return None
        keys = folded(cells := cells.filter(kept))
        names = pl.DataFrame({"key": keys, "name": cells}).unique("key", keep="first").sort("key")["name"]
        codes = keys.rank("dense").to_numpy().astype(np.intp) - 1
        if is_nested(posts.design.events[kept], codes):  # it only names the event
            return None
        return cls(posts.take(kept), codes, posts, names.to_list())

    @cached_property
    def far(self) -> Mask | None:
        return is_far(self.posts, self.learned[1].vectors) if self.learned else None

    @cached_property
    def marks(self) -> Floats:
        """Post × subject."""
        return np.eye(self.subject.max() + 1)[self.subject]

    @cached_property
    def unlikeness(self) -> float:
        """Of the sides' manner, from 0 to 1. A missing subject moves measures a little, and is no excuse."""
        return (allowances.typical_gap(self.posts) / allowances.MOST_ERROR) ** 3

    @cached_property
    def writers(self) -> allowances.Allowance:
        return allowances.Allowance(
            allowances.MOST_ERROR * self.unlikeness * allowances.has_unnamed_writers(self.posts)
        )

    def parts(self) -> Iterator[tuple[Comparison, Floats]]:
        for part in self.posts.parts():
            if len(part.rows):
                yield part, self.marks[np.searchsorted(self.posts.rows, part.rows)]

    def unplaced(self) -> Iterator[tuple[Comparison, Floats]]:
        """Where many more simulated posts than real ones have no subject, with both shares."""
        for part in (self.offered, *self.offered.parts()):
            shares = part.design.means(np.isin(part.rows, self.posts.rows, invert=True).astype(float))
            if shares[1] - shares[0] > _UNPLACED + 2 * np.sqrt(
                shares.mean() * part.design.squared_weights.sum()
            ):
                yield part, shares

    def words(self, members: Mask) -> list[str]:
        assert self.learned
        return telling_words(self.learned[0], members, self.posts.column("author_code"))

    def typical(self, members: Mask) -> int:
        """A row of the corpus, from the side that has more of the subject."""
        design, shares = self.posts.design, self.posts.design.means(members.astype(float))
        own = np.flatnonzero(members & (design.synthetic == (shares[1] > 2 * shares[0])))
        return int(self.posts.rows[own[np.argmax(self.learned[1].closeness[own]) if self.learned else 0]])

    def moved(self) -> Shift:
        """The total variation distance, with each subject's gap less its noise."""
        design = self.posts.design
        gaps = design.difference.estimate(self.marks).for_these_runs
        value = np.sqrt(np.maximum(gaps.value**2 - np.nan_to_num(gaps.variance), 0)).sum() / 2
        error = design.difference.estimate(self.marks @ (gaps.value > 0).astype(np.float32))
        return Shift(float(value), float(np.sqrt(error.variance.item())), error.degrees_of_freedom.item())


def moved_at_least(design: Design, marks: Floats, seed: int) -> Estimate:
    """Each fold's posts count towards the subjects that the simulation overdoes in the other folds."""
    clusters = recode(design.clusterings[-1]) if design.clusterings else np.arange(len(marks))
    folds, values = (
        generator(seed, "subjects").integers(_FOLDS, size=clusters.max() + 1)[clusters],
        np.zeros(len(marks)),
    )
    for own in (folds == fold for fold in range(_FOLDS)):
        sides = [marks[~own & (design.synthetic == side)] for side in (0, 1)]
        real, made = (each.sum(axis=0) / max(len(each), 1) for each in sides)
        values[own] = marks[own] @ (made > real)
    return design.difference.estimate(values)


def thinness(design: Design, marks: Floats, ratio: float) -> list[Estimate]:
    """For each subject, above 0 if the simulated share is under `ratio` times the real; and the reverse."""
    # A subject without a post on one side still has a share there that could be more than none.
    unseen = float((design.squared_weights**2).max())
    return [design.contrast(*sides).estimate(marks).widened(unseen) for sides in ((ratio, -1), (-1, ratio))]
