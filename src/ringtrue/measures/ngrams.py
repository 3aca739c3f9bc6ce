"""Hashed n-grams of characters, tokens and token shapes, with case and punctuation kept."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ringtrue.posts.text.language import with_gaps
from ringtrue.stats.arrays import Codes, recode

# Style shows early, and this bounds the work on very long posts.
MAX_CHARACTERS = 2000

Hashes = NDArray[np.uint64]

_BITS = 22
_FEW_CELLS = 200_000  # sorting so few is quicker than making a table of all buckets
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_TOKEN = r"[\w']+|\n| {2,}|\S"


def runs(
    symbols: NDArray[Any], posts: NDArray[Any], lengths: Iterable[int]
) -> Iterable[tuple[Codes, Hashes]]:
    """For each length, in rising order: where such runs of symbols start within a post, and their hashes."""
    symbols = symbols.astype(np.uint64) + np.uint64(1)
    hashes, size = np.zeros(len(symbols) + 1, dtype=np.uint64), 0
    for length in lengths:
        while size < length:
            hashes = ((hashes[:-1] ^ (hashes[:-1] >> np.uint64(29))) + symbols[size:]) * _MULTIPLIER
            size += 1
        starts = np.flatnonzero(posts[: len(hashes)] == posts[size - 1 :])
        yield starts, hashes[starts]


def _counts(symbols: NDArray[Any], sizes: NDArray[Any], lengths: range) -> Any:
    """Posts × the n-grams of more than one post, as 1 + log(count)."""
    posts = np.repeat(np.arange(len(sizes)), sizes)
    keys = [
        (posts[at] << _BITS) | (hashes >> np.uint64(64 - _BITS)).astype(np.intp)
        for at, hashes in runs(symbols, posts, lengths)
    ]
    cells, counts = np.unique(np.concatenate(keys), return_counts=True)
    buckets = cells & ((1 << _BITS) - 1)
    if len(buckets) < _FEW_CELLS:
        buckets = recode(buckets)
    frequency = np.bincount(buckets)
    common = np.flatnonzero(frequency > 1)
    # Frequent n-grams side by side stay in the processor's cache.
    columns = np.full(len(frequency), -1, dtype=np.int32)
    columns[common[np.argsort(-frequency[common], kind="stable")]] = np.arange(len(common))
    keep = columns[buckets] >= 0
    starts = np.searchsorted(cells[keep] >> _BITS, np.arange(len(sizes) + 1)).astype(np.int32)
    parts = 1 + np.log(counts[keep].astype(np.float32)), columns[buckets[keep]], starts
    return sparse.csr_array(parts, shape=(len(sizes), len(common)))


def ends(texts: Sequence[str]) -> list[NDArray[Any]]:
    """The code points of each text's first and last character, with letters and digits as their kind."""

    def kind(character: str) -> int:
        kinds = {"a": character.islower(), "A": character.isupper(), "9": character.isdigit()}
        return ord(next((name for name, fits in kinds.items() if fits), character or " "))

    return [np.array([kind(text[end]) for text in texts]) for end in (slice(1), slice(-1, None))]


def _bounded(texts: Sequence[str]) -> pl.Series:
    """With a mark at each end, so that n-grams show how a post begins and ends."""
    return pl.Series([f"\x02{text[:MAX_CHARACTERS]}\x03" for text in texts], dtype=pl.String)


def tokens_of(texts: Sequence[str], is_spaced: bool = True) -> tuple[pl.Series, NDArray[Any], NDArray[Any]]:
    """The distinct tokens; each occurrence as a place among them; and how many each text has."""
    tokens = (_bounded(texts) if is_spaced else with_gaps(_bounded(texts))).str.extract_all(_TOKEN)
    flat = tokens.explode()
    distinct = flat.unique()
    codes = flat.replace_strict(distinct, np.arange(len(distinct))).to_numpy()
    return distinct, codes, tokens.list.len().to_numpy().astype(np.intp)


def token_counts(spellings: pl.Series, codes: NDArray[Any], sizes: NDArray[Any], lengths: range) -> Any:
    """The n-grams of `tokens_of`, with each distinct token spelled as given."""
    stable_ids = np.array([zlib.crc32(token.encode()) for token in spellings], dtype=np.uint32)
    return _counts(stable_ids[codes], sizes, lengths)


def views(texts: Sequence[str], is_spaced: bool = True) -> list[Any]:
    """Three sparse matrices with a row for each text. `is_spaced` is that of the texts' languages."""
    bounded = _bounded(texts)
    characters = np.frombuffer("".join(bounded).encode("utf-32-le"), dtype=np.uint32)
    distinct, codes, sizes = tokens_of(texts, is_spaced)
    shapes = distinct.str.replace_all(r"\p{Ll}+", "x").str.replace_all(r"\p{Lu}{2,}", "XX")
    shapes = shapes.str.replace_all(r"\p{Lu}", "X").str.replace_all(r"\d+", "9")
    return [
        _counts(characters, bounded.str.len_chars().to_numpy(), range(1, 6)),
        token_counts(distinct, codes, sizes, range(1, 3)),
        token_counts(shapes, codes, sizes, range(1, 5)),
    ]
