"""What `rate` stores: the key, the tables of results, and their records."""

from dataclasses import dataclass
from typing import Any, NotRequired

import polars as pl
from typing_extensions import TypedDict

from ringtrue.core.record import InputRecord
from ringtrue.core.tables import Count, Keys, Number, Table, Text

HUMAN, MACHINE, UNSURE = CHOICES = "human", "machine", "unsure"
POSITIONS = "favour", "against", "none"
OBSERVED = "observed"  # the source of a real post in a key
# Without vowels or digits, an item's id is no word, number or date, and a spreadsheet leaves it alone.
ID_LETTERS, ID_LENGTH = "bcdfghjkmnpqrstvwxz", 6
BLANK = "no answer in the whole file"

KEY = pl.Schema(
    {
        "item": pl.String,
        "source": pl.String,
        "side": pl.String,
        "event": pl.String,
        "id": pl.String,
        "parent_text": pl.String,
        "text": pl.String,
        "probability_synthetic": pl.Float64,
        "n_train": pl.Int64,
        # Items with the same number share an author; a message or a thread.
        "author_cluster": pl.Int64,
        "thread_cluster": pl.Int64,
        "optimised": pl.Boolean,
        "oracle": pl.Boolean,
    }
)
CLUSTERS = {"author_cluster": "author", "thread_cluster": "conversation"}


class RatingScores(Keys):
    n: Count
    called_human: Number
    accuracy: Number
    accuracy_low: Number
    accuracy_high: Number
    d_prime: Number
    criterion: Number


class Judges(RatingScores):
    alpha: Number
    side: str
    n_human: Count
    n_machine: Count
    n_unsure: Count
    n_items: Count
    n_raters: Count
    outcome: Text
    sentence: Text
    detector_accuracy: Number
    detector_accuracy_low: Number
    detector_accuracy_high: Number
    note: Text


class Rater(RatingScores):
    rater: str


class Judgement(Keys):
    side: str
    rater: str
    item: str
    answer: str


JUDGES, RATERS, ANSWERS = Table("judges", Judges), Table("raters", Rater), Table("answers", Judgement)
RATING_TABLES = {table.name: table.in_an_audit for table in (JUDGES, RATERS, ANSWERS)}


class SheetsRecord(TypedDict):
    settings: dict[str, Any]
    reading: dict[str, Any]
    versions: dict[str, str]
    inputs: list[InputRecord]
    notes: list[str]


class RatingRecord(TypedDict):
    versions: dict[str, str]
    inputs: list[InputRecord]
    blinded: bool  # the answers are to sheets that ringtrue wrote
    clustered_by: list[str]
    spellings: dict[str, list[str]]  # each answer, as the raters typed it
    notes: list[str]
    shareable: NotRequired[bool]  # written with `no_examples`


@dataclass(frozen=True)
class Ratings:
    """All that the report is made from."""

    tables: dict[str, pl.DataFrame]
    record: RatingRecord
