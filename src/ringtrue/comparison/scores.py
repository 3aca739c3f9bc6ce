"""A row for each post, without its text, for the user's own models."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ringtrue.comparison.analyses import similarity
from ringtrue.comparison.analysis import Run
from ringtrue.core.schema import POOLED, SCORES


def scores_schema(measures: Sequence[str]) -> pl.Schema:
    kinds = (*[pl.String] * 4, pl.Int64, pl.Float64, pl.Float64)
    columns = [*zip(SCORES, kinds, strict=True), *((name, pl.Float64) for name in measures)]
    return pl.Schema([*columns, ("oracle", pl.Boolean)])


def scores(run: Run) -> pl.DataFrame:
    """Each source has a detector of its own, so with several a real post has no one probability."""
    corpus = run.comparisons[0].corpus
    folds, probabilities, cosines = np.full((3, corpus.posts.height), np.nan)
    sides = corpus.column("side")
    for source in corpus.sources:
        if not (outcome := run.headline(source)).trial.obstacle:
            rows = outcome.trial.posts.rows[outcome.tested]
            own = (sides[rows] > 0) | (len(corpus.sources) == 1)
            folds[rows[own]], probabilities[rows[own]] = outcome.folds[own] + 1, outcome.probabilities[own]
        for found in run.rows(similarity.ANALYSIS, similarity.STAND_INS, source):
            cosines[found["made"]] = found["cosine"]
    names = pl.Series(["observed", *corpus.sources]).gather(sides)
    columns = (
        # An id leads to the post, so a folder that is to be shared has none.
        corpus.posts["id"] if run.settings.examples else None,
        np.where(sides > 0, "synthetic", "observed"),
        names,
        pl.Series(corpus.events or [POOLED]).gather(corpus.column("event_code")),
        folds,
        probabilities,
        cosines,
        *(corpus.values(name, np.arange(len(sides))) for name in corpus.measures),
        names.is_in(run.oracles),
    )
    schema = scores_schema(corpus.measures)
    return pl.DataFrame(dict(zip(schema, columns, strict=True)), nan_to_null=True).cast(schema)
