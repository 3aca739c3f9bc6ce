"""The words and word pairs that mark each side."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse

from ringtrue.comparison.analysis import NOTES, Analysis, Found, Run, each_source
from ringtrue.comparison.corpus.sides import SIDES, Comparison, by_side
from ringtrue.core.settings import NGRAMS
from ringtrue.core.tables import Keys, Mark, Number, Row, Table, Text
from ringtrue.measures.tokens import Words, tokenise
from ringtrue.posts.names import UNSPACED_SCRIPT
from ringtrue.posts.text.mentions import parts_of
from ringtrue.posts.text.stop_words import is_stop_word
from ringtrue.stats.arrays import Codes, Floats, Mask, cross, recode

MIN_VOICES = 5  # authors, or posts without one, who use a marker on the side that it marks
_SHOWN = 25
_LONGEST_WORD = 30
_LONGEST_UNSPACED = 4  # characters; where a script has no spaces, a longer "word" is a whole clause
_EMAIL = r"[\w.+%-]+@[\w-]+(?:\.[\w-]+)+"
_PRIOR_WORDS = 500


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
    tfidf: Floats  # the mean over posts
    rate: Floats  # occurrences per post
    share: Floats  # of posts that hold it
    voices: NDArray[np.uint64]  # a bit for each author who uses it. Authors beyond 64 share bits


def _is_content(comparison: Comparison, private: Collection[str]) -> Mask:
    """Which words of the vocabulary may be in a marker. None of an e-mail address or of `private` may."""
    words, texts = comparison.corpus.measured.words.vocabulary, comparison.corpus.posts["prepared"]
    addresses = texts.filter(texts.str.contains("@", literal=True)).str.extract_all(_EMAIL).explode()
    secret = tokenise(pl.concat([addresses.drop_nulls().unique(), pl.Series(private, dtype=pl.String)]))
    size, is_unspaced = words.str.len_chars(), words.str.contains(UNSPACED_SCRIPT)
    is_content = (size > 1) & (size <= _LONGEST_WORD) & ~(is_unspaced & (size > _LONGEST_UNSPACED))
    is_secret = words.str.strip_prefix("#").str.strip_suffix("'s").is_in(secret.words.vocabulary.implode())
    return (is_content & ~is_stop_word(words) & ~words.str.contains("^@|^u/") & ~is_secret).to_numpy()


def markers(run: Run, comparison: Comparison) -> Found:
    comparison = comparison.event_sample(run.settings.event_sample)
    private = [] if run.settings.examples else parts_of(run.authors)
    words, content = comparison.corpus.measured.words, _is_content(comparison, private)
    parts = list(comparison.by_event()) or [comparison]
    voices = _voices(comparison)
    usages = [
        _usage(
            words.take(part.rows), content, part.design.synthetic, voices[np.isin(comparison.rows, part.rows)]
        )
        for part in parts
    ]
    if len(parts) > 1:
        parts, usages = [comparison, *parts], [_pooled(usages), *usages]
    rows = [row for part, usage in zip(parts, usages, strict=True) for row in _strongest(part, usage)]
    masked = run.masked([row["term"] for row in rows])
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
        f"without one. It holds no word of an e-mail address{' or of an author’s name' if private else ''}."
    ]
    if named:
        notes.append(f"For {comparison.source!r}, {len(named):,} markers were left out as authors' names.")
    return {MARKERS: kept, NOTES: notes}


def _term_counts(words: Words, content: Mask) -> tuple[Codes, Any]:
    """The terms of at least two posts, and posts × those terms. Pairs are formed once stop words are gone."""
    n_posts = len(words.offsets) - 1
    keep = content[words.ids]
    ids = words.ids[keep].astype(np.int64)
    posts = np.repeat(np.arange(n_posts, dtype=np.int32), np.diff(words.offsets))[keep]
    adjacent = posts[1:] == posts[:-1]
    pairs, columns = np.unique(
        (ids[:-1][adjacent] + 1) * len(content) + ids[1:][adjacent], return_inverse=True
    )
    places = np.concatenate([posts, posts[1:][adjacent]]), np.concatenate([ids, columns + len(content)])
    counts = sparse.csr_array((np.ones(len(places[0])), places), shape=(n_posts, len(content) + len(pairs)))
    common = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) > 1)
    return np.concatenate([np.arange(len(content)), pairs])[common], counts[:, common]


def _voices(comparison: Comparison) -> NDArray[np.uint64]:
    """The bit of each post's author. A text that its side has already said is no new voice."""
    bits, synthetic = np.zeros(len(comparison.rows), dtype=np.uint64), comparison.design.synthetic
    first = np.unique(cross(comparison.column("text_code"), synthetic.astype(np.intp)), return_index=True)[1]
    bits[first] = np.uint64(1) << (recode(comparison.column("author_code")[first]) % 64).astype(np.uint64)
    return bits


def _usage(words: Words, content: Mask, synthetic: Mask, bits: NDArray[np.uint64]) -> _Usage:
    terms, counts = _term_counts(words, content)
    sides = np.stack([~synthetic, synthetic]) / np.bincount(synthetic)[:, None]
    idf = np.log((1 + len(synthetic)) / (1 + np.bincount(counts.indices, minlength=len(terms)))) + 1
    lengths = np.sqrt(counts.power(2) @ idf**2)
    tfidf = (sides / np.where(lengths > 0, lengths, 1)) @ counts * idf
    voices, each = np.zeros(2 * len(terms), dtype=np.uint64), np.diff(counts.indptr)
    np.bitwise_or.at(voices, counts.indices + len(terms) * np.repeat(synthetic, each), np.repeat(bits, each))
    return _Usage(terms, tfidf, sides @ counts, sides @ counts.sign(), voices.reshape(2, -1))


def _pooled(usages: list[_Usage]) -> _Usage:
    terms = np.unique(np.concatenate([usage.terms for usage in usages]))
    totals, voices = np.zeros((3, 2, len(terms))), np.zeros((2, len(terms)), dtype=np.uint64)
    for usage in usages:
        places = np.searchsorted(terms, usage.terms)
        totals[:, :, places] += (usage.tfidf, usage.rate, usage.share)
        voices[:, places] |= usage.voices
    tfidf, rate, share = totals / len(usages)
    return _Usage(terms, tfidf, rate, share, voices)


def log_odds_z(counts: Floats) -> Floats:
    """Monroe, Colaresi and Quinn (2008), with a prior in proportion to both sides' use. Side × term."""
    prior = _PRIOR_WORDS * counts.sum(axis=0) / counts.sum()
    smoothed = counts + prior
    log_odds = np.log(smoothed / (smoothed.sum(axis=1, keepdims=True) - smoothed))
    return (log_odds[1] - log_odds[0]) / np.sqrt((1 / smoothed).sum(axis=0))


def _strongest(comparison: Comparison, usage: _Usage) -> list[Row]:
    if len(usage.terms) < 2:
        return []
    design, vocabulary = comparison.design, comparison.corpus.measured.words.vocabulary
    # Equal weights for events leave each side with its effective number of posts.
    z = log_odds_z(usage.rate / design.means(design.weights)[:, None])
    difference = usage.tfidf[1] - usage.tfidf[0]
    rows = []
    for side, lead, voices in zip(SIDES, (-difference, difference), usage.voices, strict=True):
        ahead = np.flatnonzero((lead > 1e-12) & (np.bitwise_count(voices) >= MIN_VOICES))
        # Spare terms take the place of those that turn out to be names.
        for index in ahead[np.argsort(-lead[ahead], kind="stable")[: 2 * _SHOWN]]:
            first, second = divmod(int(usage.terms[index]), len(vocabulary))
            term = f"{vocabulary[first - 1]} {vocabulary[second]}" if first else vocabulary[second]
            cells = {"term": term, "higher_in": side, "tfidf_difference": difference[index], "z": z[index]}
            cells["optimised"] = NGRAMS in comparison.optimised
            rows.append(comparison.row(**cells, **by_side("share", usage.share[:, index])))
    return rows


ANALYSIS = Analysis("markers", (MARKERS,), each_source(markers))
