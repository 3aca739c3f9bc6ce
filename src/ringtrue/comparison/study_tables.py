"""The tables that compare the cells of a study with each other."""

from ringtrue.comparison.analyses import TABLES
from ringtrue.core.tables import Count, Keys, Mark, Number, Table, Text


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
