"""One source's part of the findings."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from ringtrue.core.record import Findings
from ringtrue.core.schema import POOLED
from ringtrue.core.settings import LENGTH, QUICK, SIGNIFICANT, STYLE
from ringtrue.core.words import distinct_labels, label, listed
from ringtrue.measures.catalogue import MEASURES, describe

Row = dict[str, Any]

DAGGER = "†"
OPTIMISED_NOTE = f"{DAGGER} The selection optimised this, so a good result here is no evidence of realism."


@dataclass(frozen=True)
class Source:
    findings: Findings
    name: str

    @cached_property
    def title(self) -> str:
        name = distinct_labels(self.findings.record["sources"], 48)[self.name]
        return f"{name} (oracle)" if self.name in self.findings.record["oracles"] else name

    @property
    def marked_title(self) -> str:
        """For wherever it is ranked."""
        flags = [row["flags"] for row in self.rows("verdicts")]
        return self.title + flag_mark(flags[0] if flags else None)

    def event_title(self, event: str) -> str:
        return self._event_titles[event]

    @cached_property
    def _event_titles(self) -> dict[str, str]:
        return distinct_labels([POOLED, *self.findings.record["events"]], 32)

    @property
    def subject(self) -> str:
        return f"Synthetic posts: {self.title}"

    def named(self, stem: str) -> str:
        return file_stem(stem, self.name, self.findings.record["sources"])

    def rows(self, table: str, event: str = POOLED) -> list[Row]:
        return self._tables[table].filter(event=event).to_dicts()

    def event_rows(self, table: str, events: list[str] | None = None) -> list[Row]:
        wanted = pl.col("event") != POOLED if events is None else pl.col("event").is_in(events)
        return self._tables[table].filter(wanted).to_dicts()

    @cached_property
    def gaps(self) -> list[Row]:
        return self.rows("gaps")

    @cached_property
    def events(self) -> list[str]:
        """The events in which both sides have posts."""
        present = set(self._tables["gaps"]["event"])
        return [event for event in self.findings.record["events"] if event in present and event != POOLED]

    @cached_property
    def detections(self) -> dict[tuple[str, str], Row]:
        return {(row["detector"], row["comparison"]): row for row in self.rows("detection")}

    @property
    def detector(self) -> str:
        """The detector that the verdict rests on."""
        asked = self.findings.record["settings"]["detector"]
        return asked if self.detections.get((asked, "synthetic"), {}).get("accuracy") is not None else QUICK

    @cached_property
    def _tables(self) -> dict[str, pl.DataFrame]:
        floats = pl.col(pl.Float64)
        tables = {
            name: table.filter(source=self.name).with_columns(pl.when(floats.is_finite()).then(floats))
            for name, table in self.findings.tables.items()
        }
        if self.findings.record["settings"]["split"] != "row":
            # The spread over folds must not pass for the spread over seeds where an interval is missing.
            for name in ("detection", "ranking"):
                tables[name] = tables[name].with_columns(accuracy_sd=None)
        return tables


def file_stem(stem: str, name: str, names: list[str]) -> str:
    """For a file or an anchor about one of `names`. The number keeps apart names that are not ASCII."""
    if len(names) == 1:
        return stem
    return "-".join([stem, str(names.index(name) + 1), *re.findall("[a-z0-9]+", name.lower()[:40])])


def sources_of(findings: Findings) -> list[Source]:
    """The hardest to detect first, where they are ranked."""
    ranking = findings.tables["ranking"].filter(event=POOLED).drop_nulls("rank")
    ranked = ranking.sort("rank", maintain_order=True)["source"]
    return [Source(findings, name) for name in dict.fromkeys([*ranked, *findings.record["sources"]])]


def kept_posts(findings: Findings) -> tuple[int, int]:
    """The observed posts, and the synthetic posts of all sources."""
    kept = findings.tables["counts"].filter(event=POOLED, status="kept").drop_nulls("posts")
    return max(kept.filter(side="observed")["posts"], default=0), sum(kept.filter(side="synthetic")["posts"])


def is_significant(row: Row, column: str = "q_value") -> bool:
    return row[column] is not None and row[column] < SIGNIFICANT


def is_tied(ranking_row: Row, other: Source) -> bool:
    return f"; {other.name}; " in f"; {ranking_row['tied_with'] or ''}; "


def flag_mark(flags: str | None) -> str:
    return f" (flagged: {flags.replace(';', ',')})" if flags else ""


def measure_title(row: Row) -> str:
    return label(describe(row["measure"]).label, 48) + DAGGER * bool(row.get("optimised"))


def detector_title(name: str) -> str:
    return {QUICK: "Quick detector", LENGTH: "Length alone", STYLE: "Style alone"}.get(name, label(name, 48))


def optimised_note(rows: list[Row]) -> str:
    return f" {OPTIMISED_NOTE}" if any(row.get("optimised") for row in rows) else ""


def measure_names(rows: list[Row], limit: int = 6) -> str:
    """The rows' measures, as a list in the middle of a sentence."""
    titles = [(measure_title(row), row["measure"] in MEASURES) for row in rows]
    return listed([title[0].lower() + title[1:] if is_ours else title for title, is_ours in titles], limit)
