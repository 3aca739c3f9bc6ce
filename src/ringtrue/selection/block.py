"""All that `population` knows of one block: its candidates and the reference, as numbers and embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from ringtrue.core.errors import ModelUnavailableError
from ringtrue.core.progress import note
from ringtrue.measures.embedding import embed, locate_embedding, model_for
from ringtrue.measures.ngrams import views
from ringtrue.measures.tokens import Words
from ringtrue.posts.text.language import Languages
from ringtrue.posts.text.normalising import in_form
from ringtrue.selection import pool as pools
from ringtrue.selection.method import SelectionSettings
from ringtrue.stats.arrays import Codes, Floats

Vectors = NDArray[np.float32]

# MiniLM's last layer was trained to ignore wording. These two tell people from models far better.
_LAYERS = (2, 4)


@dataclass(frozen=True)
class Embedded:
    meaning: Vectors
    style: Vectors
    parent: Vectors  # zero where there is none


@dataclass(frozen=True)
class Encoder:
    model: str
    device: str

    @classmethod
    def of(cls, real: pl.Series, settings: SelectionSettings) -> Self | None:
        if not settings.models:
            note("Selecting without embeddings (--no-models): by n-grams and lexical measures only.")
            return None
        try:
            locate_embedding(model := model_for(real))
        except ModelUnavailableError as error:
            raise ModelUnavailableError(f"{error} Or select without embeddings: --no-models.") from error
        return cls(model, settings.device)

    def embed(self, texts: Sequence[str], parents: Sequence[str | None]) -> Embedded:
        known = [parent for parent in parents if parent is not None]
        # Style is read as typed, and meaning normalised. A text that is the same in both is embedded once.
        both = [*texts, *in_form([*texts, *known])]
        vectors = embed(both, device=self.device, model=self.model, layers=_LAYERS, form="as_typed").values
        n, width = len(texts), vectors.shape[1] // (1 + len(_LAYERS))
        style, meaning = vectors[:n, width:].copy(), vectors[n:, :width].copy()
        answered = np.zeros((n, width), dtype=np.float32)
        answered[[parent is not None for parent in parents]] = meaning[n:]
        return Embedded(meaning[:n], style, answered)


OWN_SHARE = 0.5  # of the target, for the replies of the block's own authors
MAX_REFERENCE = 4000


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
    languages: Languages
    ngrams: list[Any]  # of characters, words and word shapes, in sparse rows of unit length
    embedded: Embedded | None

    @property
    def is_real(self) -> NDArray[np.bool_]:
        return np.arange(len(self.posts)) >= self.n_candidates


def describe_block(candidates: pl.DataFrame, reference: pl.DataFrame, encoder: Encoder | None) -> Block:
    names = candidates["author"].drop_nulls().unique().sort()
    is_own = pl.col("author").is_in(names.implode()).fill_null(False)
    # The reference comes in random order, so its first rows are a sample.
    own, others = reference.filter(is_own), reference.filter(~is_own)
    own = own.head(max(MAX_REFERENCE // 2, MAX_REFERENCE - len(others)))
    posts = pl.concat([candidates.drop("message"), own, others.head(MAX_REFERENCE - len(own))])
    authors = posts["author"].replace_strict(names, range(len(names)), default=-1, return_dtype=pl.Int64)
    codes = authors.fill_null(-1).to_numpy()
    measured = pools.measured(posts, len(candidates))
    languages = measured.languages
    return Block(
        posts=posts,
        n_candidates=len(candidates),
        messages=np.unique(candidates["message"].to_numpy(), return_inverse=True)[1],
        authors=codes,
        weights=_weights(codes[: len(candidates)], codes[len(candidates) :]),
        measures=measured.lexical.features(),
        words=measured.lexical.words,
        languages=languages,
        ngrams=[_tfidf(counts) for counts in views(posts["prepared"].to_list(), languages.is_spaced)],
        embedded=encoder.embed(posts["prepared"].to_list(), posts["parent"].to_list()) if encoder else None,
    )


def author_weights(simulated: Codes, real: Codes) -> Floats:
    """Of the real replies, by which each author counts as often as they are simulated."""
    n_authors = simulated.max() + 2
    wanted, written = (np.bincount(codes + 1, minlength=n_authors) for codes in (simulated, real))
    return np.where(real >= 0, wanted[real + 1] / written[real + 1], 0) / len(simulated)


def _weights(simulated: Codes, real: Codes) -> Floats:
    """Part everyone's replies, and part these authors' own."""
    own = author_weights(simulated, real)
    # A handful of replies is no one's style.
    own *= OWN_SHARE * min((real >= 0).sum() / 300, 1)
    return own + (1 - own.sum()) / len(real)


def _tfidf(counts: Any) -> Any:
    return sparse.csr_array(TfidfTransformer().fit_transform(counts), dtype=np.float32)


def standardised(features: Any) -> Any:
    return (features - features.mean(axis=0)) / (features.std(axis=0) + 1e-6)
