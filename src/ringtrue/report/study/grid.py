"""A study's findings by part: its publics, and each event's grid of models, recipes and selections."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ringtrue.core.record import Findings, StudyFindings
from ringtrue.core.settings import QUICK
from ringtrue.core.tables import AUDIT_TABLES
from ringtrue.core.words import distinct_labels, label
from ringtrue.report.source import Row, file_stem, flag_mark

# From the selection that interferes least to the one that sees the answer.
SELECTIONS = ("first", "forest", "population", "cosine")


def publics_of(findings: StudyFindings) -> Findings | None:
    """The sources that were read from files or generated from briefs, as one audit."""
    if not (record := findings.record["publics"]):
        return None
    is_public = pl.col("selection").is_null()
    return Findings({name: findings.tables[name].filter(is_public) for name in AUDIT_TABLES}, record)


def grids_of(findings: StudyFindings) -> list["Grid"]:
    audited = set(findings.tables["counts"].drop_nulls("selection")["event"])
    return [Grid(findings, each["name"]) for each in findings.record["events"] if each["name"] in audited]


def selection_title(row: Row) -> str:
    return f"{row['selection']} (oracle)" if row["oracle"] else row["selection"]


def recipe_title(row: Row) -> str:
    """With its selection, unless nothing was selected."""
    selection = "" if row["selection"] == "first" else f", {selection_title(row)}"
    return row["recipe"] + selection + flag_mark(row.get("flags"))


@dataclass(frozen=True)
class Grid:
    """The simulated users of one event."""

    findings: StudyFindings
    event: str

    def rows(self, table: str, **equal: object) -> list[Row]:
        own = self.findings.tables[table].filter(event=self.event, **equal)
        return own.drop_nulls("selection").to_dicts()

    def named(self, stem: str) -> str:
        return file_stem(stem, self.event, [each["name"] for each in self.findings.record["events"]])

    @property
    def subject(self) -> str:
        return f"Simulated users of {label(self.event)}"

    def title(self, model: str) -> str:
        """Without its owner, unless that is all that tells it from another model."""
        short = {name: name.rstrip("/").rpartition("/")[2] for name in self.models}
        names = {name: own if list(short.values()).count(own) == 1 else name for name, own in short.items()}
        return distinct_labels(list(names.values()), 44)[names[model]]

    def cell_title(self, row: Row) -> str:
        return f"{self.title(row['model'])}, {row['recipe']}, {selection_title(row)}"

    @cached_property
    def cells(self) -> list[Row]:
        """Each audit's accuracy by the detector that was asked for, and its `median` cosine."""
        users = self.findings.record["users"]
        assert users
        tested = self.rows("detection", comparison="synthetic")
        asked = {row["source"]: row for row in tested if row["detector"] == QUICK}
        for row in tested:
            if row["detector"] == users["settings"]["detector"] and row["accuracy"] is not None:
                asked[row["source"]] = row
        cosines = {row["source"]: row for row in self.rows("similarity", comparison="human_vs_synthetic")}
        medians = dict.fromkeys(("median", "median_low", "median_high"))
        # The spread over folds must not pass for the spread over seeds where an interval is missing.
        spread = {} if users["settings"]["split"] == "row" else {"accuracy_sd": None}
        flags = {row["source"]: row["flags"] for row in self.rows("verdicts")}
        return [
            medians | cosines.get(source, {}) | row | spread | {"flags": flags.get(source)}
            for source, row in asked.items()
        ]

    @cached_property
    def models(self) -> list[str]:
        return list(dict.fromkeys(row["model"] for row in self.cells))

    def plain(self, role: str) -> list[Row]:
        """For each model, the `held_out` row of its `reference` or `best` recipe, least selected."""
        rows = self.rows("held_out", **{f"is_{role}": True})
        rows.sort(key=lambda row: SELECTIONS.index(row["selection"]))
        found = (next((row for row in rows if row["model"] == model), None) for model in self.models)
        return [row for row in found if row]

    def selection_title(self, name: str) -> str:
        seeing = {row["selection"] for row in self.cells if row["oracle"]}
        return f"{name} (oracle)" if name in seeing else name

    def whole(self, row: Row) -> Row:
        """A held-out row's cell, on all of its authors."""
        return next(cell for cell in self.cells if cell["source"] == row["source"])
