"""A study's results by part: its publics, and each event's grid of models, recipes and selections."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

import polars as pl

from ringtrue.comparison.analyses.similarity import COSINES, FIDELITY
from ringtrue.comparison.detectors.accuracy import Detection
from ringtrue.comparison.question import VERDICTS
from ringtrue.comparison.tables import AUDIT_TABLES, HELD_OUT, HeldOut
from ringtrue.core.record import AuditRecord, Results, StudyResults
from ringtrue.core.schema import POOLED
from ringtrue.core.tables import AnyRow, Keys, Number, Table
from ringtrue.core.words import distinct_labels, label, listed, sentence
from ringtrue.report.source import Source, detector_title, file_stem, flag_mark
from ringtrue.selection.methods import NAMES


class StudyCell(Detection):
    """An audit of simulated users: its headline detector's row, with its cosine and its flags."""

    median: Number
    median_low: Number
    median_high: Number
    flags: str | None


def publics_of(results: StudyResults) -> Results | None:
    """The sources that were read from files or generated from briefs, as one audit."""
    if not (record := results.record["publics"]):
        return None
    is_public = pl.col("selection").is_null()
    return Results({name: results.tables[name].filter(is_public) for name in AUDIT_TABLES}, record)


def grids_of(results: StudyResults) -> list["Grid"]:
    audited = set(results.tables["counts"].drop_nulls("selection")["event"])
    return [Grid(results, each["name"]) for each in results.record["events"] if each["name"] in audited]


def selection_title(row: Keys) -> str:
    return f"{row['selection']} (oracle)" if row["oracle"] else row["selection"]


def recipe_title(row: Keys) -> str:
    """With its selection, unless nothing was selected."""
    selection = "" if row["selection"] == NAMES[0] else f", {selection_title(row)}"
    return row["recipe"] + selection + flag_mark(cast(str | None, row.get("flags")))


@dataclass(frozen=True)
class Grid:
    """The simulated users of one event."""

    results: StudyResults
    event: str

    def rows(self, table: Table[AnyRow], **equal: object) -> list[AnyRow]:
        own = self.results.tables[table.name].filter(event=self.event, **equal)
        return cast(list[AnyRow], own.drop_nulls("selection").to_dicts())

    def named(self, stem: str) -> str:
        return file_stem(stem, self.event, [each["name"] for each in self.results.record["events"]])

    @property
    def subject(self) -> str:
        return f"Simulated users of {label(self.event)}"

    def title(self, model: str) -> str:
        """Without its owner, unless that is all that tells it from another model."""
        short = {name: name.rstrip("/").rpartition("/")[2] for name in self.models}
        names = {name: own if list(short.values()).count(own) == 1 else name for name, own in short.items()}
        return distinct_labels(list(names.values()), 44)[names[model]]

    def cell_title(self, row: StudyCell) -> str:
        return f"{self.title(row['model'])}, {row['recipe']}, {selection_title(row)}{flag_mark(row['flags'])}"

    @cached_property
    def sources(self) -> dict[str, Source]:
        """Each cell as the source of an audit, so that an audit's sections can show it."""
        is_own = (pl.col("event") == self.event) & pl.col("selection").is_not_null()
        tables = {
            name: self.results.tables[name].filter(is_own).with_columns(event=pl.lit(POOLED))
            for name in AUDIT_TABLES
        }
        names = tables["counts"]["source"].unique(maintain_order=True).to_list()
        users = cast(AuditRecord, self.results.record["users"])
        results = Results(tables, users | {"sources": names, "events": []})
        scope = f", on {label(self.event, 30)}" if len(self.results.record["events"]) > 1 else ""
        return {name: Source(results, name, self.named("users") + "-", scope) for name in names}

    @cached_property
    def cells(self) -> list[StudyCell]:
        cosines = {row["source"]: row for row in self.rows(COSINES, comparison=FIDELITY)}
        flags = {row["source"]: row["flags"] for row in self.rows(VERDICTS, question="detectable")}
        medians = dict.fromkeys(("median", "median_low", "median_high"))
        return [
            cast(StudyCell, {**medians, **cosines.get(name, {}), **source.headline, "flags": flags.get(name)})
            for name, source in self.sources.items()
            if source.headline
        ]

    @cached_property
    def models(self) -> list[str]:
        return list(dict.fromkeys(row["model"] for row in self.cells))

    def plain(self, role: str) -> list[HeldOut]:
        """For each model, the `held_out` row of its `reference` or `best` recipe, least selected."""
        rows = self.rows(HELD_OUT, **{f"is_{role}": True})
        rows.sort(key=lambda row: NAMES.index(row["selection"]))
        found = (next((row for row in rows if row["model"] == model), None) for model in self.models)
        return [row for row in found if row]

    @property
    def detector(self) -> str:
        return sentence(listed(list(dict.fromkeys(detector_title(row["detector"]) for row in self.cells))))
