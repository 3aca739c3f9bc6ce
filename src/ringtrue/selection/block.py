"""All that `population` knows when it selects one block: its candidates and the reference, as numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from ringtrue.measures.embedding import embed
from ringtrue.measures.lexical import measure
from ringtrue.measures.ngrams import views
from ringtrue.measures.tokens import Words
from ringtrue.stats.arrays import Codes, Floats

Vectors = NDArray[np.float32]

# MiniLM's last layer was trained to ignore wording. These two tell people from models far better.
_LAYERS = (2, 4)
_OWN_SHARE = 0.5  # of the target, for the replies of the block's own authors
_MAX_REFERENCE = 4000


@dataclass(frozen=True)
class Embedded:
    meaning: Vectors
    style: Vectors
    parent: Vectors  # zero where there is none


@dataclass(frozen=True)
class Block:
    """Every array has a row for each candidate, and then one for each reference reply."""

    posts: pl.DataFrame
    n_candidates: int
    messages: Codes  # of the candidates only, counted from 0
    authors: Codes  # -1 for one who is unknown, or has no candidates here
    weights: Floats  # of the reference only: the population to match. They sum to 1
    measures: Floats
    words: Words
    ngrams: list[Any]  # of characters, words and word shapes, in sparse rows of unit length
    embedded: Embedded | None

    @property
    def is_real(self) -> NDArray[np.bool_]:
        return np.arange(len(self.posts)) >= self.n_candidates


def describe_block(candidates: pl.DataFrame, reference: pl.DataFrame, device: str | None) -> Block:
    """With no `device`, no neural model is used."""
    names = candidates["author"].drop_nulls().unique().sort()
    is_own = pl.col("author").is_in(names.implode()).fill_null(False)
    # The reference comes in random order, so its first rows are a sample.
    own, others = reference.filter(is_own), reference.filter(~is_own)
    own = own.head(max(_MAX_REFERENCE // 2, _MAX_REFERENCE - len(others)))
    posts = pl.concat([candidates.drop("message"), own, others.head(_MAX_REFERENCE - len(own))])
    authors = posts["author"].replace_strict(names, range(len(names)), default=-1, return_dtype=pl.Int64)
    codes = authors.fill_null(-1).to_numpy()
    measured = measure(posts["prepared"], posts["link_count"])
    return Block(
        posts=posts,
        n_candidates=len(candidates),
        messages=np.unique(candidates["message"].to_numpy(), return_inverse=True)[1],
        authors=codes,
        weights=_weights(codes[: len(candidates)], codes[len(candidates) :]),
        measures=measured.values.to_numpy().astype(float),
        words=measured.words,
        ngrams=[_tfidf(counts) for counts in views(posts["prepared"].to_list())],
        embedded=None if device is None else _embedded(posts, device),
    )


def _weights(simulated: Codes, real: Codes) -> Floats:
    """Part everyone's replies, and part these authors' own, each author as often as they are simulated."""
    n_authors = simulated.max() + 2
    wanted, written = (np.bincount(codes + 1, minlength=n_authors) for codes in (simulated, real))
    own = np.where(real >= 0, wanted[real + 1] / written[real + 1], 0) / len(simulated)
    # A handful of replies is no one's style.
    own *= _OWN_SHARE * min((real >= 0).sum() / 300, 1)
    return own + (1 - own.sum()) / len(real)


def _tfidf(counts: Any) -> Any:
    return sparse.csr_array(TfidfTransformer().fit_transform(counts), dtype=np.float32)


def _embedded(posts: pl.DataFrame, device: str) -> Embedded:
    has_parent = posts["parent"].is_not_null().to_numpy()
    vectors = embed([*posts["prepared"], *posts["parent"].drop_nulls()], device=device, layers=_LAYERS).values
    width = vectors.shape[1] // (1 + len(_LAYERS))
    parent = np.zeros((len(posts), width), dtype=np.float32)
    parent[has_parent] = vectors[len(posts) :, :width]
    return Embedded(vectors[: len(posts), :width], vectors[: len(posts), width:], parent)


def standardised(features: Any) -> Any:
    return (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
