"""A study that can be shared. Its audits already are; this is for what the study file and the cells add."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from ringtrue.core.errors import InputError
from ringtrue.core.files import disk_errors
from ringtrue.core.progress import note
from ringtrue.core.record import AuditRecord, EventRecord, InputRecord, StudyRecord, StudyResults
from ringtrue.core.sharing import PLAIN_READING, WITHHELD, Vocabulary, only, shared_inputs
from ringtrue.measures.topics import topic_names
from ringtrue.studies.design import StudyDesign
from ringtrue.workflows.sharing import CHECKED, model_names, shared_record
from ringtrue.workflows.simulation_results import WORK

# The keys of a study file whose text may be written. Of any other, only numbers and switches are.
_CHOICES = ("protocol", "device", "kind", "dtype", "split", "recipes", "selections", "reasoning_effort")
_NAMES = (
    "name",
    "label",
    "persona_model",
    "measure",
    "category",
    "focus",
    "margin",
    "against",
    "group",
    "written_in",
)
_TABLES = ("audit", "simulation", "model", "sampling", "lora")
_OF_AN_EVENT = ("name", "platform", "typology", *PLAIN_READING)
_READING = (*PLAIN_READING, "language")
_HASH = re.compile(r"(?:revision was|SHA-256) ([0-9a-f]{12})\b")


def work_folder(out: Path, *, is_shared: bool, moves: bool) -> Path:
    """Cells hold every post, so those of a study for sharing lie beside its folder and not in it."""
    inside, beside = out / WORK, Path(f"{out.resolve()}-{WORK}")
    if not inside.exists():
        return beside if is_shared or (beside / "cells").is_dir() else inside
    if not (is_shared and moves):
        return inside
    if beside.exists():
        raise InputError(
            f"{inside} holds every post, so with `no_examples` it belongs at {beside}, which exists. "
            "Move one of them away."
        )
    with disk_errors(beside):
        inside.rename(beside)
    note(f"{inside} holds every post, so it was moved to {beside}.")
    return beside


def shareable(results: StudyResults, design: StudyDesign) -> StudyResults:
    record, study = results.record, design.study
    audits = [each for each in (record["publics"], record["users"]) if each]
    name = "study" if study.name == design.path.stem else study.name
    given = (each for writer in design.writers() for each in (writer.name, writer.options.persona_model))
    models = model_names(filter(None, given), design.path.parent)
    labels = [name, *models.values(), *_typed(design)]
    labels += [each for audit in audits for each in audit.get("labels", ())]
    # An audit of simulated users knew its source by the model's whole path.
    labels = [each for each in labels if all(model not in each for model in models if models[model] != model)]
    measures = [each for audit in audits for each in audit["measures"]]
    vocabulary = Vocabulary([*labels, *measures, *topic_names(), *_hashes(results)], models)
    # A failure's message may quote a file, a post or a server's answer.
    is_failed, is_done = pl.col("status") == "failed", pl.col("status") == "done"
    cells = results.tables["cells"].with_columns(
        message=pl.when(is_failed).then(pl.lit(WITHHELD)).otherwise("message"),
        folder=pl.when(is_done).then(pl.lit(WITHHELD)),
    )
    tables, notes = vocabulary.tables({**results.tables, "cells": cells}, CHECKED)
    events = list(_events(record["events"]))
    inputs = [each for event in events for each in event["inputs"]]
    plain = _plain(record["design"]) | {"name": name}
    plain["event"] = [only(event, _OF_AN_EVENT) for event in record["design"]["event"]]
    shared = StudyRecord(
        name=name,
        design=vocabulary.value(plain),
        versions=record["versions"],
        events=events,
        publics=_audit(record["publics"], vocabulary, inputs),
        users=_audit(record["users"], vocabulary, inputs),
        notes=[*vocabulary.notes(record["notes"]), *notes],
        labels=sorted(set(labels) - {""}),
    )
    return StudyResults(tables, shared)


def _typed(design: StudyDesign) -> Iterator[str]:
    """The names that the study file gives to the parts of its design."""
    for event in design.study.event:
        yield from (event.name, event.platform or "", *event.typology, *event.typology.values())
    for model in design.study.model:
        yield from (model.label or "", *model.variants)


def _hashes(results: StudyResults) -> Iterator[str]:
    """Of the models and dictionaries that notes name."""
    record = results.record
    for notes in (record["notes"], *(each["notes"] for each in (record["publics"], record["users"]) if each)):
        yield from _HASH.findall(" ".join(notes))


def _plain(value: Any) -> Any:
    """Of the study file, or of a table in it."""
    if not isinstance(value, Mapping):
        return list(map(_plain, value))
    numbers = [key for key, each in value.items() if isinstance(each, int | float)]
    plain = only(value, (*_CHOICES, *_NAMES, *numbers))
    plain |= {key: _plain(value[key]) for key in _TABLES if key in value}
    if "variants" in value:
        plain["variants"] = {name: _plain(each) for name, each in value["variants"].items()}
    return plain


def _events(events: Sequence[EventRecord]) -> Iterator[EventRecord]:
    count = 0
    for event in events:
        yield EventRecord(
            name=event["name"],
            platform=event["platform"],
            since=event["since"],
            until=event["until"],
            first=_day(event["first"]),
            last=_day(event["last"]),
            lexicon=[WITHHELD] if event["lexicon"] else [],
            typology=event["typology"],
            observed=event["observed"],
            synthetic=event["synthetic"],
            inputs=shared_inputs(event["inputs"], count + 1),
        )
        count += len(event["inputs"])


def _day(time: str | None) -> str | None:
    """The second at which a post was written would find it."""
    return time and time[: len("2024-01-31")]


def _audit(
    record: AuditRecord | None, vocabulary: Vocabulary, inputs: list[InputRecord]
) -> AuditRecord | None:
    if record is None:
        return None
    shared = shared_record(record | {"reading": only(record["reading"], _READING)}, vocabulary)
    # Each cell numbered its inputs by itself, so they take the numbers that the events gave them.
    names = {each["sha256"]: each["name"] for each in reversed(inputs)}
    named = (each | {"name": names.get(each["sha256"], "a further input")} for each in record["inputs"])
    shared["inputs"] = list({repr(each): each for each in named}.values())
    return shared
