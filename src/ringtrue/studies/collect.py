"""From finished cells to a study's tables and record."""

from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain
from typing import Any, cast

import numpy as np
import polars as pl

from ringtrue.comparison.analyses.gaps import across_events
from ringtrue.comparison.detectors.accuracy import headline_detector, pooled_relation, stronger_relation
from ringtrue.comparison.tables import AUDIT_TABLES, STUDY_TABLES, study_scores_schema
from ringtrue.core.files import read_record
from ringtrue.core.record import (
    GENERATION_FILE,
    SIMULATION_FILE,
    AuditRecord,
    Results,
    StudyRecord,
    StudyResults,
)
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import RELATION
from ringtrue.core.tables import Row, table_of
from ringtrue.core.version import VERSION
from ringtrue.selection.methods import METHODS
from ringtrue.selection.pool import overlap
from ringtrue.studies import contrasts
from ringtrue.studies.cells import Cell, CellPlace, Cells
from ringtrue.studies.contrasts import Judged
from ringtrue.studies.plan import CellPlan
from ringtrue.studies.schedule import Schedule
from ringtrue.studies.sharing import shareable
from ringtrue.studies.sides import stored_posts, stored_table
from ringtrue.workflows.results import load_results
from ringtrue.workflows.simulation_results import describe_counts

_JOINT = (
    "ranking",
    "changes",
    "progress",
)  # where publics are audited apart, one more audit of them all gives these


def collect(plan: CellPlan, schedule: Schedule) -> StudyResults:
    store = plan.store
    done = [cell for cell in plan.cells if store.is_done(cell.key)]
    audits = [(cell, load_results(store.folder(cell.key))) for cell in done if cell.kind == "audit"]
    judged = [one for cell, results in audits if (one := _judged(store, cell, results))]
    rows = {
        "steps": contrasts.steps(judged),
        "held_out": contrasts.held_out(judged),
        "ranking": contrasts.ranking(judged),
        "overlap": _overlaps(store, done),
        "cells": (_status(store, schedule, cell) for cell in plan.cells if cell.kind != "score"),
        "typology": (row for cell, results in audits for row in _typology(plan, cell.place, results)),
    }
    if joint := next((cell for cell in done if cell.kind == "rank"), None):
        for name in _JOINT:
            rows[name] = chain(_of_publics(store, joint, audits, name), rows.get(name, ()))
    tables = {}
    for name, schema in STUDY_TABLES.items():
        parts = [
            _placed(results.tables[name], cell.place)
            for cell, results in audits
            if name in AUDIT_TABLES and not (joint and name in _JOINT)
        ]
        table = pl.concat([table_of(list(rows.get(name, ())), schema), *parts], how="diagonal")
        if name in AUDIT_TABLES and len(plan.messages) == 1:
            # As in an audit, a single event is also its own pool.
            pooled = table.drop_nulls("selection").with_columns(event=pl.lit(POOLED))
            table = pl.concat([table, pooled])
        tables[name] = table.with_columns(oracle=_oracles(plan, audits))
    record = StudyRecord(
        name=plan.design.study.name,
        design=plan.design.study.model_dump(mode="json"),
        versions={"ringtrue": VERSION},
        events=[event.record for event in plan.events],
        publics=_joined(plan, [results.record for cell, results in audits if not cell.place.selection]),
        users=_joined(plan, [results.record for cell, results in audits if cell.place.selection]),
        notes=list(dict.fromkeys([*plan.notes, *(note for cell in done for note in _notes(store, cell))])),
    )
    if plan.audit_settings.keep_scores:
        parts = [_placed(results.tables["scores"], cell.place) for cell, results in audits]
        tables["scores"] = pl.concat(
            [pl.DataFrame(schema=study_scores_schema(record)), *parts], how="diagonal"
        )
    results = StudyResults(tables, record)
    return shareable(results, plan.design) if plan.design.study.audit.no_examples else results


def _of_publics(store: Cells, joint: Cell, audits: list[tuple[Cell, Results]], name: str) -> Iterator[Row]:
    models = {cell.place.source: cell.place.model for cell, _ in audits}
    for row in load_results(store.folder(joint.key)).tables[name].to_dicts():
        yield row | {"model": models.get(row["source"])}


def _oracles(plan: CellPlan, audits: list[tuple[Cell, Results]]) -> pl.Expr:
    names = [name for _, results in audits for name in results.record["oracles"]]
    methods = [each.name for each in METHODS if each.sees_answers(plan.design.study.protocol)]
    return (pl.col("source").is_in(names) | pl.col("selection").is_in(methods)).fill_null(False)


def _placed(table: pl.DataFrame, place: CellPlace) -> pl.DataFrame:
    if place.selection:
        # Each event's users are audited alone, so the audit's pool is that event.
        is_pool = (pl.col("event") == POOLED) | (POOLED not in table["event"])
        table = table.filter(is_pool).with_columns(event=pl.lit(place.event))
    names = ("model", "recipe", "selection")
    return table.with_columns(pl.lit(getattr(place, name), pl.String).alias(name) for name in names)


def _judged(store: Cells, cell: Cell, results: Results) -> Judged | None:
    if not (store.folder(cell.key) / "answers.parquet").is_file():
        return None
    rows = results.tables["detection"].filter(event=POOLED, comparison="synthetic")
    detection = rows.filter(detector=headline_detector(rows, results.record["settings"])).row(0, named=True)
    detection[RELATION] = stronger_relation(detection, pooled_relation(rows.to_dicts()))
    messages = stored_table(store, cell.key, "messages")
    answers = stored_table(store, cell.key, "answers").join(messages, on="pair", maintain_order="left")
    flags, by_row = results.tables["verdicts"]["flags"][0], results.record["settings"]["split"] == "row"
    return (
        Judged(cell.place, detection, messages, answers, flags, by_row)
        if detection["accuracy"] is not None
        else None
    )


def _overlaps(store: Cells, done: list[Cell]) -> Iterator[Row]:
    for simulation in (cell for cell in done if cell.kind == "simulate"):
        own = [cell for cell in done if cell.kind == "select" and cell.needs == (simulation.key,)]
        places = {
            str(cell.place.selection): cell for cell in own if cell.place.model == simulation.place.model
        }
        if len(places) > 1:
            chosen = {name: stored_posts(store, cell.key, "chosen") for name, cell in places.items()}
            for row in overlap(stored_posts(store, simulation.key, "candidates"), chosen).to_dicts():
                yield asdict(places[row["selection"]].place) | row


def _status(store: Cells, schedule: Schedule, cell: Cell) -> Row:
    row = asdict(cell.place) | {"kind": cell.kind, "event": cell.place.event or POOLED}
    if store.is_done(cell.key):
        return row | {
            "status": "done",
            "folder": store.folder(cell.key).relative_to(store.work.parent).as_posix(),
        }
    if cell.key in schedule.failures:
        return row | {"status": "failed", "message": schedule.failures[cell.key]}
    return row | {"status": "skipped", "message": "A cell that it needs failed."}


def _typology(plan: CellPlan, place: CellPlace, results: Results) -> Iterator[Row]:
    if place.selection:
        return
    gaps = results.tables["gaps"].drop_nulls("difference")
    groups: dict[tuple[str, str], list[str]] = {}
    for event in plan.design.study.event:
        for kind in event.typology.items():
            groups.setdefault(kind, []).append(event.name)
    for (trait, value), events in sorted(groups.items(), key=lambda group: group[0][0]):
        own = gaps.filter(pl.col("event").is_in(events))
        for (source, measure), rows in own.group_by("source", "measure", maintain_order=True):
            figures = across_events(rows.with_columns(pl.col(pl.Float64).fill_null(np.nan)).to_dicts())
            yield (
                asdict(place)
                | figures
                | {
                    "source": source,
                    "event": POOLED,
                    "trait": trait,
                    "value": value,
                    "measure": measure,
                    "events": len(rows),
                    "difference": rows["difference"].mean(),
                    "optimised": rows["optimised"].any(),
                }
            )


def _notes(store: Cells, cell: Cell) -> Iterator[str]:
    """What a simulation ran on, rejected or left out, which its audits cannot see."""
    if cell.kind not in ("simulate", "generate"):
        return
    record = read_record(
        store.folder(cell.key) / (SIMULATION_FILE if cell.kind == "simulate" else GENERATION_FILE)
    )
    revision = record["engine"].get("revision")
    facts = [
        *describe_counts(record["counts"]),
        f"The model's revision was {revision[:12]}." if revision else "",
    ]
    yield f"{cell.place.source}, on {cell.place.event}: {' '.join(facts).strip()}"


def _joined(plan: CellPlan, records: list[AuditRecord]) -> AuditRecord | None:
    """Of audits with the same settings, as if they had been one."""
    if not records:
        return None
    joined: dict[str, Any] = {}
    for name, first in records[0].items():
        values: list[Any] = [cast(dict[str, Any], record).get(name, first) for record in records]
        if isinstance(first, list):
            joined[name] = list({repr(item): item for value in values for item in value}.values())
        elif isinstance(first, dict):
            joined[name] = {key: item for value in values for key, item in value.items()}
        else:
            joined[name] = first
    # A cell is known by its files' content, and they may have been renamed since it ran.
    current = {each["sha256"]: each["name"] for read in plan.reads for each in read.cell.task["inputs"]}
    names = {each["name"] for read in plan.reads for each in read.cell.task["inputs"]}
    for each in joined["inputs"]:
        each["name"] = each["name"] if each["name"] in names else current.get(each["sha256"], each["name"])
    for read in plan.events:
        if read.event.name in joined["events"]:
            for option, value in read.options.stated().items():
                joined["reading"].setdefault(option, {})[read.event.name] = value
    joined["reading"].pop("event", None)
    return cast(AuditRecord, joined)
