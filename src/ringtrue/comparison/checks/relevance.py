"""Whether replies answer their messages. Real replies to others fool a detector of the reply alone.

A side's lead is the mean cosine of its replies to their own message, less that to the other messages.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from ringtrue.comparison.causes import RELEVANCE, Fault
from ringtrue.comparison.checks.check import Checked
from ringtrue.comparison.corpus.samples import quota
from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.core.words import fixed
from ringtrue.measures.tokens import words_of
from ringtrue.posts.text.language import detect
from ringtrue.posts.text.prepare import prepare
from ringtrue.stats.arrays import Codes, Floats
from ringtrue.stats.contrast import Contrast, Estimate

REPLIES = 500  # a side
_MIN_REPLIES = 20
_MIN_PAIRS = 100  # without real replies to compare with, only a large sample can show that nothing is there
_CLEAR = 0.01
_HARDLY = 0.25  # of the real replies' lead
_SLIGHT = 0.03  # a larger lead is real, however far real replies get by quoting their message


def word_vectors(texts: list[str], written_in: Sequence[str] = ()) -> Any:
    """TF-IDF without stop words, whose cosine is the overlap of two posts' words."""
    series = pl.Series(texts, dtype=pl.String)
    languages = detect(series, given=written_in)
    words = words_of(series, languages)
    counts = words.keep(~languages.is_stop_word(words.vocabulary).to_numpy()).counts()
    counts.sum_duplicates()
    return (
        sparse.csr_array(TfidfTransformer(sublinear_tf=True).fit_transform(counts)) if counts.nnz else counts
    )


def _sample(comparison: Comparison) -> tuple[Comparison, list[str]] | None:
    """Replies, and their messages. Without parents, the true reply stands for the message."""
    corpus = comparison.corpus
    has_parent = corpus.posts["parent_text"].is_not_null().to_numpy()[comparison.rows]
    replies = comparison.take(comparison.design.both_sides(has_parent))
    if np.bincount(replies.column("side") > 0, minlength=2).min() >= _MIN_REPLIES:
        sample = replies.take(replies.sampled(quota(replies.design.sizes.max(axis=1), REPLIES)))
        return sample, prepare(corpus.posts["parent_text"].gather(sample.rows))["prepared"].to_list()
    paired = comparison.take(comparison.design.synthetic & comparison.column("is_paired"))
    if len(paired.rows) < _MIN_PAIRS:
        return None
    sample = paired.take(np.argsort(paired.column("draw"))[:REPLIES])
    return sample, corpus.texts(sample.column("pair_code"))  # a pair's code is the row of its real reply


def relevance_texts(comparison: Comparison) -> list[str]:
    """Those whose embeddings the check reads."""
    return [*comparison.corpus.texts(found[0].rows), *found[1]] if (found := _sample(comparison)) else []


def relevance(comparison: Comparison) -> Checked:
    """By embeddings, or else by word overlap."""
    if not (found := _sample(comparison)):
        needs = (
            f"{_MIN_REPLIES} replies a side with their parent's text (--parent), or {_MIN_PAIRS} pairs "
            "(--pair)"
        )
        return Checked((np.nan, np.nan), None, f"Not tested: it needs {needs}.")
    (sample, messages), corpus = found, comparison.corpus
    texts, embeddings = [*corpus.texts(sample.rows), *messages], corpus.measured.embeddings
    leads = _leads(
        sample, embeddings.of(texts) if embeddings else word_vectors(texts, corpus.languages.codes)
    )
    real = None if sample.design.synthetic.all() else _mean(sample, leads, 0)
    how = (
        f"{'in meaning' if embeddings else 'in their words'} to their "
        f"{'own message' if real else 'true reply'}"
    )
    checked = _judged(real, _mean(sample, leads, 1), f"{how} than to others")
    return replace(checked, severity=1 - abs(checked.values[1]))


def _leads(sample: Comparison, both: Any) -> Floats:
    """Each reply's part of its side's lead: its product with its message, both centred within the event."""
    n = len(sample.rows)  # `both` has the vectors of the replies, and then those of their messages
    leads, cells = np.empty(n), sample.design.cells
    for cell in np.unique(cells):
        rows = np.flatnonzero(cells == cell)
        own, answered = both[rows], both[n + rows]
        mean_own, mean_answered = own.mean(axis=0), answered.mean(axis=0)
        products = (own * answered).sum(axis=1)
        leads[rows] = products - own @ mean_answered - answered @ mean_own + mean_own @ mean_answered
    return leads


def _mean(sample: Comparison, leads: Floats, side: int) -> Estimate:
    own = sample.design.synthetic == side
    # Each lead belongs to one reply and its message, and hardly follows its thread or author.
    clusters: Codes = sample.column("parent_code")[own]
    return Contrast(np.zeros(own.sum(), dtype=np.intp), np.array([1.0, 0]), (clusters,)).estimate(leads[own])


def _is_positive(estimate: Estimate) -> bool:
    return bool(estimate.value.item() > 1e-9 and estimate.p_value.item() < _CLEAR)


def _judged(real: Estimate | None, made: Estimate, how: str) -> Checked:
    """`how` says to what the replies should be closer. Only replies to a parent have a `real` lead."""
    values = real.value.item() if real else np.nan, made.value.item()
    if real and not _is_positive(real):
        return Checked(values, None, f"Not tested: even real replies are not clearly closer {how}.")
    figures = f": by {fixed(values[1])} in cosine" + (
        f", and real replies by {fixed(values[0])}." if real else "."
    )
    if _is_positive(made) and not values[1] < np.minimum(_HARDLY * values[0], _SLIGHT):
        return Checked(values, False, f"Simulated replies are closer {how}{figures}")
    if real and not _is_positive(
        replace(real, value=real.value - made.value, variance=real.variance + made.variance)
    ):
        return Checked(
            values, None, "Not tested: too few replies to show whether they answer their messages."
        )
    blind = "" if real else " Without the messages, no detector can see whether they answer."
    said = f"Simulated replies are hardly closer {how}{figures}"
    # With the messages, the relation detector says it better.
    return Checked(values, True, said + blind, faults=[] if real else [Fault(RELEVANCE, said, "relevance")])
