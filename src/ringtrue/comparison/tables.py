"""Every table of an audit, and those that a study adds to compare its cells with each other."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from ringtrue.comparison.analyses import ANALYSES
from ringtrue.comparison.case import Case
from ringtrue.comparison.question import VERDICTS
from ringtrue.comparison.questions import QUESTIONS
from ringtrue.comparison.reviews import REVIEWS
from ringtrue.core.schema import POOLED, SCORES, column_for
from ringtrue.core.tables import Count, Keys, Mark, Number, Table, Text


class CountRow(Keys):
    side: str
    status: str  # `kept`, or the reason for dropping
    posts: Count
    authors: Count


_OF_A_CELL = "model", "recipe", "selection"
COUNTS = Table("counts", CountRow, by_event=False)
TABLES: tuple[Table[Any], ...] = tuple(
    dict.fromkeys(
        [VERDICTS, COUNTS, *(table for each in (*QUESTIONS, *ANALYSES, *REVIEWS) for table in each.tables)]
    )
)


def scores_schema(measures: Sequence[str]) -> pl.Schema:
    kinds = (*[pl.String] * 4, pl.Int64, pl.Float64, pl.Float64)
    taken = *SCORES, "oracle", *_OF_A_CELL
    own = ((column_for(name, taken), pl.Float64) for name in measures)
    return pl.Schema([*zip(SCORES, kinds, strict=True), *own, ("oracle", pl.Boolean)])


def study_scores_schema(record: Mapping[str, Any]) -> pl.Schema:
    audits = filter(None, (record["publics"], record["users"]))
    measures = list(dict.fromkeys(name for audit in audits for name in audit["measures"]))
    return pl.Schema([*scores_schema(measures).items(), *((name, pl.String) for name in _OF_A_CELL)])


def scores(cases: Sequence[Case]) -> pl.DataFrame:
    """A row for each post, without its text. With several detectors a real post has no one probability."""
    audit, corpus = cases[0].audit, cases[0].audit.corpus
    (folds, probabilities, cosines), sides = np.full((3, corpus.posts.height), np.nan), corpus.column("side")
    for case in cases:
        if not (found := case.detected.headline).trial.obstacle:
            rows = found.trial.posts.rows[found.tested]
            own = (sides[rows] > 0) | (len(cases) == 1)
            folds[rows[own]], probabilities[rows[own]] = found.folds[own] + 1, found.probabilities[own]
        if case.stand_ins:
            cosines[case.stand_ins.made] = case.stand_ins.cosines
    names = pl.Series(["observed", *corpus.sources]).gather(sides)
    columns = (
        # An id leads to the post, so a folder that is to be shared has none.
        corpus.posts["id"] if audit.settings.examples else None,
        np.where(sides > 0, "synthetic", "observed"),
        names,
        pl.Series(corpus.events or [POOLED]).gather(corpus.column("event_code")),
        folds,
        probabilities,
        cosines,
        *corpus.measured.values.values(),
        names.is_in(audit.oracles),
    )
    schema = scores_schema(corpus.measures)
    return pl.DataFrame(dict(zip(schema, columns, strict=True)), nan_to_null=True).cast(schema)


class Step(Keys):
    """The change in accuracy from the `previous` recipe of a model's list, on the messages that both have."""

    previous: Text
    detector: str
    difference: Number
    difference_low: Number
    difference_high: Number
    p_value: Number
    n: Count
    optimised: Mark
    outcome: Text


class HeldOut(Keys):
    """Accuracy and median cosine on the half of the authors that had no part in choosing the best recipe."""

    is_reference: Mark
    is_best: Mark
    detector: str
    optimised: Mark
    accuracy: Number
    accuracy_low: Number
    accuracy_high: Number
    tuning_accuracy: Number
    median: Number
    median_low: Number
    median_high: Number
    q1: Number
    q3: Number
    p05: Number
    p95: Number
    n: Count
    authors: Count
    accuracy_sd: Number
    flags: Text


class Overlap(Keys):
    """How often `selection` and `other` chose the same candidate."""

    other: str
    overlap: Number
    chance: Number
    n: Count


class EventKind(Keys):
    """Means over the events that share a `value` of a `trait`. Descriptive: events are not a sample."""

    trait: str
    value: str
    measure: str
    events: Count
    difference: Number
    mean_absolute_gap: Number
    mean_absolute_d: Number
    mean_absolute_gap_floor: Number
    mean_absolute_d_floor: Number
    optimised: Mark


class CellStatus(Keys):
    kind: str
    status: str  # `done`, `failed`, or `skipped` where a cell that it needs failed
    message: Text
    folder: Text


STEPS, HELD_OUT, OVERLAP = Table("steps", Step), Table("held_out", HeldOut), Table("overlap", Overlap)
TYPOLOGY, CELLS = Table("typology", EventKind), Table("cells", CellStatus)

AUDIT_TABLES = {table.name: table.in_an_audit for table in TABLES}
STUDY_TABLES = {
    table.name: table.in_a_study for table in (*TABLES, STEPS, HELD_OUT, OVERLAP, TYPOLOGY, CELLS)
}
