"""What `audit.json` and `study.json` say besides the tables: enough to repeat the work."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

import polars as pl

RECORD_FILE = "audit.json"
STUDY_FILE = "study.json"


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


class AuditRecord(TypedDict):
    settings: dict[str, Any]  # the fields of `AuditSettings`
    reading: dict[str, Any]  # the reading options and filters that were set
    versions: dict[str, str]
    inputs: list[InputRecord]
    sources: list[str]
    events: list[str]  # empty when the posts have none
    measures: list[str]
    models: list[ModelRecord]
    not_measured: list[NotMeasured]
    clustered_by: dict[str, list[str]]  # source -> columns; none where each post is its own cluster
    split_by: dict[str, str]  # source -> what the detectors' folds keep together
    oracles: list[str]  # sources whose selection saw the true replies
    notice: str | None  # shown above everything else
    notes: list[str]  # whole sentences: samples taken, events left out, settings without effect


@dataclass(frozen=True)
class Findings:
    """All that a report is made from."""

    tables: Mapping[str, pl.DataFrame]
    record: AuditRecord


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
    design: dict[str, Any]  # the study file, with every default filled in
    versions: dict[str, str]
    events: list[EventRecord]
    publics: AuditRecord | None  # of the sources that were read from files or generated from briefs
    users: AuditRecord | None  # of the simulated users
    notes: list[str]


@dataclass(frozen=True)
class StudyFindings:
    tables: Mapping[str, pl.DataFrame]
    record: StudyRecord
