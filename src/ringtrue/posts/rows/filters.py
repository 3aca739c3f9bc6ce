"""Leaving rows out as they stream past, and counting them."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.schema import STEP, THREAD
from ringtrue.posts.names import SKIP, UNSPACED_SCRIPT
from ringtrue.posts.options import Condition, ReadOptions
from ringtrue.posts.rows.runs import step_numbers
from ringtrue.posts.text.language import in_other_language, known_languages
from ringtrue.posts.text.mentions import identity
from ringtrue.posts.text.normalising import normalised
from ringtrue.posts.text.prepare import prepare
from ringtrue.posts.times import certain_times, spelled

# A reply shares these with its parent, so a filter on one of them never parts the two.
_OF_A_THREAD = ("subreddit", "channel", "video_id", "thread_id", THREAD)


def has_filters(options: ReadOptions) -> bool:
    return bool(
        options.where
        or options.since
        or options.until
        or options.lexicon
        or options.language
        or options.exclude_author
    )


class Sieve:
    """The filters of one input.

    A filter on a column passes over every source that has no value in it: synthetic posts seldom have a
    date or a subreddit. Whether a source has one is known only at the end, when `where` is called once
    more, and then `settle`.
    """

    def __init__(self, options: ReadOptions, column: Callable[[str], str | None]) -> None:
        if options.language and options.language not in known_languages():
            raise InputError(f"There is no language code {options.language!r}. Use one such as en, de or zh.")
        self._options, self._column = options, column
        self._lexicon = _Lexicon(options.lexicon) if options.lexicon else None
        self._having: dict[str, set[str]] = defaultdict(set)  # filter -> sources that it applies to
        self._sources: set[str] = set()
        self._skipped: list[pl.Series] = []  # hashes of the ids of the rows that are no posts
        self.dropped: Counter[str] = Counter()
        self.examples: dict[str, list[str]] = {}  # values of each column of --where
        self.may_have_dropped_parents = False

    def sift(self, posts: pl.DataFrame) -> pl.DataFrame:
        options = self._options
        if SKIP in posts:
            self.dropped.update(posts[SKIP].drop_nulls().to_list())
            self._skipped.append(posts["id"].filter(posts[SKIP].is_not_null()).drop_nulls().hash())
            posts = posts.filter(posts[SKIP].is_null()).drop(SKIP)
        posts = self.where(posts)
        if "time" in posts and any(options.dates):
            posts = self._window(posts, certain_times(spelled(posts["time"]), options.time_format))
        if options.exclude_author and "author" in posts:
            names = {identity(name) for name in options.exclude_author}
            excluded = [
                author for author in posts["author"].drop_nulls().unique() if identity(author) in names
            ]
            posts = self._drop(posts, posts["author"].is_in(excluded), "excluded author")
        if self._lexicon and posts.height:
            posts = self._drop(posts, ~self._lexicon.found_in(posts["text"]), "no lexicon term")
        if options.language and posts.height:
            is_other = in_other_language(prepare(posts["text"])["prepared"].to_list(), options.language)
            posts = self._drop(posts, pl.Series(is_other), "other language")
        return posts

    def settle(self, posts: pl.DataFrame) -> pl.DataFrame:
        """Finish with all the rows that were kept, whose times have been read by now."""
        options = self._options
        if options.steps != (None, None):
            steps, (first, last) = step_numbers(_cells(posts, STEP)).cast(pl.Float64), options.steps
            self._see(STEP, posts, steps)
            inside = steps.is_between(
                -math.inf if first is None else first, math.inf if last is None else last
            )
            posts = self._drop(
                posts, ~inside.fill_null(False) & self._applies(STEP, posts), "outside the steps"
            )
        if any(options.dates):
            posts = self._window(posts, posts["time"])
            posts = self._drop(posts, posts["time"].is_null() & self._applies("time", posts), "no time")
        if options.period:
            clock = posts["time"].fill_null(posts[STEP]) if STEP in posts else posts["time"]
            self._see("clock", posts, clock)
            posts = self._drop(posts, clock.is_null() & self._applies("clock", posts), "no time")
        return posts

    def see_parents(self, parent_ids: pl.Series) -> None:
        """A row that is no post still has its place in a conversation, if someone answers it."""
        if self._skipped and not self.may_have_dropped_parents:
            wanted = parent_ids.drop_nulls().hash().implode()
            self.may_have_dropped_parents = bool(pl.concat(self._skipped).is_in(wanted).any())

    def applied(self, name: str) -> bool:
        return bool(self._having[name])

    def notes(self) -> list[str]:
        """Say which filters passed over which posts."""
        filters = {f"--where {c}": f"where {c.column}" for c in self._options.where}
        if any(self._options.dates):
            filters["The date window"] = "time"
        if self._options.steps != (None, None):
            filters["The window of steps"] = STEP
        notes = []
        for label, name in filters.items():
            lacking = sorted(self._sources - self._having[name])
            what = {"time": "dates", STEP: "steps"}.get(name, "such column")
            if self._sources and not self._having[name]:
                notes.append(f"{label} was not applied to it, since it has no {what}.")
            elif lacking:
                notes.append(
                    f"{label} was not applied to the sources that have no {what}: {', '.join(lacking)}."
                )
        return notes

    def _drop(
        self, posts: pl.DataFrame, rows: pl.Series, reason: str, *, whole_threads: bool = False
    ) -> pl.DataFrame:
        rows = rows.fill_null(False)
        if not (count := int(rows.sum())):
            return posts
        self.dropped[reason] += count
        self.may_have_dropped_parents |= not whole_threads
        return posts.filter(~rows)

    def _see(self, name: str, posts: pl.DataFrame, values: pl.Series) -> None:
        self._sources.update(_sources(posts).unique())
        self._having[name].update(_sources(posts).filter(values.is_not_null()).unique())

    def _applies(self, name: str, posts: pl.DataFrame) -> pl.Series:
        return _sources(posts).is_in(list(self._having[name]))

    def where(self, posts: pl.DataFrame) -> pl.DataFrame:
        groups: dict[tuple[str, bool], list[Condition]] = defaultdict(list)
        for condition in self._options.where:
            groups[self._column(condition.column) or "", condition.negated].append(condition)
        for (column, _), conditions in groups.items():
            for condition in conditions:
                self._see(f"where {condition.column}", posts, _cells(posts, column))
        for (column, negated), conditions in groups.items():
            cells = _cells(posts, column)
            if len(self.examples.get(column, ())) < 2 and column in posts and posts.height:
                self.examples[column] = cells.drop_nulls().unique(maintain_order=True).head(5).to_list()
            matches = cells.fill_null("").str.strip_chars().str.to_lowercase().is_in(_spellings(conditions))
            applies = self._applies(f"where {conditions[0].column}", posts)
            if column == "source":
                applies |= self.applied(f"where {conditions[0].column}")
            reason = "--where " + (" and " if negated else " or ").join(map(str, conditions))
            posts = self._drop(
                posts, applies & (matches == negated), reason, whole_threads=column in _OF_A_THREAD
            )
        return posts

    def _window(self, posts: pl.DataFrame, times: pl.Series) -> pl.DataFrame:
        self._see("time", posts, times)
        since, until = self._options.dates
        outside = (times < (since or "")) | (times > (until or "~"))
        return self._drop(posts, outside, "outside the date window")


def _cells(posts: pl.DataFrame, column: str) -> pl.Series:
    return posts[column] if column in posts else pl.repeat(None, posts.height, dtype=pl.String, eager=True)


def _sources(posts: pl.DataFrame) -> pl.Series:
    return _cells(posts, "source").fill_null("(none)")


def _spellings(conditions: Sequence[Condition]) -> list[str]:
    values = [condition.value.lower() for condition in conditions]
    return values + [f"{value}.0" for value in values if value.isdigit()]


def repeats(posts: pl.DataFrame) -> pl.Series:
    """Whether each post has, once prepared, the text of an earlier one of its source and event."""
    texts = prepare(posts["text"]).with_columns(posts["source"], posts["event"])
    is_first = pl.struct("source", "event", "prepared").is_first_distinct()
    return texts.select(~is_first & pl.col("dropped").is_null()).to_series()


_SPACED_SCRIPT = rf"(?!{UNSPACED_SCRIPT})\w"
_ADDRESS = re.compile(r"\w[./]\w|://")


class _Lexicon:
    """Finds its terms in posts, however either is typed or encoded."""

    def __init__(self, terms: Sequence[str]) -> None:
        prepared = normalised(prepare(pl.Series(terms, dtype=pl.String))["prepared"])
        # Preparing removes links, so a term that may be part of one is also sought in the text as written.
        addresses = [
            term for term, left in zip(terms, prepared, strict=True) if not left or _ADDRESS.search(term)
        ]
        self._in_prepared, self._in_written = _patterns(list(filter(None, prepared))), _patterns(addresses)

    def found_in(self, text: pl.Series) -> pl.Series:
        found = pl.repeat(False, text.len(), eager=True)
        prepared = normalised(prepare(text)["prepared"])
        for patterns, posts in ((self._in_prepared, prepared), (self._in_written, text)):
            for pattern in patterns:
                found |= posts.str.contains(pattern)
        return found


def _patterns(terms: Sequence[str]) -> list[str]:
    """Whole words in any letter case; a final `*` stands for any ending."""
    patterns = []
    for term in terms:
        stem = term.rstrip("*") or term
        start = r"\b" if re.match(_SPACED_SCRIPT, stem) else ""
        end = r"\b" if re.match(_SPACED_SCRIPT, term[-1]) else ""
        patterns.append(start + r"\s+".join(map(pl.escape_regex, stem.split())) + end)
    # In groups, since one pattern may not grow without bound.
    return ["(?i)" + "|".join(patterns[start : start + 200]) for start in range(0, len(patterns), 200)]
