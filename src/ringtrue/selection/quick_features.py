"""Replies as numbers for the `Selector`, on scales that the reference fixes once. Quick on twenty texts."""

import re
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse

from ringtrue.measures.ngrams import MAX_CHARACTERS, runs
from ringtrue.posts.text.language import words
from ringtrue.posts.text.normalising import normalised_text
from ringtrue.posts.text.prepare import prepare
from ringtrue.selection.block import Embedded
from ringtrue.selection.merit import MIN_PARENTS
from ringtrue.selection.objective import WEIGHTS, bins_of_shares
from ringtrue.stats.arrays import Codes, Floats

Embed = Callable[[Sequence[str], Sequence[str | None]], Embedded]

_CLOSENESS = 0.3  # its weight. A batch gives it more, which has not been tried one reply at a time
_BITS = 18
_PIECE = re.compile(r"[\w']+|\n| {2,}|\S")
_MARK = re.compile(r"[.!?,;:。！？，、]")
_SENTENCE_END = re.compile(r"[.!?…]+\s|[。！？\n]")
_N_HABITS = 7


@dataclass(frozen=True)
class Described:
    rows: Any  # sparse: what the chosen replies as a whole must match
    habits: Floats  # what each author's replies must match
    embedded: Embedded | None


class Features:
    def __init__(self, texts: Sequence[str], parents: Sequence[str | None], embed: Embed | None) -> None:
        self._embed, self._n_real = embed, len(texts)
        raw = _Raw(texts, parents, embed)
        self._holders = [np.bincount(view.columns, minlength=1 << _BITS) for view in raw.views]
        plain = self._plain(raw, own=1)
        self._ordered = np.sort(plain, axis=0)
        self._usual = self._habits(raw, plain).mean(axis=0)
        known = raw.closeness[~np.isnan(raw.closeness)]
        self._closeness = np.sort(known)[:, None] if len(known) >= MIN_PARENTS else None
        if raw.embedded:
            self._style = raw.embedded.style.mean(axis=0), raw.embedded.style.std(axis=0) + 1e-6
        self.matches_closeness = self._closeness is not None
        self.reference = self._describe(raw, own=1)

    def of(self, texts: Sequence[str], parent: str | None) -> Described:
        return self._describe(_Raw(texts, [parent] * len(texts), self._embed), own=0)

    def _plain(self, raw: "_Raw", own: int) -> Floats:
        """The surface measures, and how rare the n-grams are. A real reply does not vouch for its `own`."""
        columns = list(raw.surface.T)
        for view, holders in zip(raw.views[:2], self._holders, strict=False):
            others = holders[view.columns] - own
            columns += [view.means(np.log(others + 0.3)), view.means(others == 0)]
        return np.column_stack(columns)

    def _habits(self, raw: "_Raw", plain: Floats) -> Floats:
        return np.column_stack([_shares(plain[:, :1], self._ordered), raw.marks])

    def _describe(self, raw: "_Raw", own: int) -> Described:
        plain = self._plain(raw, own)
        shares = _shares(plain, self._ordered)
        dense = [
            bins_of_shares(shares) * WEIGHTS.measures**0.5,
            bins_of_shares(shares[:, :1]) * WEIGHTS.length**0.5,
        ]
        if self._closeness is not None:
            bins = bins_of_shares(_shares(raw.closeness[:, None], self._closeness))
            # With no parent, a reply counts as the average one, and so neither gains nor loses.
            bins[np.isnan(raw.closeness)] = bins_of_shares((np.arange(50)[:, None] + 0.5) / 50).mean(axis=0)
            dense.append(bins * _CLOSENESS**0.5)
        if raw.embedded:
            style = (raw.embedded.style - self._style[0]) / self._style[1]
            dense.append(style / np.linalg.norm(style, axis=1, keepdims=True) * WEIGHTS.style**0.5)
        cells = []
        for place, (view, holders) in enumerate(zip(raw.views, self._holders, strict=True)):
            rarity = 1 + np.log(self._n_real / (holders[view.columns] - own + 2))
            values = (1 + np.log(view.counts)) * rarity
            values *= np.sqrt(WEIGHTS.ngrams[place] / np.bincount(view.posts, values**2)[view.posts])
            cells.append((values, view.posts, view.columns + (place << _BITS)))
        table, start = np.hstack(dense), len(raw.views) << _BITS
        posts, columns = np.indices(table.shape).reshape(2, -1)
        values, *where = map(
            np.concatenate, zip(*cells, (table.ravel(), posts, start + columns), strict=True)
        )
        rows = sparse.csr_array((values.astype(np.float32), where), (len(table), start + table.shape[1]))
        habits = (self._habits(raw, plain) - self._usual) * (WEIGHTS.author / _N_HABITS) ** 0.5
        return Described(rows, habits, raw.embedded)


def _shares(values: Floats, ordered: Floats) -> Floats:
    """The share of the reference below each value, with half of its ties."""
    below = [
        np.searchsorted(real, own, "left") + np.searchsorted(real, own, "right")
        for own, real in zip(values.T, ordered.T, strict=False)
    ]
    return (np.column_stack(below) / 2 + 0.5) / (len(ordered) + 1)


class _View:
    """The hashed n-grams of some texts: a cell for each that a text holds."""

    def __init__(self, symbols: Sequence[Codes], longest: int) -> None:
        owners = np.repeat(np.arange(len(symbols)), [len(own) for own in symbols])
        keys = [
            owners[at] << _BITS | (hashes >> np.uint64(64 - _BITS)).astype(np.intp)
            for at, hashes in runs(np.concatenate(symbols), owners, range(1, longest + 1))
        ]
        cells, self.counts = np.unique(np.concatenate(keys), return_counts=True)
        self.posts, self.columns = cells >> _BITS, cells & (1 << _BITS) - 1

    def means(self, values: Any) -> Floats:
        return np.bincount(self.posts, values) / np.bincount(self.posts)


class _Raw:
    """What needs no reference."""

    def __init__(self, texts: Sequence[str], parents: Sequence[str | None], embed: Embed | None) -> None:
        cut = [text[:MAX_CHARACTERS] for text in texts]
        pieces = [np.array(list(map(_codes, _PIECE.findall(f"\x02{text}\x03")))) for text in cut]
        self.views = [
            _View([np.frombuffer(f"\x02{text}\x03".encode("utf-32-le"), np.uint32) for text in cut], 5),
            _View([own[:, 0] for own in pieces], 2),
            _View([own[:, 1] for own in pieces], 4),
        ]
        spoken = [words(normalised_text(text)) for text in cut]
        self.surface = np.array([_surface(text, own) for text, own in zip(cut, spoken, strict=True)], float)
        self.marks = np.array([_marks(text) for text in texts], float)
        self.embedded = embed(texts, parents) if embed else None
        if self.embedded:
            closeness = np.einsum("ij,ij->i", self.embedded.meaning, self.embedded.parent)
        else:
            asked = {parent: set(words(normalised_text(parent or ""))) for parent in set(parents)}
            longer = [{word for word in own if len(word) > 3 or not word.isascii()} for own in spoken]
            closeness = [
                len(own & asked[to]) / (len(own) + 1) for own, to in zip(longer, parents, strict=True)
            ]
        self.closeness = np.where([parent is None for parent in parents], np.nan, closeness)


@lru_cache(maxsize=1 << 14)
def _codes(piece: str) -> tuple[int, int]:
    return zlib.crc32(piece.encode()), zlib.crc32(_shape(piece).encode())


def _shape(piece: str) -> str:
    if piece.islower():
        return "x'" if "'" in piece else "x"
    if not piece[0].isalnum():
        return piece
    return "9" if piece.isdigit() else "Xx" if piece.istitle() else "XX" if piece.isupper() else "xX"


def _surface(text: str, spoken: Sequence[str]) -> tuple[float, ...]:
    marks, capitals, n_words = len(_MARK.findall(text)), sum(map(str.isupper, text)), len(spoken) or 1
    return (
        *(len(text), len(spoken), sum(map(len, spoken)) / n_words, len(set(spoken)) / n_words),
        *(marks, marks / len(text), capitals, capitals / len(text)),
        *(text.count(","), len(_SENTENCE_END.findall(text))),
    )


def _marks(text: str) -> tuple[bool, ...]:
    full_stop = text.endswith((".", "。")) and not text.endswith("..")
    asks = text.endswith(("?", "？"))
    return text[0].isupper(), text == text.lower(), full_stop, asks, "," in text, ".." in text


# Every step of `prepare` but the last needs one of these, so a text with none is only stripped.
_SIGN = re.compile(r"[^\n -~‘’“”–—…]|[<\\\[\]]|&\S+;|[:.][a-z]*/|www\.|RT @|HTTPURL", re.IGNORECASE)


def prepared(texts: Sequence[str | None]) -> list[str | None]:
    """None for a text that an audit would leave out.

    Most texts go round `prepare`, whose fixed cost would be half of a choice's time.
    """
    results = [(text or "").strip() or None for text in texts]
    if places := [place for place, text in enumerate(texts) if text and _SIGN.search(text)]:
        rows = prepare(pl.Series([texts[place] for place in places])).rows()
        for place, (text, _, dropped) in zip(places, rows, strict=True):
            results[place] = None if dropped else text
    return results
