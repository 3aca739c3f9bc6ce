"""Choosing so that the replies chosen so far stay distributed like the reference.

It has the terms of `population`, but for the voice. Each block of authors keeps a residual: the features of
its chosen replies, less what as many real replies would have. A candidate costs what it adds to that. As in
a batch, no block sees another's residual, whose errors it would cancel.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import polars as pl
from scipy.special import expit

from ringtrue.measures.copies import Runs, normal_form
from ringtrue.selection.block import OWN_SHARE
from ringtrue.selection.merit import AUTHOR_PRIOR, answering
from ringtrue.selection.objective import FORBIDDEN, HABIT_PRIOR, WEIGHTS
from ringtrue.selection.pool import MIN_BLOCKS
from ringtrue.selection.quick_features import Described, Embed, Features
from ringtrue.stats.arrays import Codes, Floats, Mask

_RATE = 4  # of the discriminator's steps
_STEP = 16  # real replies in each
_YARDSTICK = 200  # real replies, at most, that it never learns from
_COPIED = 0.8


@dataclass
class Memory:
    """All that choosing changes, apart from the list of choices."""

    residuals: Any  # blocks x features, without the share of the target that all authors have in common
    common: Floats  # for each block, how many replies' worth of that share it owes
    habits: Floats  # a residual for each author of the reference
    discriminator: Any  # weights for the log odds of being real

    def arrays(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}


class Steering:
    def __init__(self, reference: pl.DataFrame, embed: Embed | None) -> None:
        """The reference is prepared, and in random order."""
        texts = reference["prepared"].to_list()
        self._features = Features(texts, reference["parent"].to_list(), embed)
        self._real = real = self._features.reference
        self._mean = real.rows.mean(axis=0)
        self._yardstick = real.rows[: min(_YARDSTICK, len(texts) // 4)]
        groups = reference.with_row_index("at").drop_nulls("author").group_by("author").agg("at")
        self._authors = {
            author: (place, np.array(rows))
            for place, (author, rows) in enumerate(groups.sort("author").rows())
        }
        self._written = Counter(text.lower() for text in texts)
        self._runs = np.unique(Runs.of_texts(texts).hashes)
        if embedded := real.embedded:
            known = reference["parent"].is_not_null().to_numpy()
            self._centre = embedded.parent.sum(axis=0) / max(known.sum(), 1)
            self._meaning = embedded.meaning.mean(axis=0)
            parents = (embedded.parent - self._centre) * known[:, None]
            self._answering = answering(parents, embedded.meaning - self._meaning)
        width = real.rows.shape[1]
        self.memory = Memory(
            np.zeros((MIN_BLOCKS, width), np.float32),
            np.zeros(MIN_BLOCKS),
            np.zeros((len(self._authors), real.habits.shape[1])),
            np.zeros(width, np.float32),
        )
        self._sizes, self._chosen = [0] * MIN_BLOCKS, Counter[str]()

    def count(self, text: str, block: int) -> None:
        self._sizes[block] += 1
        self._chosen[text.lower()] += 1

    def choose(
        self, texts: Sequence[str], parent: str | None, author: str | None, block: int
    ) -> tuple[int, bool]:
        """The place of the best of the prepared `texts`, and whether even that is a copy."""
        described, memory = self._features.of(texts, parent), self.memory
        place, own = self._authors.get(author, (None, np.empty(0, np.intp)))
        excess = described.rows @ memory.residuals[block] - memory.common[block] * (
            described.rows @ self._mean
        )
        if place is not None:
            excess += described.habits @ memory.habits[place]
        odds, copies = described.rows @ memory.discriminator, self._copies(texts, parent)
        # Looking more human than the typical human is a caricature of its own.
        merit = WEIGHTS.humanness * np.minimum(odds, np.median(self._yardstick @ memory.discriminator))
        merit += self._fidelity(described, own) if parent else 0
        pull = WEIGHTS.messages / max(self._sizes[block], WEIGHTS.messages / 2)
        best = int((pull * excess - merit + FORBIDDEN * (2 * copies + self._repeats(texts))).argmin())

        share = OWN_SHARE * len(own) / (len(own) + HABIT_PRIOR)
        _add(memory.residuals[block], described.rows[[best]], np.ones(1))
        memory.common[block] += 1 - share
        if place is not None:
            some = own[: 10 * HABIT_PRIOR]
            _add(memory.residuals[block], self._real.rows[some], np.full(len(some), -share / len(some)))
            usual = self._real.habits[own].sum(axis=0) / (len(own) + HABIT_PRIOR)
            memory.habits[place] += described.habits[best] - usual
        self._learn(described.rows, odds)
        self.count(texts[best], block)
        return best, bool(copies[best])

    def _learn(self, candidates: Any, odds: Floats) -> None:
        """One step of logistic regression: all of these candidates against the next few real replies."""
        weights, held = self.memory.discriminator, self._yardstick.shape[0]
        turn = sum(self._sizes) * _STEP + np.arange(_STEP)
        real = self._real.rows[held + turn % (self._real.rows.shape[0] - held)]
        real_odds = real @ weights
        middle = (real_odds.mean() + odds.mean()) / 2  # stands for the intercept
        missed, taken = expit(middle - real_odds), expit(odds - middle)
        size = _RATE * (missed.mean() + taken.mean()) / 2
        _add(weights, real, size * missed / missed.sum())
        _add(weights, candidates, -size * taken / taken.sum())

    def _fidelity(self, described: Described, own: Codes) -> Floats | float:
        if not (described.embedded and self._real.embedded):
            return 0.0
        subjects = (self._real.embedded.meaning[own] - self._meaning).sum(axis=0) / (len(own) + AUTHOR_PRIOR)
        expected = self._meaning + (described.embedded.parent[0] - self._centre) @ self._answering + subjects
        # Halved where no real closeness holds it back from echoes of the parent.
        weight = WEIGHTS.fidelity / (1 if self._features.matches_closeness else 2)
        return weight * (described.embedded.meaning @ expected)

    def _copies(self, texts: Sequence[str], parent: str | None) -> Mask:
        own = Runs.of_texts(texts)
        at = np.searchsorted(self._runs, own.hashes)
        known = at < np.searchsorted(self._runs, own.hashes, "right")
        copies = own.coverage(known) >= _COPIED
        if parent:
            copies |= own.coverage(np.isin(own.hashes, Runs.of_texts([parent]).hashes)) >= _COPIED
            form = normal_form(parent)
            copies |= [normal_form(text) == form for text in texts]
        return copies

    def _repeats(self, texts: Sequence[str]) -> Floats:
        """How far each text would be over its allowance: once or, for a stock reply, half its real rate."""
        rate = (sum(self._sizes) + 1) / self._real.rows.shape[0] / 2
        allowed = (max(1, int(rate * (self._written[text.lower()] - 1))) for text in texts)
        return np.maximum([self._chosen[text.lower()] + 1 - next(allowed) for text in texts], 0)


def _add(vector: Any, rows: Any, weights: Floats) -> None:
    values = rows.data * np.repeat(weights.astype(np.float32), np.diff(rows.indptr))
    np.add.at(vector, rows.indices, values)
