"""Every measure of a post that needs no neural model."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from ringtrue.measures.catalogue import EMPATH, LEXICAL
from ringtrue.measures.sentiment import sentiment
from ringtrue.measures.style import style
from ringtrue.measures.tokens import Words, tokenise
from ringtrue.measures.topics import topic_hits, topic_names
from ringtrue.posts.text.chunks import map_chunks, release_memory
from ringtrue.posts.text.language import ENGLISH, Language, Languages, composed
from ringtrue.posts.text.normalising import TextForm

TopicTokens = Literal["words", "package"]

_TYPES = {name: pl.Int64 if description.is_count else pl.Float64 for name, description in LEXICAL.items()}


@dataclass(frozen=True)
class Lexical:
    values: (
        pl.DataFrame
    )  # a column for each measure, null where it does not apply; counts in the narrowest type
    hits: csr_array  # posts × topics
    n_tokens: NDArray[np.int64]  # that were looked up for topics; none but in English
    n_listed: NDArray[np.int32]  # of those, how many are in any topic
    words: Words  # normalised and in lower case; mentions keep their @ or u/, and hashtags their #

    def features(self, rows: NDArray[np.integer] | slice = slice(None)) -> NDArray[np.float64]:
        """Posts × measures for a model, which takes no gaps: 0 where a measure does not apply to a post."""
        return self.values[rows].fill_null(0).to_numpy(order="c").astype(float)

    def topics(self, rows: NDArray[np.integer], columns: slice = slice(None)) -> csr_array:
        """Posts × topics: hits over tokens."""
        hits = (self.hits if columns == slice(None) else self.hits[:, columns])[rows]
        rates = hits.data / np.repeat(self.n_tokens[rows], np.diff(hits.indptr))
        return csr_array((rates, hits.indices, hits.indptr), hits.shape)


def lexical_pass(
    prepared: pl.Series,
    link_count: pl.Series,
    languages: Languages | None = None,
    *,
    topic_tokens: TopicTokens = "words",
    sentiment_text: TextForm = "normalised",
    keeps_words: bool = True,
) -> Lexical:
    """Measure prepared posts, by default as English. A post's figures depend only on it and its language.

    `topic_tokens="package"` looks topics up as the empath package does, which misses "Love" and "hate!".
    `sentiment_text="as_typed"` scores as vaderSentiment does, which misses the negation in "don’t".
    Without `keeps_words` every post's `words` are empty, which saves joining their vocabularies.
    """
    text, parts = prepared.fill_null(""), []
    groups = (languages or Languages.all_in(ENGLISH, len(text))).groups()
    for language, rows in groups:
        work = partial(
            _measure_chunk,
            language=language,
            topic_tokens=topic_tokens,
            sentiment_text=sentiment_text,
            keeps_words=keeps_words,
        )
        parts += map_chunks(work, text.gather(rows) if len(groups) > 1 else text, "Measuring posts")
    release_memory()
    whole = Lexical(
        pl.concat((part.values for part in parts), how="vertical_relaxed"),
        vstack([part.hits for part in parts], format="csr"),
        np.concatenate([part.n_tokens for part in parts]),
        np.concatenate([part.n_listed for part in parts]),
        Words.concatenate([part.words for part in parts]),
    )
    if len(groups) > 1:
        order = np.argsort(np.concatenate([rows for _, rows in groups]))
        counts = whole.n_tokens[order], whole.n_listed[order]
        whole = Lexical(whole.values[order], whole.hits[order], *counts, whole.words.take(order))
    return replace(whole, values=whole.values.with_columns(link_count=link_count).select(*LEXICAL))


def _measure_chunk(
    text: pl.Series,
    language: Language,
    topic_tokens: TopicTokens,
    sentiment_text: TextForm,
    keeps_words: bool,
) -> Lexical:
    if not language.is_english:
        text = composed(text)
    tokens = tokenise(text, language)
    words = tokens.words
    columns = style(text, tokens, language)
    if LEXICAL["sentiment"].holds_in(language):
        columns["sentiment"] = sentiment(tokens, sentiment_text)
    values = pl.DataFrame(columns, schema={name: _TYPES[name] for name in columns})
    values = values.with_columns(
        **{name: pl.lit(None, _TYPES[name]) for name, each in LEXICAL.items() if not each.holds_in(language)}
    )
    values = values.with_columns(column.shrink_dtype() for column in values if column.dtype.is_integer())
    if EMPATH.holds_in(language):
        looked_up = tokens.pieces if topic_tokens == "package" else words
        terms = looked_up.vocabulary if topic_tokens == "package" else words.vocabulary.str.strip_prefix("#")
        (hits, n_listed), n_tokens = topic_hits(looked_up, terms), looked_up.lengths
    else:
        hits = csr_array((len(text), len(topic_names())), dtype=np.uint16)
        n_listed, n_tokens = np.zeros(len(text), np.int32), np.zeros(len(text), np.int64)
    # A fresh Words, so that the arrays cached on the working one are freed with the chunk.
    fresh = Words(words.ids, words.offsets, words.vocabulary)
    if not keeps_words:
        fresh = Words(np.empty(0, np.int32), np.zeros_like(words.offsets), words.vocabulary.clear())
    return Lexical(values.select(sorted(values.columns)), hits, n_tokens, n_listed, fresh)
