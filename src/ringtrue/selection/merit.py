"""What speaks for a candidate: how human it looks, and how well it answers its message.

Neither is judged by the true reply, nor by a model that saw a candidate for the same message.
"""

from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.linalg import inv, solve
from sklearn.linear_model import LogisticRegression

from ringtrue.comparison.detectors.quick import ridge
from ringtrue.posts.text.language import with_gaps
from ringtrue.posts.text.normalising import normalised
from ringtrue.selection.block import Block, Embedded, Vectors, standardised
from ringtrue.stats.arrays import Codes, Floats, Mask

_FOLDS = 8
_DENSE_PENALTY = 1500
_NGRAM_SCALE = 0.5  # shrinks the fit, as a larger penalty would


def folds_of(block: Block, rng: np.random.Generator) -> Codes:
    n_messages, n_real = block.messages.max() + 1, len(block.weights)
    return np.concatenate([rng.permutation(n_messages)[block.messages], np.arange(n_real)]) % _FOLDS


def rarity(block: Block, folds: Codes) -> Floats:
    """How familiar a reply's n-grams are among the other candidates, and among the other real replies.

    Sampling with top-k or top-p never reaches the odd words and typing errors that people produce.
    """
    others = folds[:, None] != np.arange(_FOLDS)
    rows, columns = np.arange(len(folds)), []
    for ngrams in block.ngrams[:2]:
        present = (ngrams > 0).astype(np.float32)
        sizes = np.maximum(present.sum(axis=1), 1)
        for side in (~block.is_real, block.is_real):
            counts = present.T @ (others & side[:, None]).astype(np.float32)
            columns += [
                (present @ value)[rows, folds] / sizes for value in (np.log(counts + 0.3), counts == 0)
            ]
    return np.column_stack(columns)


def humanness(block: Block, folds: Codes, features: Floats) -> Floats:
    """The log odds that a reply is real, from a stack of held-out ridge scores and the plain `features`."""
    if block.messages.max() == 0:
        return np.zeros(len(folds))
    n_real = len(block.weights)
    weights = np.concatenate(
        [np.full(block.n_candidates, n_real / block.n_candidates), block.weights * n_real]
    )
    scores = [_ngram_scores(ngrams, block.is_real, weights, folds) for ngrams in block.ngrams]
    if embedded := block.embedded:
        scores.append(
            _dense_scores(np.hstack([embedded.meaning, embedded.style]), block.is_real, weights, folds)
        )
    stacked = standardised(np.column_stack([*scores, features]))
    # Weights that sum to the smaller side's size keep a small block from being overfitted.
    weights *= min(block.n_candidates / n_real, 1)
    stack = LogisticRegression(solver="newton-cholesky").fit(stacked, block.is_real, sample_weight=weights)
    return stack.decision_function(stacked)


def _ngram_scores(ngrams: Any, is_real: Mask, weights: Floats, folds: Codes) -> Floats:
    ngrams = ngrams * np.float32(_NGRAM_SCALE)
    training = ((folds[:, None] != np.arange(_FOLDS)) * weights[:, None]).astype(np.float32)
    coefficients, intercepts = ridge(ngrams, np.where(is_real, 1, -1), training)
    return (ngrams @ coefficients + intercepts)[np.arange(len(folds)), folds]


def _dense_scores(vectors: Vectors, is_real: Mask, weights: Floats, folds: Codes) -> Floats:
    # The constant column is large so that the penalty spares the intercept.
    features = np.column_stack([standardised(vectors), np.full(len(vectors), 30, dtype=np.float32)])
    roots = np.sqrt(weights).astype(np.float32)
    weighted, targets = features * roots[:, None], np.where(is_real, roots, -roots)
    gram = weighted.T @ weighted + _DENSE_PENALTY * np.eye(features.shape[1])
    moments, scores = weighted.T @ targets, np.empty(len(folds))
    for fold in range(_FOLDS):
        held_out = folds == fold
        part = weighted[held_out]
        rest = gram - part.T @ part, moments - part.T @ targets[held_out]
        scores[held_out] = features[held_out] @ solve(*rest, assume_a="pos", check_finite=False)
    return scores


_ECHO = 0.25  # the share of a parent's meaning expected in a reply, before any real one is seen
_ANSWERING_PENALTY = 10
MIN_PARENTS = 20  # in the reference, to know how close to theirs real replies are
AUTHOR_PRIOR = 60  # replies at which an author's own subjects count half


def has_parent(block: Block) -> Mask:
    return block.posts["parent"].is_not_null().to_numpy()


def closeness(block: Block) -> Floats:
    """Each reply's cosine to its parent or, without embeddings, the share of its longer words found there."""
    if embedded := block.embedded:
        return np.einsum("ij,ij->i", embedded.meaning, embedded.parent)
    texts = pl.DataFrame([normalised(block.posts[name].fill_null("")) for name in ("prepared", "parent")])
    word = r"\w{4,}"
    if not block.languages.is_spaced:
        texts, word = pl.DataFrame([with_gaps(column).alias(column.name) for column in texts]), r"\w{2,}"
    reply, parent = (pl.col(name).str.to_lowercase().str.extract_all(word) for name in texts.columns)
    share = reply.list.set_intersection(parent).list.len() / (reply.list.n_unique() + 1)
    return texts.select(share).to_series().to_numpy()


def expected_cosine(block: Block, embedded: Embedded) -> Floats:
    """Each candidate's cosine to the true reply, as the reference predicts it from parent and author."""
    n, known = block.n_candidates, has_parent(block)
    mean = embedded.meaning[n:].mean(axis=0)
    replies = embedded.meaning[n:] - mean
    parents = (embedded.parent - embedded.parent[known].mean(axis=0)) * known[:, None]
    expected = (
        mean
        + parents[:n] @ answering(parents[n:], replies)
        + author_means(block, replies, AUTHOR_PRIOR)[block.authors[:n]]
    )
    return np.einsum("ij,ij->i", embedded.meaning[:n], expected)


def answering(parents: Floats, replies: Floats) -> Floats:
    """The linear map from a parent's meaning to its reply's. Both are centred."""
    identity = np.eye(parents.shape[1])
    gram, moments = parents.T @ parents, parents.T @ (replies - _ECHO * parents)
    return _ECHO * identity + solve(gram + _ANSWERING_PENALTY * identity, moments, assume_a="pos")


def author_means(block: Block, deviations: np.ndarray, prior: float) -> Floats:
    """Each author's mean of the reference's `deviations`, shrunk to 0. The last row, for author -1, is 0."""
    authors = block.authors[block.n_candidates :]
    sums = np.zeros((block.authors.max() + 2, deviations.shape[1]))
    np.add.at(sums, authors[authors >= 0], deviations[authors >= 0])
    return sums / (np.bincount(authors[authors >= 0], minlength=len(sums)) + prior)[:, None]


_VOICE_PENALTY = 3
_OWN_REPLIES = 5  # in the reference, for an author to have a voice


def has_voice(block: Block) -> Mask:
    counts = np.bincount(block.authors[block.n_candidates :] + 1, minlength=block.authors.max() + 2)
    return (block.authors >= 0) & (counts[block.authors + 1] >= _OWN_REPLIES)


def voice(block: Block) -> Floats:
    """How clearly a reply's n-grams point to its author, by ridge regression on the reference.

    A real reply is scored as if it were left out, or it would seem more like its author than a new one can.
    """
    n, wanted = block.n_candidates, np.unique(block.authors[has_voice(block)])
    ngrams = sparse.hstack(block.ngrams, format="csr")
    real, targets = ngrams[n:], (block.authors[n:, None] == wanted).astype(np.float32)
    targets -= targets.mean(axis=0)
    system = (real @ real.T).toarray() + _VOICE_PENALTY * np.eye(len(targets), dtype=np.float32)
    inverse, scores = inv(system), np.zeros(len(block.posts))
    for author, target in zip(wanted, targets.T, strict=True):
        weights, is_own = inverse @ target, block.authors == author
        scores[:n][is_own[:n]] = ngrams[np.flatnonzero(is_own[:n])] @ (weights @ real)
        scores[n:][is_own[n:]] = (target - weights / inverse.diagonal())[is_own[n:]]
    return scores
