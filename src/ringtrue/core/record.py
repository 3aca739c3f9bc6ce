"""What `audit.json` and `study.json` say besides the tables: enough to repeat the work."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NotRequired

import polars as pl
from pydantic import AfterValidator, Field
from typing_extensions import TypedDict  # pydantic can check this one before Python 3.12

RECORD_FILES = "audit.json", "study.json", "simulation.json", "generation.json", "judges.json", "sheets.json"
AUDIT_FILE, STUDY_FILE, SIMULATION_FILE, GENERATION_FILE, JUDGES_FILE, SHEETS_FILE = RECORD_FILES


def _holding(*keys: str) -> AfterValidator:
    def check(entry: dict[str, Any]) -> dict[str, Any]:
        if not entry.keys() >= set(keys):
            raise ValueError("a key is missing")
        return entry

    return AfterValidator(check)


class Contents(TypedDict):
    """What every folder's record says of its files."""

    files: list[str]
    complete: NotRequired[bool]
    rows: NotRequired[dict[str, int]]  # of each table; release 0.1.0 did not count them


class InputRecord(TypedDict):
    name: str  # the path as given, or a description of a frame or list
    format: str
    sha256: str
    rows: int  # before any was dropped
    columns: dict[str, str]  # role -> the column taken for it
    dropped: dict[str, int]  # reason -> rows that the reader or a filter left out
    notes: list[str]


class ModelRecord(TypedDict):
    role: str  # a measure's name, `similarity` or `detector`
    name: str
    revision: str
    truncated: int  # posts longer than the model reads


class NotMeasured(TypedDict):
    measure: str
    reason: str


def by_reason(entries: Iterable[NotMeasured]) -> dict[str, list[str]]:
    names: dict[str, list[str]] = {}
    for entry in entries:
        names.setdefault(entry["reason"], []).append(entry["measure"])
    return names


# The fields of `AuditSettings` that every release has stored.
_FIRST = "protocol seed sample event_sample intervals topic_tokens topic_test detector split examples"
Settings = Annotated[dict[str, Any], _holding(*_FIRST.split())]


class AuditRecord(TypedDict):
    settings: Settings
    reading: dict[str, Any]  # the reading options and filters that were set
    versions: dict[str, str]
    inputs: list[InputRecord]
    sources: Annotated[list[str], Field(min_length=1)]
    events: list[str]  # empty when the posts have none
    measures: list[str]
    models: list[ModelRecord]
    not_measured: list[NotMeasured]
    clustered_by: dict[str, list[str]]  # source -> columns; none where each post is its own cluster
    split_by: dict[str, str]  # source -> what the detectors' folds keep together
    oracles: list[str]  # sources whose selection saw the true replies
    notice: str | None  # shown above everything else
    notes: list[str]  # whole sentences: samples taken, events left out, settings without effect
    languages: NotRequired[list[str]]  # codes, the commonest first; release 0.1.0 took all for English
    labels: NotRequired[list[str]]  # in a folder for sharing: all that it holds in the user's own words


@dataclass(frozen=True)
class Results:
    """All that a report is made from."""

    tables: Mapping[str, pl.DataFrame]
    record: AuditRecord

    def has(self, table: str, column: str) -> bool:
        return self.tables[table][column].is_not_null().any()

    @property
    def on_a_sample(self) -> str:
        """Ends a sentence of the methods on what detectors or neural models read."""
        size = self.record["settings"]["sample"]
        if (self.tables["counts"].filter(status="kept")["posts"] <= size).all():
            return ""
        return f", on a random sample of at most {size:,} posts a side"

    @property
    def predates_rule(self) -> bool:
        """A stored audit keeps its verdicts, and those of these releases were not adjusted."""
        return self.record["versions"]["ringtrue"] in ("0.1.0", "0.2.0")


class EventRecord(TypedDict):
    name: str
    platform: str | None
    since: str | None
    until: str | None
    first: str | None  # the times of the observed posts
    last: str | None
    lexicon: list[str]
    typology: dict[str, str]
    observed: int
    synthetic: int  # in files
    inputs: list[InputRecord]


class StudyRecord(TypedDict):
    name: str
    design: Annotated[
        dict[str, Any], _holding("protocol", "audit")
    ]  # the study file, with every default filled in
    versions: NotRequired[dict[str, str]]  # `load` adds it for release 0.1.0
    events: list[EventRecord]
    publics: AuditRecord | None  # of the sources that were read from files or generated from briefs
    users: AuditRecord | None  # of the simulated users
    notes: list[str]
    labels: NotRequired[list[str]]  # as in `AuditRecord`


@dataclass(frozen=True)
class StudyResults:
    tables: Mapping[str, pl.DataFrame]
    record: StudyRecord
