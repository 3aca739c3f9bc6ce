"""Posts that are nearly the same text: one with a word changed, added or cut, or in another letter case."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.sparse import csgraph

from ringtrue.measures.ngrams import MAX_CHARACTERS, runs
from ringtrue.stats.arrays import Codes
from ringtrue.stats.folds import link

_RUN = 5  # letters, so that it works in scripts without spaces
_SKETCH = 64  # runs that stand for a post
_SHARED = 0.5
_MIN_SHARED = 5
# A run in more posts than this is common wording, or a template: a habit that a detector may fairly learn.
_COMMON_SHARE, _COMMON_LEAST, _COMMON_MOST = 0.05, 10, 200
_HASH_BITS = 36
_ROWS_AT_ONCE = 2000
_LARGEST_FAMILY = 0.05  # of the posts


def _sketches(texts: Sequence[str]) -> Any:
    """Posts × their distinctive runs of letters. A long post keeps those with the lowest hashes."""
    plain = pl.Series(texts, dtype=pl.String).str.head(MAX_CHARACTERS).str.to_lowercase()
    plain = plain.str.replace_all(r"[\s\p{P}]+", "")
    letters = np.frombuffer("".join(plain).encode("utf-32-le"), dtype=np.uint32)
    posts = np.repeat(np.arange(len(texts)), plain.str.len_chars().to_numpy())
    starts, hashes = next(iter(runs(letters, posts, [_RUN])))
    # Sorted by hash, and then by post.
    post_bits = np.uint64(64 - _HASH_BITS)
    keys = np.sort(hashes >> post_bits << post_bits | posts[starts].astype(np.uint64))
    keys = keys[np.diff(keys, prepend=~keys[:1]) != 0]
    firsts = np.flatnonzero(np.diff(keys >> post_bits, prepend=~keys[:1]) != 0)
    holders = (keys & np.uint64(2**post_bits - 1)).astype(np.intp)
    parts = np.ones(len(keys), dtype=np.int16), holders, np.append(firsts, len(keys))
    held = sparse.csc_array(parts, shape=(len(texts), len(firsts)))
    common = np.clip(_COMMON_SHARE * len(texts), _COMMON_LEAST, _COMMON_MOST)
    held = held[:, np.diff(held.indptr) <= common].tocsr()
    held.data[np.arange(held.nnz) - np.repeat(held.indptr[:-1], np.diff(held.indptr)) >= _SKETCH] = 0
    held.eliminate_zeros()
    return held


def near_copies(texts: Sequence[str], n_probes: int | None = None) -> Any:
    """A sparse matrix that marks each two posts which share half of their distinctive runs of letters.

    It has a row for each of the first `n_probes` posts, by default for all, and a column for every post.
    """
    sketches = _sketches(texts)
    sizes, transposed = np.diff(sketches.indptr), sketches.T.tocsr()
    probes, parts = sketches[:n_probes], []
    for start in range(0, probes.shape[0], _ROWS_AT_ONCE):
        shared = (probes[start : start + _ROWS_AT_ONCE] @ transposed).tocoo()
        needed = np.maximum(_SHARED * np.sqrt(sizes[start + shared.row] * sizes[shared.col]), _MIN_SHARED)
        near = (shared.data >= needed) & (start + shared.row != shared.col)
        parts.append(sparse.csr_array((near[near], (shared.row[near], shared.col[near])), shape=shared.shape))
    return sparse.vstack(parts, format="csr")


def families(copies: Any, texts: Codes) -> Codes:
    """Groups of copies and near-copies. `texts` has one code for each distinct text."""
    chained = csgraph.connected_components(copies, directed=False)[1]
    # Templates can chain most of a source together. There each post joins only its first near-copy.
    first, pairs = np.arange(len(texts)), copies.tocoo()
    np.minimum.at(first, pairs.row, pairs.col)
    is_long = np.bincount(chained)[chained] > max(_LARGEST_FAMILY * len(texts), _COMMON_LEAST)
    return link(np.where(is_long, len(texts) + first, chained), texts)
