"""Which language each post of a corpus is in.

One short post says little: the likeliest language of "lol" is a matter of chance. So a sample first shows
which languages the corpus has. If it has one, every post is taken to be in it. Otherwise each post goes to
the likeliest of them, or to another language that it is clearly in.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from ringtrue.core.progress import bar
from ringtrue.core.seeds import generator
from ringtrue.core.words import listed, percent
from ringtrue.posts.text.language.entries import ENGLISH, Language, entries, language
from ringtrue.posts.text.language.evidence import Mask, OneScript, Usual
from ringtrue.posts.text.language.scripts import CHINESE, JAPANESE, LATIN, scripts_of
from ringtrue.posts.text.mentions import MENTION
from ringtrue.posts.text.normalising import normalised

MIXED = 0.02  # of a side's posts: with fewer in other languages, a corpus has one language
_OTHER_SCRIPTS = 0.005  # of the posts. Among English ones fewer matter, as English measures misread them
_SURVEYED = 1000  # posts a side
_AT_ONCE = 10_000
_CHARACTERS = 300
_PREVAILING = 0.2  # of a script's posts: with so many clearly in other languages, its usual one must show too
_NAMED = 5  # languages in a sentence


@dataclass(frozen=True)
class Languages:
    """The language of each of some posts."""

    found: tuple[Language, ...]  # the commonest first
    of_post: NDArray[np.uint8]  # places in `found`
    strays: frozenset[Language] = frozenset()  # those that few posts of any side are in

    @classmethod
    def all_in(cls, only: Language, n_posts: int) -> Self:
        return cls((only,), np.zeros(n_posts, np.uint8))

    @classmethod
    def of(cls, codes: pl.Series, usual: Usual) -> Self:
        counts = codes.alias("code").value_counts().sort("count", "code", descending=[True, False])
        places = codes.replace_strict(counts["code"], range(len(counts)), return_dtype=pl.UInt8)
        found = tuple(entries()[code] for code in counts["code"])
        return cls(found, places.to_numpy(), frozenset(found[1:]).difference(usual))

    def __getitem__(self, row: int) -> Language:
        return self.found[self.of_post[row]]

    def take(self, rows: NDArray | list[int]) -> Self:
        return replace(self, of_post=self.of_post[rows])

    def groups(self) -> list[tuple[Language, NDArray[np.intp]]]:
        """Each language with its rows; at least one."""
        groups = [(one, np.flatnonzero(self.of_post == place)) for place, one in enumerate(self.found)]
        return [group for group in groups if len(group[1])] or groups[:1]

    def each(self, fact: str) -> NDArray:
        """An attribute of each post's language, such as `code` or `is_english`."""
        return np.array([getattr(one, fact) for one in self.found])[self.of_post]

    @property
    def main(self) -> Language:
        return self.found[0]

    @property
    def is_english(self) -> bool:
        return self.found == (ENGLISH,)

    @property
    def is_spaced(self) -> bool:
        return all(one.is_spaced for one in self.found)

    @cached_property
    def shares(self) -> dict[Language, float]:
        """Of the languages that these posts have, the commonest first."""
        counts = np.bincount(self.of_post, minlength=len(self.found))
        order = np.argsort(-counts, kind="stable")
        return {self.found[at]: counts[at] / len(self.of_post) for at in order if counts[at]}

    @property
    def common(self) -> list[Language]:
        """Without strays, whose stop words would take real words from the other languages."""
        return [one for one, share in self.shares.items() if share >= MIXED or one not in self.strays] or [
            self.main
        ]

    @property
    def codes(self) -> list[str]:
        """Of the `common` ones: what to give `detect` for other texts of the same corpus."""
        return [one.code for one in self.common]

    def is_stop_word(self, words: pl.Series) -> pl.Series:
        return reduce(or_, (one.is_stop_word(words) for one in self.common))

    def is_function_word(self, words: pl.Series) -> pl.Series:
        return reduce(or_, (one.is_function_word(words) for one in self.common))

    def __str__(self) -> str:
        """`German`, or `German (60%) and English (40%)`."""
        if len(self.shares) < 2:
            return next(iter(self.shares), self.main).name
        named = [f"{one.name} ({percent(self.shares[one])})" for one in self.common[:_NAMED]]
        rest = sum(share for one, share in self.shares.items() if one not in self.common[:_NAMED])
        return listed([*named, f"other languages ({percent(rest)})"] if rest else named)


def detect(texts: pl.Series, *, sides: ArrayLike | None = None, given: Sequence[str] = ()) -> Languages:
    """The language of each prepared text, or which of the `given` ones it is in.

    `sides` numbers the sets of posts, so that a small set's language is not lost beside a large one. A
    post's side has no say in its own language, which would hand a detector the answer.
    """
    texts, named = texts.fill_null(""), dict.fromkeys(map(language, given), 1.0)
    if len(named) == 1 or texts.is_empty():
        return Languages.all_in(next(iter(named), ENGLISH), len(texts))
    usual: Usual = named
    if not named:
        numbers = np.zeros(len(texts), np.intp) if sides is None else np.asarray(sides, np.intp)
        rows = _surveyed(numbers)
        sample = _Posts(texts.gather(rows), numbers[rows])
        if plain := sample.plain_language():
            return Languages.all_in(plain, len(texts))
        usual = sample.usual()
        told = Languages.of(sample.told(usual), usual)
        if not (sample.are_many(told.of_post > 0) or (told.main.is_english and sample.has_other_scripts())):
            return Languages.all_in(told.main, len(texts))
        if len(rows) == len(texts):
            return told
    parts = []
    with bar("Telling languages", len(texts)) as advance:
        for start in range(0, len(texts), _AT_ONCE):
            parts.append(_Posts(texts.slice(start, _AT_ONCE), usual=usual).told(usual, strays=not named))
            advance(len(parts[-1]))
    return Languages.of(pl.concat(parts), usual)


def language_of(text: str, usual: Sequence[str] = ()) -> Language:
    """Of one text, given the codes of the languages around it, the commonest first."""
    shares = dict.fromkeys(map(language, usual or [ENGLISH.code]), 1.0)
    return entries()[_Posts(pl.Series([text], dtype=pl.String), usual=shares).told(shares).item()]


def taken_for(languages: Languages, given: Sequence[str]) -> str:
    """A sentence that says which languages a run took the posts for, and why."""
    if given:
        return f"The posts were taken to be in {languages}, as --written-in says."
    return f"The posts were found to be in {languages}. If that is wrong, give --written-in."


def read_as_english(texts: pl.Series) -> bool:
    """Whether the texts together have the function words of English, whatever the identifier says."""
    return OneScript(LATIN, np.arange(len(texts)), texts).is_all_english()


def _surveyed(sides: NDArray[np.intp]) -> NDArray[np.intp]:
    """The same posts for every seed, since what is measured must not depend on one."""
    members = (np.flatnonzero(sides == side) for side in np.flatnonzero(np.bincount(sides)))
    drawn = [generator(0, "languages").choice(own, min(len(own), _SURVEYED), False) for own in members]
    return np.sort(np.concatenate(drawn))


class _Posts:
    def __init__(
        self, texts: pl.Series, sides: NDArray[np.intp] | None = None, usual: Usual | None = None
    ) -> None:
        self._sides = np.zeros(len(texts), np.intp) if sides is None else sides
        # Handles and tags are often in English, whatever the post is in.
        prose = normalised(texts.str.head(_CHARACTERS)).str.replace_all(rf"{MENTION}|\B#[A-Za-z0-9_]+", " ")
        han = (one.script == JAPANESE for one in usual or () if one.script in (CHINESE, JAPANESE))
        scripts = scripts_of(prose, next(han, False) if usual else None)
        self._groups = [
            OneScript(script, rows := (scripts == script).arg_true().to_numpy(), prose.gather(rows))
            for script in scripts.drop_nulls().unique().sort()
        ]

    def are_many(self, marked: Mask | NDArray[np.intp]) -> bool:
        sizes = np.bincount(self._sides)
        return bool(
            (np.bincount(self._sides[marked], minlength=len(sizes)) >= MIXED * sizes)[sizes > 0].any()
        )

    def has_other_scripts(self) -> bool:
        others = sum(len(group.rows) for group in self._groups if group.script != LATIN)
        return others > _OTHER_SCRIPTS * len(self._sides)

    def plain_language(self) -> Language | None:
        """English prose, or the only language of its script. Neither needs the identifier."""
        if not (main := max(self._groups, key=lambda group: len(group.rows), default=None)):
            return ENGLISH
        others = [np.empty(0, np.intp), *(group.rows for group in self._groups if group is not main)]
        if main.is_all_english() and not self.has_other_scripts():
            others.append(main.doubtful_rows)
        elif len(main.languages) > 1:
            return None
        return None if self.are_many(np.concatenate(others)) else main.languages[0]

    def usual(self) -> Usual:
        """The languages that many posts are clearly in, with their numbers of posts."""
        found: dict[Language, float] = {}
        for group in self._groups:
            if self.are_many(group.rows):
                found |= self._usual_of(group)
        shown = {one: count for one, count in found.items() if count}
        return dict(sorted(shown.items(), key=lambda each: -each[1])) or {ENGLISH: 1}

    def _usual_of(self, group: OneScript) -> dict[Language, float]:
        first = group.languages[0]
        if len(group.languages) == 1 or (group.is_all_english() and not self.are_many(group.doubtful_rows)):
            return {first: len(group.rows)}
        best, chosen, clear = group.scores.argmax(axis=1), [0], 0
        for place in np.argsort(-np.bincount(best), kind="stable")[: len(np.unique(best))].tolist():
            is_clear = (best == place) & group.is_clearly(place, chosen)
            if place and self.are_many(group.rows[is_clear]):
                chosen.append(place)
                clear += is_clear.sum()
        is_foreign = clear >= _PREVAILING * len(best)
        if is_foreign and not self.are_many(group.rows[group.is_clearly(0, chosen[1:])]):
            chosen.remove(0)
        # Among posts in another script, "OK" or a brand's name is no sign of English.
        is_minor = 2 * len(best) < len(self._sides)
        if (
            chosen == [0]
            and first.is_english
            and is_minor
            and not self.are_many(group.rows[group.english_words > 0])
        ):
            return {}
        counts = np.bincount(group.scores[:, chosen].argmax(axis=1), minlength=len(chosen))
        return {group.languages[place]: count for place, count in zip(chosen, counts, strict=True)}

    def told(self, usual: Usual, *, strays: bool = True) -> pl.Series:
        """The code of each post's language. With `strays` that may be one which is not `usual`."""
        main = next(iter(usual))
        codes = np.full(len(self._sides), main.code, dtype=object)
        for group in self._groups:
            codes[group.rows] = group.told(usual, strays)
        return pl.Series(codes.tolist(), dtype=pl.String)
