"""The posts of an audit, measured once, and the comparisons drawn from them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ringtrue.core.schema import OPTIMISED, POOLED, RUN
from ringtrue.core.settings import LENGTH, NGRAMS, QUICK, SIMILARITY, STYLE
from ringtrue.core.tables import Row
from ringtrue.core.words import counted, label, percent
from ringtrue.measures.measuring import Measured, PostSides, measure
from ringtrue.measures.tokens import Words
from ringtrue.posts.text.language import Languages
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, is_nested, recode
from ringtrue.stats.design import Design
from ringtrue.stats.gaps import Interval

SIDES = ("observed", "synthetic")
_DEPENDENCE = ("author", "parent", "thread")
_FEW_CLUSTERS = 8
_GIANT, _SMALLEST_GIANT = 3, 20
_BESIDE_A_RUN = 20_000  # real posts of each event


EVENT = "event"
MIN_RUN_POSTS, MAX_RUNS = 10, 100  # of the runs that are judged one by one


@dataclass(frozen=True)
class Place:
    """One event or one run. Without a name, all of them taken together."""

    kind: str
    name: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {label(self.name, 32)}" if self.name else f"the {self.kind}s taken together"


@dataclass(frozen=True)
class Corpus:
    """The observed posts, then every source's. A "row" is a position in `posts`."""

    posts: pl.DataFrame  # see `alignment.align`
    sources: list[str]
    events: list[str]
    _measured: Measured | None = None

    def measure(self, *arguments: Any, **keywords: Any) -> "Corpus":
        """The same posts, measured. It takes what `measuring.measure` takes after the posts."""
        sides = PostSides(self.column("side"), self.sources)
        return replace(self, _measured=measure(self.posts, *arguments, sides=sides, **keywords))

    @property
    def measured(self) -> Measured:
        assert self._measured, "Only samples can be drawn from posts that are not yet measured."
        return self._measured

    @property
    def languages(self) -> Languages:
        return self.measured.languages

    @property
    def words(self) -> Words:
        return self.measured.lexical.words

    @property
    def measures(self) -> list[str]:
        return list(self.measured.values)

    def column(self, name: str, rows: Codes | slice = slice(None)) -> Any:
        """Codes are stored narrow, and widened here so that their products cannot overflow."""
        values = self.posts[name].to_numpy()[rows]
        return values.astype(np.intp) if values.dtype.kind == "i" else values

    def times(self, name: str, rows: Codes) -> Floats:
        """`clock` in seconds, or `step`. NaN where unknown."""
        return self.posts[name].cast(pl.Float64).gather(rows).to_numpy()

    def texts(self, rows: Codes) -> list[str]:
        return self.posts["prepared"].gather(rows).to_list()

    def values(self, measure: str, rows: Codes) -> Floats:
        return self.measured.values[measure][rows].astype(float, copy=False)

    def matrix(self, measures: list[str], rows: Codes) -> Floats:
        return np.column_stack([self.values(measure, rows) for measure in measures])

    def comparisons(self) -> list["Comparison"]:
        return list(map(self.comparison, self.sources))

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
    place: Place | None = None  # None for all posts
    # What a giant simulated thread is about is the simulation's doing, and must not pass for noise.
    splits_giants: bool = False

    @property
    def event(self) -> str:
        return self.place.name if self.place and self.place.kind == EVENT else POOLED

    def column(self, name: str) -> Any:
        return self.corpus.column(name, self.rows)

    def values(self, measure: str) -> Floats:
        return self.corpus.values(measure, self.rows)

    def take(self, keep: Mask | Codes) -> "Comparison":
        return replace(self, rows=self.rows[keep])

    def having(self, values: NDArray[Any]) -> "Comparison":
        """The posts that have one of the corpus's `values`, in the events that then still have both sides."""
        if values.dtype.kind != "f" or (known := ~np.isnan(values[self.rows])).all():
            return self
        if (key := np.packbits(known).tobytes()) not in self._subsets:
            self._subsets[key] = self.take(self.design.both_sides(known))
        return self._subsets[key]

    @cached_property
    def _subsets(self) -> dict[bytes, "Comparison"]:
        """Measures that the same posts lack share one design, which is slow to make."""
        return {}

    def measure_groups(self) -> list[tuple["Comparison", list[str]]]:
        """Each measure with the posts that have a value: all, a language's, a sample or the filled cells."""
        groups: dict[int, tuple[Comparison, list[str]]] = {}
        for name, values in self.corpus.measured.values.items():
            groups.setdefault(id(posts := self.having(values)), (posts, []))[1].append(name)
        return [(posts, names) for posts, names in groups.values() if len(posts.rows)]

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
        events, synthetic = recode(self.column("event_code")), self.column("side") > 0
        if self.splits_giants:
            kinds = zip(self.clustered_by, clusterings, strict=True)
            clusterings = tuple(
                codes if kind == "author" else _split(codes, synthetic) for kind, codes in kinds
            )
        return Design(synthetic, events, clusterings, self.run_codes, lends=True)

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
    def aims(self) -> set[str]:
        """What this source's selection optimised: measures, detectors, `SIMILARITY` and `NGRAMS`."""
        cells = self.corpus.posts[OPTIMISED].gather(self.rows[self.design.synthetic]).drop_nulls().unique()
        return {name for cell in cells for name in cell.split()}

    def is_optimised(self, measure: str) -> bool:
        """Among the aims, the name of a detector or of `NGRAMS` never stands for a user's measure."""
        return measure in self.aims - {QUICK, LENGTH, STYLE, NGRAMS, SIMILARITY}

    def by_event(self) -> Iterator["Comparison"]:
        """Each of several events. A single event is its own pool, so it yields nothing."""
        if len(self.event_names) > 1:
            for code, name in enumerate(self.event_names):
                yield replace(self, rows=self.rows[self.design.events == code], place=Place(EVENT, name))

    def parts(self) -> Iterator["Comparison"]:
        """Each of several events; then each of several runs, with the observed posts of its events."""
        yield from self.by_event()
        if self.runs:
            is_real, numbers = ~self.design.synthetic & self.sampled(_BESIDE_A_RUN), self.column("run_number")
            for number, place in self.runs.items():
                own = self.design.both_sides(is_real | (numbers == number))
                yield replace(self, rows=self.rows[own], place=place)

    def holds(self, rows: Codes) -> Mask:
        """Which rows of the corpus lie in this part's event or run. A run has all the real ones."""
        corpus = self.corpus
        if not self.place:
            return np.ones(len(rows), dtype=bool)
        if self.place.kind == EVENT:
            return corpus.column("event_code", rows) == corpus.events.index(self.place.name)
        return np.isin(corpus.column("run_number", rows), [0, self.column("run_number").max()])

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


def _split(codes: Codes, synthetic: Mask) -> Codes:
    """Simulated clusters over three times the largest real one fall into pieces of that size."""
    most, sizes = (np.bincount(codes[synthetic == side], minlength=codes.max() + 1) for side in (0, 1))
    pieces = np.ceil(sizes / max(_GIANT * most.max(), _SMALLEST_GIANT)).astype(np.intp)[codes]
    return cross(codes, np.where(synthetic, np.arange(len(codes)) % np.maximum(pieces, 1), 0))


def _is_few(sizes: Codes) -> bool:
    return bool(np.sum((sizes / sizes.sum()) ** 2) > 1 / _FEW_CLUSTERS)


def _repeats(codes: Codes) -> bool:
    return bool(np.bincount(codes).max(initial=0) > 1)


def interval_cells(name: str, interval: Interval) -> Row:
    return {name: interval.value, f"{name}_low": interval.low, f"{name}_high": interval.high}


def by_side(name: str, values: Any) -> Row:
    return {f"{name}_{side}": value for side, value in zip(SIDES, values, strict=True)}
