"""A detector's predictions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from ringtrue.comparison.corpus.trials import Trial
from ringtrue.stats.accuracy import credit, training_inflation
from ringtrue.stats.arrays import Codes, Floats, Mask
from ringtrue.stats.design import Design


@dataclass(frozen=True)
class Outcome:
    """A detector's predictions in a trial. The arrays run over every fold's test posts in turn."""

    detector: str
    trial: Trial
    predictions: list[Floats]

    @cached_property
    def tested(self) -> Codes:
        return np.concatenate([fold.test for fold in self.trial.folds])

    @cached_property
    def probabilities(self) -> Floats:
        return np.concatenate(self.predictions)

    @cached_property
    def folds(self) -> Codes:
        return np.repeat(np.arange(len(self.predictions)), [len(part) for part in self.predictions])

    @cached_property
    def design(self) -> Design:
        """With the trial's numbers for its events, even if one has no test post."""
        return replace(self.trial.design.take(self.tested), events=self.trial.design.events[self.tested])

    @cached_property
    def scored(self) -> Mask:
        return self.design.both_sides(np.ones(len(self.tested), dtype=bool))

    @property
    def n_train(self) -> int:
        return round(np.mean([len(fold.train) for fold in self.trial.folds]))

    @property
    def n_purged(self) -> int:
        """Posts outside an average test fold that were not trained on, since they are related to it."""
        return round(np.mean([len(self.trial.groups) - len(f.test) - len(f.train) for f in self.trial.folds]))

    @property
    def inflation(self) -> float:
        return training_inflation(len(np.unique(self.tested)), self.n_train)


def answers(outcome: Outcome) -> pl.DataFrame:
    """Each test of a post, so that audits of the same messages can be compared afterwards."""
    posts = outcome.trial.posts
    tested = posts.corpus.posts.select("pair")[posts.rows[outcome.tested]]
    return tested.with_columns(
        synthetic=outcome.design.synthetic,
        credit=credit(outcome.design, outcome.probabilities),
        inflation=outcome.inflation,
        fold=outcome.folds,
    )
