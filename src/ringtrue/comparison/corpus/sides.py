"""The posts of an audit, measured once, and the comparisons drawn from them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
import polars as pl

from ringtrue.comparison.rule import EVENT, MAX_RUNS, MIN_RUN_POSTS, RUN, Place
from ringtrue.core.schema import OPTIMISED, POOLED
from ringtrue.core.tables import Row
from ringtrue.core.words import counted, percent
from ringtrue.measures.lexical import Measured, measure
from ringtrue.measures.validity import applies_to
from ringtrue.posts.text.language import Languages, detect
from ringtrue.stats.arrays import Codes, Floats, Mask, is_nested, recode
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import Interval

SIDES = ("observed", "synthetic")
MINORITY = 0.1  # of a side's posts: a language with fewer does not decide what is measured
_DEPENDENCE = ("author", "parent", "thread")
_FEW_CLUSTERS = 8
_BESIDE_A_RUN = 20_000  # real posts of each event


@dataclass(frozen=True)
class Corpus:
    """The observed posts, then every source's. A "row" is a position in `posts`."""

    posts: pl.DataFrame  # see `alignment.align`
    sources: list[str]
    events: list[str]
    topic_tokens: Literal["words", "package"] = "words"
    further: dict[str, Floats] = field(
        default_factory=dict
    )  # the user's and the neural measures; NaN if unknown
    written_in: tuple[str, ...] = ()  # the languages that the user named
    sentiment_text: Literal["normalised", "as_typed"] = "normalised"

    @cached_property
    def languages(self) -> Languages:
        return detect(self.posts["prepared"], sides=self.column("side"), given=self.written_in)

    @cached_property
    def measured(self) -> Measured:
        texts, links = self.posts["prepared"], self.posts["link_count"]
        return measure(
            texts, links, self.languages, topic_tokens=self.topic_tokens, sentiment_text=self.sentiment_text
        )

    def side_shares(self, marked: Mask) -> Floats:
        """Of the observed posts, and then of each source's."""
        sides = self.column("side")
        return np.bincount(sides, marked) / np.bincount(sides)

    def covered(self, name: str) -> Mask:
        """The posts in whose language a built-in measure holds. A few such posts do not stand for a side."""
        if (valid := applies_to(name, self.languages)).all():
            return valid
        enough = self.side_shares(valid) >= MINORITY
        return valid & enough[self.column("side")] & enough[0] & enough[1:].any()

    @cached_property
    def limited(self) -> dict[str, Mask]:
        """`covered`, for each lexical measure that does not hold for every post."""
        columns = self.measured.values
        return {column.name: self.covered(column.name) for column in columns if column.has_nulls()}

    def column(self, name: str, rows: Codes | slice = slice(None)) -> Any:
        """Codes are stored narrow, and widened here so that their products cannot overflow."""
        values = self.posts[name].to_numpy()[rows]
        return values.astype(np.intp) if values.dtype.kind == "i" else values

    def texts(self, rows: Codes) -> list[str]:
        return self.posts["prepared"].gather(rows).to_list()

    @property
    def measures(self) -> list[str]:
        lacking = [name for name, covered in self.limited.items() if not covered.any()]
        return [name for name in self.measured.values.columns if name not in lacking] + list(self.further)

    def values(self, measure: str, rows: Codes) -> Floats:
        if measure in self.further:
            return self.further[measure][rows]
        values = self.measured.values[measure].to_numpy()[rows].astype(float)
        return np.where(self.limited[measure][rows], values, np.nan) if measure in self.limited else values

    def matrix(self, measures: list[str], rows: Codes) -> Floats:
        return np.column_stack([self.values(measure, rows) for measure in measures])

    def comparison(self, source: str) -> "Comparison":
        """A source and the observed posts, in the events that have both."""
        sides, events = self.column("side"), self.column("event_code")
        own = sides == self.sources.index(source) + 1
        shared = np.intersect1d(events[own], events[sides == 0])
        return Comparison(self, source, np.flatnonzero((own | (sides == 0)) & np.isin(events, shared)))


@dataclass(frozen=True)
class Comparison:
    corpus: Corpus
    source: str
    rows: Codes
    event: str = POOLED

    def column(self, name: str) -> Any:
        return self.corpus.column(name, self.rows)

    def values(self, measure: str) -> Floats:
        return self.corpus.values(measure, self.rows)

    def take(self, keep: Mask | Codes) -> "Comparison":
        return Comparison(self.corpus, self.source, self.rows[keep], self.event)

    @cached_property
    def clustered_by(self) -> list[str]:
        """The kinds of cluster that these posts have. Runs are apart: see `run_codes`."""
        kinds = [kind for kind in _DEPENDENCE if _repeats(self.column(f"{kind}_code"))]
        # Where everyone answers the same post, the result is about that post.
        if "author" in kinds and "parent" in kinds and np.ptp(self.column("parent_code")) == 0:
            kinds.remove("parent")
        if "thread" in kinds:
            threads = self.column("thread_code")
            # The same holds for an event that is one thread. A thread of one parent adds nothing to it.
            if is_nested(self.column("event_code"), threads) or is_nested(
                threads, self.column("parent_code")
            ):
                kinds.remove("thread")
        return kinds

    @cached_property
    def cluster_sizes(self) -> dict[tuple[str, str], Codes]:
        """By kind and side, with the most concentrated first."""
        sizes = {
            (kind, name): np.bincount(recode(self.column(f"{kind}_code")[self.design.synthetic == side]))
            for kind in self.clustered_by
            for side, name in enumerate(SIDES)
        }
        return dict(sorted(sizes.items(), key=lambda each: -np.sum((each[1] / each[1].sum()) ** 2)))

    @cached_property
    def scarcest(self) -> str:
        """A sentence on the side and the kind of cluster that most limit an interval, and on the fix."""
        if not self.cluster_sizes:
            return "Give more posts."
        # Few synthetic clusters alone stop no test.
        real = [each for each in self.cluster_sizes.items() if each[0][1] == SIDES[0] and _is_few(each[1])]
        (kind, side), own = next(iter(real or self.cluster_sizes.items()))
        share = f", of which one accounts for {percent(own.max() / own.sum())}" if len(own) > 1 else ""
        return f"The {side} posts come from {counted(len(own), kind)}{share}. Give more {kind}s."

    @cached_property
    def design(self) -> Design:
        clusterings = tuple(self.column(f"{kind}_code") for kind in self.clustered_by)
        events = recode(self.column("event_code"))
        return Design(self.column("side") > 0, events, clusterings, self.run_codes, lends=True)

    @cached_property
    def run_codes(self) -> Codes | None:
        return self.column("run_code") if self.n_runs > 1 else None

    @cached_property
    def runs(self) -> dict[int, Place]:
        """Where the source has several: by `run_number`, those that are large enough to be judged alone."""
        numbers = self.column("run_number")
        present, first, sizes = np.unique(numbers[numbers > 0], return_index=True, return_counts=True)
        if len(present) < 2:
            return {}
        names = self.corpus.posts["run"].gather(self.rows[numbers > 0][first])
        largest = np.sort(np.argsort(-sizes, kind="stable")[:MAX_RUNS]).tolist()
        return {
            int(present[each]): Place(RUN, names[each]) for each in largest if sizes[each] >= MIN_RUN_POSTS
        }

    @cached_property
    def n_runs(self) -> int:
        """Of the source; 0 if it names none."""
        return int(np.count_nonzero(np.bincount(self.column("run_number"))[1:]))

    @cached_property
    def event_names(self) -> list[str]:
        """In the order of the design's events; none if the posts have none."""
        names = self.corpus.events
        return [names[code] for code in np.unique(self.column("event_code"))] if names else []

    @cached_property
    def optimised(self) -> set[str]:
        """The measures and detectors that this source's selection aimed at."""
        cells = self.corpus.posts[OPTIMISED].gather(self.rows[self.design.synthetic]).drop_nulls().unique()
        return {name for cell in cells for name in cell.split()}

    def by_event(self) -> Iterator["Comparison"]:
        """Each of several events. A single event is its own pool, so it yields nothing."""
        if len(self.event_names) > 1:
            for code, name in enumerate(self.event_names):
                yield Comparison(self.corpus, self.source, self.rows[self.design.events == code], name)

    def parts(self) -> Iterator[tuple[Place, "Comparison"]]:
        """Each of several events; then each of several runs, with the observed posts of its events."""
        yield from ((Place(EVENT, each.event), each) for each in self.by_event())
        if self.runs:
            is_real, numbers = ~self.design.synthetic & self.sampled(_BESIDE_A_RUN), self.column("run_number")
            for number, place in self.runs.items():
                own = is_real | (numbers == number)
                yield place, self.take(self.design.both_sides(own))

    def sampled(self, per_cell: int | Codes) -> Mask:
        """At most so many of each side and event. A larger sample holds a smaller, and pairs stay whole."""
        cells, sizes = self.design.cells, self.design.sizes
        limits = np.broadcast_to(np.reshape(per_cell, (-1, 1)), sizes.shape)
        if (sizes <= limits).all():
            return np.ones(len(cells), dtype=bool)
        order = np.argsort(cells * len(self.corpus.posts) + self.column("draw"))
        place = np.empty(len(cells), dtype=np.intp)
        place[order] = np.arange(len(cells)) - np.repeat(np.cumsum(sizes) - sizes.ravel(), sizes.ravel())
        return place < limits.ravel()[cells]

    def balanced(self, most: int) -> "Comparison":
        """The same number of posts on both sides of each event, and at most `most`."""
        return self.take(self.sampled(np.minimum(self.design.sizes.min(axis=1), most)))

    def event_sample(self, most: int | None) -> "Comparison":
        return self.take(self.sampled(most)) if most else self

    def row(self, **cells: Any) -> Row:
        return {"source": self.source, "event": self.event, **cells}


def _is_few(sizes: Codes) -> bool:
    return bool(np.sum((sizes / sizes.sum()) ** 2) > 1 / _FEW_CLUSTERS)


def _repeats(codes: Codes) -> bool:
    return bool(np.bincount(codes).max(initial=0) > 1)


def interval_cells(name: str, interval: Interval) -> Row:
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}


def by_side(name: str, values: Any) -> Row:
    return {f"{name}_{side}": value for side, value in zip(SIDES, values, strict=True)}
