"""One source's part of the results."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import cast

import polars as pl

from ringtrue.comparison.analyses.gaps import GAPS, Gap
from ringtrue.comparison.detectors.accuracy import DETECTION, Detection, headline_detector
from ringtrue.comparison.question import VERDICTS
from ringtrue.core.record import Results
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import LENGTH, QUICK, RELATION, STYLE
from ringtrue.core.tables import AnyRow, Keys, Mark, Number, Table, cell_list
from ringtrue.core.words import distinct_labels, label, listed
from ringtrue.measures.catalogue import describe, in_a_sentence

DAGGER = "†"


class Marked(Keys):
    optimised: Mark


class OfMeasure(Marked):
    measure: str


class WithAccuracy(Marked):
    """What the rows of `detection`, `ranking` and `held_out` share."""

    detector: str
    accuracy: Number
    accuracy_low: Number
    accuracy_high: Number
    accuracy_sd: Number


@dataclass(frozen=True)
class Source:
    results: Results
    name: str
    stem: str = ""  # of its files and anchors, where one page holds several audits
    scope: str = ""  # ends its title there

    @cached_property
    def title(self) -> str:
        name = distinct_labels(self.results.record["sources"], 48)[self.name] + self.scope
        return f"{name} (oracle)" if self.name in self.results.record["oracles"] else name

    @property
    def marked_title(self) -> str:
        """For wherever it is ranked."""
        flags = [row["flags"] for row in self.rows(VERDICTS)]
        return self.title + flag_mark(flags[0] if flags else None)

    def event_title(self, event: str) -> str:
        return self._event_titles[event]

    @cached_property
    def _event_titles(self) -> dict[str, str]:
        return distinct_labels([POOLED, *self.results.record["events"]], 32)

    @property
    def subject(self) -> str:
        return f"Synthetic posts: {self.title}"

    def named(self, stem: str) -> str:
        return file_stem(self.stem + stem, self.name, self.results.record["sources"])

    def rows(self, table: Table[AnyRow], event: str = POOLED) -> list[AnyRow]:
        return self.event_rows(table, [event])

    def event_rows(self, table: Table[AnyRow], events: list[str] | None = None) -> list[AnyRow]:
        """By default of every event, without the pooled rows."""
        wanted = pl.col("event") != POOLED if events is None else pl.col("event").is_in(events)
        return cast(list[AnyRow], self._tables[table.name].filter(wanted).to_dicts())

    @cached_property
    def gaps(self) -> list[Gap]:
        return self.rows(GAPS)

    @cached_property
    def events(self) -> list[str]:
        """The events in which both sides have posts."""
        present = set(self._tables["gaps"]["event"])
        return [event for event in self.results.record["events"] if event in present and event != POOLED]

    @cached_property
    def detections(self) -> dict[tuple[str, str], Detection]:
        return {(row["detector"], row["comparison"]): row for row in self.rows(DETECTION)}

    @property
    def detector(self) -> str:
        return headline_detector(self._tables[DETECTION.name], self.results.record["settings"])

    @property
    def headline(self) -> Detection | None:
        return self.detections.get((self.detector, "synthetic"))

    @cached_property
    def _tables(self) -> dict[str, pl.DataFrame]:
        floats = pl.col(pl.Float64)
        tables = {
            name: table.filter(source=self.name).with_columns(pl.when(floats.is_finite()).then(floats))
            for name, table in self.results.tables.items()
        }
        if self.results.record["settings"]["split"] != "row":
            # The spread over folds must not pass for the spread over seeds where an interval is missing.
            for name in ("detection", "ranking"):
                tables[name] = tables[name].with_columns(accuracy_sd=None)
        return tables


def file_stem(stem: str, name: str, names: list[str]) -> str:
    """For a file or an anchor about one of `names`. The number keeps apart names that are not ASCII."""
    if len(names) == 1:
        return stem
    return "-".join([stem, str(names.index(name) + 1), *re.findall("[a-z0-9]+", name.lower()[:40])])


def sources_of(results: Results, stem: str = "", scope: str = "") -> list[Source]:
    """The hardest to detect first, where they are ranked."""
    ranking = results.tables["ranking"].filter(event=POOLED).drop_nulls("rank")
    ranked = ranking.sort("rank", maintain_order=True)["source"]
    return [
        Source(results, name, stem, scope) for name in dict.fromkeys([*ranked, *results.record["sources"]])
    ]


def kept_posts(results: Results) -> tuple[int, int]:
    """The observed posts, and the synthetic posts of all sources."""
    kept = results.tables["counts"].filter(event=POOLED, status="kept").drop_nulls("posts")
    return max(kept.filter(side="observed")["posts"], default=0), sum(kept.filter(side="synthetic")["posts"])


def flag_mark(flags: str | None) -> str:
    return f" (flagged: {', '.join(cell_list(flags))})" if flags else ""


def dagger(row: Marked) -> str:
    return DAGGER if row["optimised"] else ""


def measure_label(name: str) -> str:
    return label(describe(name).label, 48)


def measure_title(row: OfMeasure) -> str:
    return measure_label(row["measure"]) + dagger(row)


def detector_title(name: str) -> str:
    titles = {QUICK: "Quick detector", RELATION: "Relation to the message"}
    return (titles | {LENGTH: "Length alone", STYLE: "Style alone"}).get(name, label(name, 48))


def measure_names(rows: Sequence[OfMeasure], limit: int = 6) -> str:
    """The rows' measures, as a list in the middle of a sentence."""
    return listed([in_a_sentence(row["measure"]) + dagger(row) for row in rows], limit)
