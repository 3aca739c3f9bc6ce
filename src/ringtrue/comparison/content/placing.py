"""Placing posts in subjects, with their manner kept out."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

from ringtrue.comparison.corpus.sides import Comparison
from ringtrue.measures.word_vectors import unit, uses_of, word_vectors
from ringtrue.stats.arrays import Codes, Floats, Mask, recode

_DIMENSIONS, _ROUNDS = 32, 3
_POSTS_A_SUBJECT, _FEWEST, _USUAL, _MOST = 100, 4, 16, 30
_RARE = 2e-3  # of the posts: rarer words weigh no more than such a one
_TRUSTED = 4  # posts, from which a word's own company counts as much as the typical word's
_BOTH = 5  # posts of each side in a subject that shows their difference in manner
_NEAREST, _FAR, _NEIGHBOURS = 3, 0.05, 2000


@cache
def _moods() -> pl.Series:
    return pl.Series(list(SentimentIntensityAnalyzer().lexicon))


@dataclass(frozen=True)
class ContentWords:
    uses: Any  # post × word
    words: pl.Series

    @classmethod
    def of(cls, posts: Comparison) -> "ContentWords":
        """Without function words, names of accounts, numbers, adverbs and words of mood."""
        uses, words = uses_of(posts.corpus.words.take(posts.rows))
        is_manner = posts.corpus.languages.is_stop_word(words) | words.str.contains(
            r"^@|^u/|^\d|'|ly$|^[a-z]{1,2}$"
        )
        kept = np.flatnonzero(~(is_manner | words.is_in(_moods().implode())).to_numpy())
        return cls(uses[:, kept], words.gather(kept))

    def vectors(self, synthetic: Mask) -> Floats:
        """A word weighs little if either side uses it everywhere, or if its posts share little else."""
        uses, meanings = self.uses, word_vectors(self.words)
        shares = np.maximum(uses[~synthetic].mean(axis=0), uses[synthetic].mean(axis=0))
        weights = np.maximum(-np.log(shares + _RARE), 0).astype(np.float32)
        plain = unit(uses @ (meanings * weights[:, None]))
        for side in (synthetic, ~synthetic):
            plain[side] -= plain[side].mean(axis=0)
        weights *= self._coherence(plain, unit(meanings))
        posts = unit(uses @ (meanings * weights[:, None]))
        # A name or a hashtag means what the posts that use it mean.
        company = (uses.T @ (posts - posts.mean(axis=0))) / (uses.sum(axis=0) + _TRUSTED - 1)[:, None]
        return unit(posts + unit(uses @ (company * np.linalg.norm(company, axis=1, keepdims=True))))

    def _coherence(self, posts: Floats, directions: Floats) -> Floats:
        """The mean product of two posts that share a word, apart from that word; 1 for the typical word."""
        uses, cells = self.uses, self.uses.tocoo()
        counts, sums = uses.sum(axis=0), uses.T @ posts
        along = np.concatenate(
            [
                np.einsum("ij,ij->i", posts[cells.row[part]], directions[cells.col[part]])
                for part in np.array_split(np.arange(cells.nnz), 1 + cells.nnz // 20_000)
            ]
        )
        alone = uses.T @ (posts**2).sum(axis=1) - np.bincount(cells.col, along**2, len(counts))
        products = (sums**2).sum(axis=1) - (sums * directions).sum(axis=1) ** 2 - alone
        own = np.maximum(products / np.maximum(counts * (counts - 1), 1), 0)
        common = own[counts >= 2 * _TRUSTED]
        if not len(common) or not (typical := np.median(common)):
            return np.ones(len(own))
        return (own * counts / typical + _TRUSTED) / (counts + _TRUSTED)


@dataclass(frozen=True)
class Placed:
    subject: Codes
    closeness: Floats  # to the middle of its subject
    vectors: Floats  # without the sides' difference in manner


def place(vectors: Floats, synthetic: Mask, n_events: int, seed: int) -> Placed:
    """k-means on both sides together, so that a subject which only one side has is found too.

    What sets the sides apart within the typical subject is manner, and is taken out.
    """
    centred = (vectors - vectors[~synthetic].mean(axis=0)).astype(float)
    centred = centred @ np.linalg.eigh(centred.T @ centred)[1][:, -_DIMENSIONS:]
    count = np.clip(len(vectors) // _POSTS_A_SUBJECT, _FEWEST, min(_USUAL + 2 * (n_events - 1), _MOST))
    manner, centres = centred[synthetic].mean(axis=0), "k-means++"
    for _ in range(_ROUNDS):
        points = unit(centred - np.outer(synthetic, manner))
        count = min(count, len(np.unique(points[:, -1].round(9))))
        start = centres if len(centres) == count else "k-means++"
        fitted = KMeans(count, init=start, n_init=1, random_state=seed % 2**32).fit(points)
        centres, sides = (
            fitted.cluster_centers_,
            [
                [centred[(fitted.labels_ == each) & (synthetic == side)] for side in (0, 1)]
                for each in range(count)
            ],
        )
        gaps = [
            made.mean(axis=0) - real.mean(axis=0)
            for real, made in sides
            if min(len(real), len(made)) >= _BOTH
        ]
        manner = np.median(gaps, axis=0) if len(gaps) > count / 3 else 0 * manner
    return Placed(
        recode(fitted.labels_.astype(np.intp)), (points * centres[fitted.labels_]).sum(axis=1), points
    )


def is_far(posts: Comparison, vectors: Floats) -> Mask:
    """Whether a post is further from its nearest unrelated real posts than 95% of real posts are."""
    is_real = ~posts.design.synthetic
    real = np.flatnonzero(is_real)[np.argsort(posts.column("draw")[is_real])[:_NEIGHBOURS]]
    likeness = vectors.astype(np.float32) @ vectors[real].astype(np.float32).T
    for kind in ("author", "thread", "parent", "text"):
        codes = posts.column(f"{kind}_code")
        likeness[codes[:, None] == codes[real]] = -1
    nearness = np.partition(likeness, -_NEAREST, axis=1)[:, -_NEAREST:].mean(axis=1)
    return nearness < np.quantile(nearness[is_real], _FAR)


def telling_words(content: ContentWords, members: Mask, authors: Codes, count: int = 5) -> list[str]:
    """Those that these posts use most beyond the others, and that three of their authors use."""
    inside, overall = content.uses[members].mean(axis=0), content.uses.mean(axis=0)
    lead = inside * np.log((inside + 1e-9) / (overall + 1e-9))
    best = np.argsort(-lead, kind="stable")[: 4 * count]
    uses = content.uses[members][:, best].toarray() > 0
    return [
        content.words[int(word)]
        for word, users in zip(best, uses.T, strict=True)
        if lead[word] > 0 and len(np.unique(authors[members][users])) >= 3
    ][:count]
