"""Every measure of a post that needs no neural model."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import polars as pl
from scipy.sparse import csr_array, vstack

from ringtrue.measures.catalogue import LEXICAL
from ringtrue.measures.sentiment import sentiment
from ringtrue.measures.style import style
from ringtrue.measures.tokens import Words, tokenise
from ringtrue.measures.topics import topic_names, topic_rates
from ringtrue.posts.text.chunks import map_chunks

__all__ = ["Measured", "Words", "measure"]

TopicTokens = Literal["words", "package"]

_TYPES = {name: pl.Int64 if description.is_count else pl.Float64 for name, description in LEXICAL.items()}


@dataclass(frozen=True)
class Measured:
    values: pl.DataFrame  # a column for each measure, without nulls or NaNs
    topics: csr_array  # posts × topics: hits over tokens
    topic_names: tuple[str, ...]
    words: Words  # in lower case; mentions keep their @ or u/, and hashtags their #


def measure(prepared: pl.Series, link_count: pl.Series, *, topic_tokens: TopicTokens = "words") -> Measured:
    """Measure prepared posts. A post's figures never depend on the posts around it.

    `topic_tokens="package"` looks topics up as the empath package does, which misses "Love" and "hate!".
    """
    work = partial(_measure_chunk, topic_tokens=topic_tokens)
    values, topics, words = zip(*map_chunks(work, prepared.fill_null(""), "Measuring posts"), strict=True)
    table = pl.concat(values).with_columns(link_count=link_count.cast(pl.Int64)).select(*LEXICAL)
    return Measured(table, vstack(topics, format="csr"), topic_names(), Words.concatenate(words))


def _measure_chunk(text: pl.Series, topic_tokens: TopicTokens) -> tuple[pl.DataFrame, csr_array, Words]:
    tokens = tokenise(text)
    words = tokens.words
    columns = style(text, tokens) | {"sentiment": sentiment(tokens.pieces)}
    if topic_tokens == "package":
        topics = topic_rates(tokens.pieces, tokens.pieces.vocabulary)
    else:
        topics = topic_rates(words, words.vocabulary.str.strip_prefix("#"))
    values = pl.DataFrame(columns, schema={name: _TYPES[name] for name in columns})
    # A fresh Words, so that the arrays cached on the working one are freed with the chunk.
    return values, topics, Words(words.ids, words.offsets, words.vocabulary)
