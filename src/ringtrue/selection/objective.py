"""Selecting so that the chosen replies, as a whole, are distributed like real ones.

A block's choice depends on its own candidates and on the reference, and on nothing else. Were blocks matched
together, one's errors would cancel another's, and a detector trained on one would learn the opposite of
what holds in the next.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from scipy import sparse
from scipy.special import ndtri
from scipy.stats import rankdata
from sklearn.preprocessing import normalize

from ringtrue.core.seeds import generator
from ringtrue.measures.copies import copies_observed, copies_parent, plain_words
from ringtrue.selection.block import Block, author_weights, standardised
from ringtrue.selection.merit import (
    MIN_PARENTS,
    author_means,
    closeness,
    expected_cosine,
    folds_of,
    has_parent,
    has_voice,
    humanness,
    rarity,
    voice,
)
from ringtrue.stats.arrays import Codes, Floats, Mask


@dataclass(frozen=True)
class Weights:
    """In units of the log odds of being human, for a block of `messages`. See docs/selection.md."""

    messages: int = 160
    ngrams: tuple[float, ...] = (8, 2, 1)
    style: float = 0.75
    measures: float = 2
    length: float = 0.1
    closeness: float = 1
    voice: float = 1
    author: float = 6
    fidelity: float = 68
    humanness: float = 3.2


WEIGHTS = Weights()

_BIN_CENTRES = np.linspace(-2.4, 2.4, 9)
_BIN_WIDTH = 0.45
HABIT_PRIOR = 10
_MIN_VOICED = 50  # real replies by a block's authors, to know how much like its author a reply is


def choose(block: Block, size: int | None, seed: int) -> tuple[Codes, Mask]:
    """One candidate for each message, or else `size` of them all; and which candidates are copies."""
    rng, n = generator(seed, "population"), block.n_candidates
    n_chosen = size or block.messages.max() + 1
    folds = folds_of(block, rng)
    plain = np.column_stack([block.measures, rarity(block, folds)])
    features, target = _features(block, plain)
    # The pull of the target grows with the number chosen, and is held to what it was tuned at.
    scale = np.sqrt(WEIGHTS.messages / max(n_chosen, WEIGHTS.messages / 2))
    copies = _copies(block)
    merit = _merit(block, humanness(block, folds, plain)) - 2 * FORBIDDEN * copies
    problem = Problem(features * scale, target * scale, merit, *_allowances(block, n_chosen, seed))
    return (subset(problem, size, rng) if size else one_for_each(problem, block.messages, rng)), copies[:n]


def _can_match(block: Block, known: Mask, fewest: int) -> bool:
    return bool(known[: block.n_candidates].any() and known[block.n_candidates :].sum() >= fewest)


def _matches_closeness(block: Block) -> bool:
    return _can_match(block, has_parent(block), MIN_PARENTS)


def _merit(block: Block, odds: Floats) -> Floats:
    n = block.n_candidates
    # Looking more human than the typical human is a caricature of its own.
    merit = WEIGHTS.humanness * np.minimum(odds[:n], np.median(odds[n:]))
    if block.embedded and has_parent(block)[:n].any():
        # Halved where no real closeness holds it back from echoes of the parent.
        merit += WEIGHTS.fidelity / (2 - _matches_closeness(block)) * expected_cosine(block, block.embedded)
    return merit


def _features(block: Block, plain: Floats) -> tuple[Any, Floats]:
    """The candidates' features, and the mean that real replies have."""
    n = block.n_candidates
    parts = [
        *zip(block.ngrams, WEIGHTS.ngrams, strict=True),
        (_soft_bins(plain), WEIGHTS.measures),
        (_soft_bins(block.posts["prepared"].str.len_chars().to_numpy()[:, None]), WEIGHTS.length),
    ]
    if block.embedded:
        parts.append((normalize(standardised(block.embedded.style)), WEIGHTS.style))
    scaled = [(part[:n] * weight**0.5, block.weights @ part[n:] * weight**0.5) for part, weight in parts]
    scaled.append(_author_habits(block))
    if _matches_closeness(block):
        scaled.append(
            _bins_where(block, closeness(block), has_parent(block), WEIGHTS.closeness, block.weights)
        )
    if _can_match(block, is_voiced := has_voice(block), _MIN_VOICED):
        # Whoever wrote more is easier to know, so each author weighs as in the candidates.
        as_simulated = author_weights(block.authors[:n], block.authors[n:])
        scaled.append(_bins_where(block, voice(block), is_voiced, WEIGHTS.voice, as_simulated))
    features = sparse.hstack([sparse.csr_array(part, dtype=float) for part, _ in scaled], format="csr")
    return features, np.concatenate([target for _, target in scaled])


def _soft_bins(values: Floats) -> Floats:
    return bins_of_shares((rankdata(values, axis=0) - 0.5) / len(values))


def bins_of_shares(values: Floats) -> Floats:
    """Overlapping bins of each column's quantiles, in unit rows. Equal means imply like distributions."""
    scores = ndtri(values).clip(*_BIN_CENTRES[[0, -1]])
    bins = np.exp(-0.5 * ((scores[:, :, None] - _BIN_CENTRES) / _BIN_WIDTH) ** 2)
    bins /= np.linalg.norm(bins, axis=2, keepdims=True) * np.sqrt(values.shape[1])
    return bins.reshape(len(values), -1)


def _bins_where(
    block: Block, values: Floats, known: Mask, weight: float, real: Floats
) -> tuple[Floats, Floats]:
    """`real` weights the reference."""
    n, bins = block.n_candidates, np.zeros((len(known), len(_BIN_CENTRES)))
    bins[known] = _soft_bins(values[known, None]) * weight**0.5
    return bins[:n], np.average(bins[n:], axis=0, weights=real * known[n:]) * known[:n].mean()


def _author_habits(block: Block) -> tuple[Any, Floats]:
    """Length, capitals and final punctuation, in columns of each author's own."""
    text, n = pl.col("prepared"), block.n_candidates
    habits = (
        block.posts.select(
            length=text.str.len_chars().rank() / pl.len(),
            capital=text.str.contains(r"^\p{Lu}"),
            lower_case=text == text.str.to_lowercase(),
            full_stop=text.str.contains(r"[^.]\.$|。$"),
            question=text.str.contains("[?？؟]$"),
            comma=text.str.contains("[,，、،]"),
            dots=text.str.contains("..", literal=True),
        )
        .to_numpy()
        .astype(float)
    )
    habits = (habits - habits[n:].mean(axis=0)) * WEIGHTS.author**0.5 / np.sqrt(habits.shape[1])
    rows = np.flatnonzero(block.authors[:n] >= 0)
    means, width = author_means(block, habits[n:], HABIT_PRIOR), habits.shape[1]
    columns = block.authors[rows, None] * width + np.arange(width)
    features = sparse.csr_array(
        (habits[rows].ravel(), (np.repeat(rows, width), columns.ravel())), shape=(n, means.size)
    )
    shares = np.bincount(block.authors[rows], minlength=len(means)) / n
    return features, (means * shares[:, None]).ravel()


def _copies(block: Block) -> Mask:
    """Copied text is human text, so it would win here and then fool every detector."""
    n, words = block.n_candidates, plain_words(block.words)
    own, real = words.take(np.arange(n)), words.take(np.arange(n, len(words)))
    candidates = block.posts.head(n)
    of_parent = copies_parent(
        candidates["prepared"], candidates["parent"].fill_null(""), block.languages.take(np.arange(n))
    )
    return of_parent | copies_observed(own, np.zeros(n, dtype=bool), real)


def _allowances(block: Block, n_chosen: int, seed: int) -> tuple[Codes, Codes]:
    """Each candidate's text as a code, and how often each text may be chosen.

    A new text may be chosen once. A stock reply, which other blocks will have too, half as often as real
    people write it, since the reference shows that rate only roughly.
    """
    n = block.n_candidates
    codes = block.posts["prepared"].str.to_lowercase().rank("dense").to_numpy().astype(np.intp) - 1
    written = np.bincount(codes[n:], minlength=codes.max() + 1)
    offered = np.bincount(np.unique([codes[:n], block.messages], axis=1)[0], minlength=len(written))
    # Less one, since most texts that were written once will not be written again.
    expected = np.maximum(written - 1, 0.3) * n_chosen / len(block.weights) / 2
    rounded = np.floor(expected + generator(seed, "allowances").random(len(written)))
    return codes[:n], np.where((written > 0) | (offered > 1), rounded, 1).astype(np.intp)


FORBIDDEN = 1e4  # outweighs every other cost, yet leaves a choice where all candidates bear it

_SWEEPS = 15


@dataclass(frozen=True)
class Problem:
    """Minimise half the squared distance from the chosen rows' summed features to the target, less merit.

    A row's product with itself is left out of that distance, or rows with small features would be favoured.
    """

    features: Any  # a sparse row for each candidate
    target: Floats  # the mean to match
    merit: Floats
    texts: Codes  # equal for equal texts
    allowances: Codes  # how often each text may be chosen


class _Descent:
    """Coordinate descent on a `Problem`: one chosen row is exchanged at a time."""

    def __init__(self, problem: Problem, rows: Codes) -> None:
        self.problem, self.rows = problem, rows
        self._excess = problem.features[rows].sum(axis=0) - (len(rows) - 1) * problem.target
        self._uses = np.bincount(problem.texts[rows], minlength=len(problem.allowances))

    def _count(self, row: int, sign: int) -> None:
        features = self.problem.features
        span = slice(features.indptr[row], features.indptr[row + 1])
        self._excess[features.indices[span]] += sign * features.data[span]
        self._uses[self.problem.texts[row]] += sign

    def improve(self, place: int, options: Codes) -> bool:
        """Put the best of `options`, which hold the present row, in this place."""
        problem, present = self.problem, self.rows[place]
        self._count(present, -1)
        texts = problem.texts[options]
        costs = problem.features[options] @ self._excess - problem.merit[options]
        costs += FORBIDDEN * np.maximum(self._uses[texts] + 1 - problem.allowances[texts], 0)
        self.rows[place] = options[costs.argmin()]
        self._count(self.rows[place], 1)
        return bool(self.rows[place] != present)


def one_for_each(problem: Problem, messages: Codes, rng: np.random.Generator) -> Codes:
    """One row for each message. `messages` is sorted."""
    options = np.split(np.arange(len(messages)), np.flatnonzero(np.diff(messages)) + 1)
    choice = _Descent(problem, np.array([rows[problem.merit[rows].argmax()] for rows in options]))
    for _ in range(_SWEEPS):
        if not sum(choice.improve(place, options[place]) for place in rng.permutation(len(options)).tolist()):
            break
    return choice.rows


def subset(problem: Problem, size: int, rng: np.random.Generator) -> Codes:
    choice = _Descent(problem, np.argsort(-problem.merit, kind="stable")[:size])
    for _ in range(_SWEEPS):
        for place, options in _rivals(choice, rng):
            choice.improve(place, options)
    return choice.rows


def _rivals(choice: _Descent, rng: np.random.Generator) -> Iterator[tuple[int, Codes]]:
    """Deal the rows that are not chosen among those that are, so that none can be chosen twice."""
    spare = rng.permutation(np.setdiff1d(np.arange(len(choice.problem.merit)), choice.rows))
    places = rng.permutation(len(choice.rows)).tolist()
    for place, hand in zip(places, np.array_split(spare, len(places)), strict=True):
        if len(hand):
            yield place, np.append(choice.rows[place], hand)
