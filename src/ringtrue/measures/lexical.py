"""Every measure of a post that needs no neural model."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from ringtrue.measures.catalogue import LEXICAL
from ringtrue.measures.sentiment import sentiment
from ringtrue.measures.style import style
from ringtrue.measures.tokens import Words, tokenise
from ringtrue.measures.topics import topic_hits
from ringtrue.posts.text.chunks import map_chunks, release_memory

TopicTokens = Literal["words", "package"]

_TYPES = {name: pl.Int64 if description.is_count else pl.Float64 for name, description in LEXICAL.items()}


@dataclass(frozen=True)
class Measured:
    values: pl.DataFrame  # a column for each measure, without nulls or NaNs; counts in the narrowest type
    hits: csr_array  # posts × topics
    n_tokens: NDArray[np.int64]  # that were looked up for topics
    words: Words  # in lower case; mentions keep their @ or u/, and hashtags their #

    def topics(self, rows: NDArray[np.integer], columns: slice = slice(None)) -> csr_array:
        """Posts × topics: hits over tokens."""
        hits = self.hits[rows][:, columns]
        rates = hits.data / np.repeat(self.n_tokens[rows], np.diff(hits.indptr))
        return csr_array((rates, hits.indices, hits.indptr), hits.shape)


def measure(prepared: pl.Series, link_count: pl.Series, *, topic_tokens: TopicTokens = "words") -> Measured:
    """Measure prepared posts. A post's figures never depend on the posts around it.

    `topic_tokens="package"` looks topics up as the empath package does, which misses "Love" and "hate!".
    """
    work = partial(_measure_chunk, topic_tokens=topic_tokens)
    values, hits, sizes, words = zip(
        *map_chunks(work, prepared.fill_null(""), "Measuring posts"), strict=True
    )
    release_memory()
    table = pl.concat(values, how="vertical_relaxed").with_columns(link_count=link_count).select(*LEXICAL)
    return Measured(table, vstack(hits, format="csr"), np.concatenate(sizes), Words.concatenate(words))


def _measure_chunk(text: pl.Series, topic_tokens: TopicTokens) -> tuple[pl.DataFrame, csr_array, Any, Words]:
    tokens = tokenise(text)
    words = tokens.words
    columns = style(text, tokens) | {"sentiment": sentiment(tokens.pieces)}
    looked_up = tokens.pieces if topic_tokens == "package" else words
    terms = looked_up.vocabulary if topic_tokens == "package" else words.vocabulary.str.strip_prefix("#")
    values = pl.DataFrame(columns, schema={name: _TYPES[name] for name in columns})
    values = values.with_columns(column.shrink_dtype() for column in values if column.dtype.is_integer())
    # A fresh Words, so that the arrays cached on the working one are freed with the chunk.
    return (
        values,
        topic_hits(looked_up, terms),
        looked_up.lengths,
        Words(words.ids, words.offsets, words.vocabulary),
    )
