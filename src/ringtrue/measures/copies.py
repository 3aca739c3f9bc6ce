"""Reused text: copies of other posts, shared runs of words, and lack of variety."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from ringtrue.measures.ngrams import Hashes, runs
from ringtrue.measures.tokens import Words, words_of
from ringtrue.posts.text.language import ENGLISH, Languages, words
from ringtrue.stats.arrays import Codes, Floats, Mask

RUN_WORDS = 5
_COPIED = 0.8  # of a post's words lie in runs from the other text
_TEMPLATED = 0.5
_MIN_OWN_WORDS = 3  # "thanks" may answer "thanks"
_WORDS_AT_ONCE = 1_000_000  # their runs take about 50 MB


@dataclass(frozen=True)
class Runs:
    """Every run of so many words in some posts."""

    rows: NDArray[np.integer]  # the post of each word
    lengths: Codes  # of each post
    starts: Codes
    hashes: Hashes

    @classmethod
    def of(cls, words: Words) -> "Runs":
        return cls(words.rows, words.lengths, *next(iter(runs(words.ids, words.rows, [RUN_WORDS]))))

    @classmethod
    def of_texts(cls, texts: Sequence[str], length: int = RUN_WORDS) -> "Runs":
        """Without a vocabulary, so that texts which arrive one by one can be compared."""
        each = list(map(words, texts))
        lengths = np.array([len(own) for own in each], dtype=np.intp)
        rows = np.repeat(np.arange(len(each)), lengths)
        ids = np.array([hash(word) for own in each for word in own], dtype=np.int64)
        return cls(rows, lengths, *next(iter(runs(ids, rows, [length]))))

    @property
    def posts(self) -> Codes:
        return self.rows[self.starts].astype(np.intp)

    def covered(self, marked: Mask) -> Floats:
        """How many of each post's words lie in a marked run of `RUN_WORDS`."""
        covered = np.zeros(len(self.rows), dtype=bool)
        for offset in range(RUN_WORDS):
            covered[self.starts[marked] + offset] = True
        return np.bincount(self.rows, covered, minlength=len(self.lengths)).astype(float)

    def coverage(self, marked: Mask) -> Floats:
        return self.covered(marked) / np.maximum(self.lengths, 1)


def normal_form(text: str) -> str:
    """What two texts share when they differ only in case, spacing and punctuation."""
    return " ".join(words(text)) or text.strip()


class Originals:
    """Texts that a generated post must not copy: whole, as an excerpt, or for most of its length."""

    def __init__(self, texts: Sequence[str], *, shortest: int) -> None:
        self._forms = {normal_form(text) for text in texts if len(words(text)) >= shortest}
        self._runs = Runs.of_texts(texts).hashes

    def __contains__(self, post: str) -> bool:
        own = Runs.of_texts([post])
        taken, length = own.covered(np.isin(own.hashes, self._runs)).item(), len(own.rows)
        return normal_form(post) in self._forms or (taken > 0 and taken >= min(length, max(8, length / 2)))


def plain_words(words: Words) -> Words:
    """Without mentions and hashtags, which people repeat in long rows."""
    return words.keep(~words.vocabulary.str.contains("^(@|#|u/)").to_numpy())


def _posts_per_run(hashes: Hashes, posts: Codes) -> pl.DataFrame:
    return pl.DataFrame({"run": hashes, "post": posts}).unique().group_by("run").len("posts")


def _look_up(hashes: Hashes, table: pl.DataFrame) -> Codes:
    found = pl.DataFrame({"run": hashes}).join(table, on="run", how="left", maintain_order="left")
    return found["posts"].fill_null(0).to_numpy().astype(np.intp)


def copies_observed(sample: Words, is_observed: Mask, observed: Words) -> Mask:
    """Which posts of `sample` are nearly all words from `observed`, not counting an observed post's own."""
    own = Runs.of(sample)
    holders = np.zeros(len(own.hashes), dtype=np.intp)
    for rows in np.array_split(np.arange(len(observed)), len(observed.ids) // _WORDS_AT_ONCE + 1):
        others = Runs.of(observed.take(rows))
        wanted = pl.Series(others.hashes).is_in(pl.Series(own.hashes).implode()).to_numpy()
        holders += _look_up(own.hashes, _posts_per_run(others.hashes[wanted], others.posts[wanted]))
    return own.coverage(holders > is_observed[own.posts]) >= _COPIED


def copies_parent(texts: pl.Series, parents: pl.Series, languages: Languages | None = None) -> Mask:
    """Which replies are their parent word for word, or nearly all words from it. Both are prepared.

    A parent is cut into words as its reply is, by default as English.
    """
    n = len(texts)
    if not (parents != "").any():
        return np.zeros(n, dtype=bool)
    twice = (languages or Languages.all_in(ENGLISH, n)).take(np.tile(np.arange(n), 2))
    words = plain_words(words_of(pl.concat([texts, parents]), twice))
    reply, parent = Runs.of(words.take(np.arange(n))), Runs.of(words.take(np.arange(n, 2 * n)))
    # Adding the row keeps each reply to its own parent.
    shared = np.isin(
        reply.hashes + reply.posts.astype(np.uint64), parent.hashes + parent.posts.astype(np.uint64)
    )
    copied = reply.coverage(shared) >= _COPIED
    lengths = reply.lengths
    for row in np.flatnonzero(
        (lengths < RUN_WORDS) & (lengths >= _MIN_OWN_WORDS) & (lengths == parent.lengths)
    ):
        own, answered = (words.ids[words.offsets[r] : words.offsets[r + 1]] for r in (row, row + n))
        copied[row] = np.array_equal(own, answered)
    return copied | ((texts == parents) & (texts != "")).to_numpy()


def templated(words: Words) -> Mask:
    """Which posts have half their words in runs that another of these posts has too."""
    own = Runs.of(words)
    return own.coverage(_look_up(own.hashes, _posts_per_run(own.hashes, own.posts)) > 1) >= _TEMPLATED


def diversity(words: Words, n_words: int) -> dict[str, float]:
    """Of the first `n_words` words: the share of distinct n-grams, and how well they compress."""
    ids, posts = words.ids[:n_words], words.rows[:n_words]
    result = {}
    for size, (_, hashes) in enumerate(runs(ids, posts, (1, 2, 3)), start=1):
        result[f"distinct_{size}"] = pl.Series(hashes).n_unique() / len(hashes) if len(hashes) else np.nan
    text = " ".join(words.vocabulary.gather(ids)).encode()
    return result | {"compression_ratio": len(text) / len(zlib.compress(text, 6))}
