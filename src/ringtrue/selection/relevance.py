"""How well a reply answers its message, judged without the true reply."""

import numpy as np
import polars as pl
from scipy.linalg import solve

from ringtrue.posts.text.language import with_gaps
from ringtrue.posts.text.normalising import normalised
from ringtrue.selection.block import Block
from ringtrue.selection.encoder import Embedded
from ringtrue.stats.arrays import Floats, Mask

_ECHO = 0.25  # the share of a parent's meaning expected in a reply, before any real one is seen
_PENALTY = 10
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
    return _ECHO * identity + solve(gram + _PENALTY * identity, moments, assume_a="pos")


def author_means(block: Block, deviations: np.ndarray, prior: float) -> Floats:
    """Each author's mean of the reference's `deviations`, shrunk to 0. The last row, for author -1, is 0."""
    authors = block.authors[block.n_candidates :]
    sums = np.zeros((block.authors.max() + 2, deviations.shape[1]))
    np.add.at(sums, authors[authors >= 0], deviations[authors >= 0])
    return sums / (np.bincount(authors[authors >= 0], minlength=len(sums)) + prior)[:, None]
