"""The words and word pairs that mark each side."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ringtrue.comparison.case import Analysis, Audit, Case, Found
from ringtrue.comparison.corpus.sides import SIDES, Comparison, by_side
from ringtrue.core.settings import NGRAMS
from ringtrue.core.tables import Keys, Mark, Number, Row, Table, Text
from ringtrue.core.words import listed
from ringtrue.measures.ordinary_words import is_ordinary
from ringtrue.measures.tokens import Words, tokenise
from ringtrue.posts.text.chunks import release_memory
from ringtrue.posts.text.language import UNSPACED_LETTER
from ringtrue.posts.text.mentions import parts_of
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, distinct_codes, recode

MIN_VOICES = 5  # authors, or posts without one, who use a marker on the side that it marks
MARKED_POSTS = 25_000  # a side and event
_SHOWN = 25
_LONGEST_WORD = 30
_LONGEST_UNSPACED = 4  # characters; among English posts these scripts are not cut, so more is a clause
_WHOLE_WORD = r"[\p{Han}\p{Hangul}]"  # even as one character
_EMAIL = r"[\w.+%-]+@[\w-]+(?:\.[\w-]+)+"
_PRIOR_WORDS = 500
SHARED_MARKERS = (
    "For sharing, only ordinary English words are given as markers. Names, hashtags, pairs of words and all "
    "other words are withheld, and may mark a side more strongly."
)


class Marker(Keys):
    term: Text
    higher_in: Text
    tfidf_difference: Number
    z: Number
    share_observed: Number
    share_synthetic: Number
    optimised: Mark


MARKERS = Table("markers", Marker)


@dataclass(frozen=True)
class _Usage:
    """Of each term by each side."""

    terms: Codes  # sorted keys: a word's id, or (first + 1) × vocabulary + second
    means: Floats  # over posts: of its TF-IDF, of its occurrences, and of whether it occurs
    voices: NDArray[np.uint64]  # a bit for each author who uses it. Authors beyond 64 share bits


def _is_among(comparison: Comparison, names: pl.Series) -> pl.Series:
    """Which words of the vocabulary are words of these names."""
    corpus = comparison.corpus
    secret = pl.concat(tokenise(names, one).words.vocabulary for one in corpus.languages.found)
    return corpus.words.vocabulary.str.strip_prefix("#").str.strip_suffix("'s").is_in(secret.implode())


def _is_content(comparison: Comparison) -> Mask:
    """Which words of the vocabulary may be in a marker. None of an e-mail address may."""
    corpus = comparison.corpus
    words, texts, languages = corpus.words.vocabulary, corpus.posts["prepared"], corpus.languages
    addresses = texts.filter(texts.str.contains("@", literal=True)).str.extract_all(_EMAIL).explode()
    size = words.str.len_chars()
    is_content = ((size > 1) | words.str.contains(_WHOLE_WORD)) & (size <= _LONGEST_WORD)
    if languages.is_english:
        is_content &= ~(words.str.contains(UNSPACED_LETTER) & (size > _LONGEST_UNSPACED))
    is_secret = _is_among(comparison, addresses.drop_nulls().unique())
    return (
        is_content & ~languages.is_stop_word(words) & ~words.str.contains("^@|^u/") & ~is_secret
    ).to_numpy()


def _is_shareable(audit: Audit, comparison: Comparison) -> Mask:
    """Which words of the vocabulary are ordinary English words, and no part of an author's name."""
    words = comparison.corpus.words.vocabulary
    names = pl.Series(parts_of(audit.authors), dtype=pl.String)
    return (is_ordinary(words) & ~_is_among(comparison, names)).to_numpy()


def _without_names(rows: list[Row], texts: pl.Series) -> list[Row]:
    """A name may be an ordinary word too, so a word stays only if the posts write it in lower case."""
    if not rows:
        return rows
    terms = "|".join(sorted({row["term"] for row in rows}))
    found = texts.str.extract_all(rf"(?:\b[,;:]? )?[#@]?\b(?i:{terms})\b").explode().drop_nulls()
    uses = Counter[tuple[str, bool]]()
    for use, count in found.value_counts().rows():
        word = use.lstrip(",;: ")
        # A capital that opens a sentence says nothing either way.
        if word.islower() or (word.istitle() and word != use):
            uses[word.lower(), word.islower()] += count
    return [row for row in rows if uses[row["term"], True] >= max(MIN_VOICES, uses[row["term"], False] + 1)]


def markers(case: Case) -> Found:
    given = case.posts.event_sample(case.settings.event_sample)
    comparison = given.event_sample(MARKED_POSTS)
    words, content = comparison.corpus.words, _is_content(comparison)
    allowed = None if case.settings.examples else np.flatnonzero(_is_shareable(case.audit, comparison))
    voices, pooled, rows = _voices(comparison), None, []
    # Event by event, since each one's terms take much memory.
    for part in comparison.by_event() if comparison.design.n_events > 1 else [comparison]:
        own = np.isin(comparison.rows, part.rows)
        usage = _usage(words.take(part.rows).keep(content), part.design.synthetic, voices[own])
        rows += _strongest(part, usage, allowed)
        release_memory()
        pooled = _added(pooled, usage) if pooled else usage
    if pooled and comparison.design.n_events > 1:
        pooled.means[:] /= comparison.design.n_events
        rows = _strongest(comparison, pooled, allowed) + rows
    if allowed is not None:
        rows = _without_names(rows, comparison.corpus.posts["prepared"].gather(comparison.rows))
    masked = case.audit.masked([row["term"] for row in rows])
    kept, shown, named = [], dict[tuple[str, str], int](), set()
    for row, safe in zip(rows, masked, strict=True):
        key = row["event"], row["higher_in"]
        if shown.get(key, 0) < _SHOWN:
            if safe == row["term"]:
                shown[key] = shown.get(key, 0) + 1
                kept.append(row)
            else:
                named.add(row["term"])
    notes = [
        f"A marker is used by at least {MIN_VOICES} authors of its side, or in {MIN_VOICES} different posts "
        "without one. It holds no word of an e-mail address."
    ]
    notes += [] if case.settings.examples else [SHARED_MARKERS]
    if len(comparison.rows) < len(given.rows):
        notes.append(f"Markers come from a seeded sample of up to {MARKED_POSTS:,} posts a side and event.")
    if bare := [one.name for one in comparison.corpus.languages.common if one.stop_words.is_empty()]:
        notes.append(
            f"ringtrue has no stop words for {listed(bare)}, so markers may hold some, and the style "
            "detector sees only punctuation and the shapes of words."
        )
    if named:
        notes.append(f"For {comparison.source!r}, {len(named):,} markers were left out as authors' names.")
    return Found({MARKERS: kept}, notes)


def _term_counts(words: Words) -> tuple[Codes, Any]:
    """The terms of at least two posts, and posts × those terms. Pairs are formed once stop words are gone."""
    size, posts = len(words.vocabulary), words.rows
    adjacent = posts[1:] == posts[:-1]
    keys = (words.ids[:-1][adjacent] + np.int64(1)) * size + words.ids[1:][adjacent]
    # Most pairs occur once, and can go before they take a column.
    pairs = np.sort(keys)
    pairs = distinct_codes(pairs[1:][pairs[1:] == pairs[:-1]])
    columns = (
        pl.Series(keys)
        .replace_strict(pairs, np.arange(len(pairs)) + size, default=-1, return_dtype=pl.Int32)
        .to_numpy()
    )
    places = (
        np.concatenate([posts, posts[1:][adjacent][columns >= 0]]),
        np.concatenate([words.ids, columns[columns >= 0]]),
    )
    counts = sparse.csr_array(
        (np.ones(len(places[0]), np.float32), places), shape=(len(words), size + len(pairs))
    )
    common = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) > 1)
    return np.concatenate([np.arange(size), pairs])[common], counts[:, common].astype(float)


def _voices(comparison: Comparison) -> NDArray[np.uint64]:
    """The bit of each post's author. A text that its side has already said is no new voice."""
    bits, synthetic = np.zeros(len(comparison.rows), dtype=np.uint64), comparison.design.synthetic
    first = np.unique(cross(comparison.column("text_code"), synthetic.astype(np.intp)), return_index=True)[1]
    bits[first] = np.uint64(1) << (recode(comparison.column("author_code")[first]) % 64).astype(np.uint64)
    return bits


def _usage(words: Words, synthetic: Mask, bits: NDArray[np.uint64]) -> _Usage:
    terms, counts = _term_counts(words)
    sides = np.stack([~synthetic, synthetic]) / np.bincount(synthetic)[:, None]
    idf = np.log((1 + len(synthetic)) / (1 + np.bincount(counts.indices, minlength=len(terms)))) + 1
    lengths = np.sqrt(counts.power(2) @ idf**2)
    tfidf = (sides / np.where(lengths > 0, lengths, 1)) @ counts * idf
    voices, each = np.zeros(2 * len(terms), dtype=np.uint64), np.diff(counts.indptr)
    places = counts.indices + np.repeat(synthetic * np.int32(len(terms)), each)
    np.bitwise_or.at(voices, places, np.repeat(bits, each))
    return _Usage(terms, np.stack([tfidf, sides @ counts, sides @ counts.sign()]), voices.reshape(2, -1))


def _added(first: _Usage, second: _Usage) -> _Usage:
    terms = distinct_codes(np.concatenate([first.terms, second.terms]))
    total = _Usage(terms, np.zeros((3, 2, len(terms))), np.zeros((2, len(terms)), dtype=np.uint64))
    for usage in (first, second):
        places = np.searchsorted(terms, usage.terms)
        total.means[:, :, places] += usage.means
        total.voices[:, places] |= usage.voices
    return total


def log_odds_z(counts: Floats) -> Floats:
    """Monroe, Colaresi and Quinn (2008), with a prior in proportion to both sides' use. Side × term."""
    prior = _PRIOR_WORDS * counts.sum(axis=0) / counts.sum()
    smoothed = counts + prior
    log_odds = np.log(smoothed / (smoothed.sum(axis=1, keepdims=True) - smoothed))
    return (log_odds[1] - log_odds[0]) / np.sqrt((1 / smoothed).sum(axis=0))


def _strongest(comparison: Comparison, usage: _Usage, allowed: Codes | None) -> list[Row]:
    """Among the `allowed` terms, if given. The others still count in every figure."""
    if len(usage.terms) < 2:
        return []
    design, vocabulary = comparison.design, comparison.corpus.words.vocabulary
    tfidf, rate, share = usage.means
    # Equal weights for events leave each side with its effective number of posts.
    z = log_odds_z(rate / design.means(design.weights)[:, None])
    difference = tfidf[1] - tfidf[0]
    rows, is_allowed = [], True if allowed is None else np.isin(usage.terms, allowed)
    for side, lead, voices in zip(SIDES, (-difference, difference), usage.voices, strict=True):
        ahead = np.flatnonzero((lead > 1e-12) & (np.bitwise_count(voices) >= MIN_VOICES) & is_allowed)
        # Spare terms take the place of those that turn out to be names.
        for index in ahead[np.argsort(-lead[ahead], kind="stable")[: 2 * _SHOWN]]:
            first, second = divmod(int(usage.terms[index]), len(vocabulary))
            term = f"{vocabulary[first - 1]} {vocabulary[second]}" if first else vocabulary[second]
            cells = {"term": term, "higher_in": side, "tfidf_difference": difference[index], "z": z[index]}
            cells["optimised"] = NGRAMS in comparison.aims
            rows.append(comparison.row(**cells, **by_side("share", share[:, index])))
    return rows


ANALYSIS = Analysis((MARKERS,), markers)
