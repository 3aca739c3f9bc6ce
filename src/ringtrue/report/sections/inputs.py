"""What was read, what was dropped, and with which settings."""

from typing import Any

import polars as pl

from ringtrue.core.record import AuditRecord, Findings
from ringtrue.core.schema import POOLED
from ringtrue.core.words import MISSING, fixed, label, listed, sentence, shortened
from ringtrue.report.page import Block, Table
from ringtrue.report.source import Source

_ROWS = 60
_NOTES = 30
_CHARACTERS = 2000


def blocks(findings: Findings, sources: list[Source]) -> list[Block]:
    record = findings.record
    reading = [f"{label(each['name'], 80)}: {note}" for each in record["inputs"] for note in each["notes"]]
    notes = list(dict.fromkeys([*record["notes"], *reading]))
    paragraphs = [shortened(note, _CHARACTERS) for note in notes[:_NOTES]]
    paragraphs += [f"The JSON file has all {len(notes):,} notes."] if len(notes) > _NOTES else []
    tables = [
        _counts(findings, sources),
        file_table(record, "inputs"),
        _reading(record),
        model_table(record, "models"),
        _settings(record),
    ]
    return [*paragraphs, *(table for table in tables if table.rows)]


def _bounded(rows: list[list[str]], rest: str) -> tuple[list[list[str]], str]:
    return rows[:_ROWS], (
        f"The first {_ROWS} of {len(rows):,} rows; {rest} has them all." if len(rows) > _ROWS else ""
    )


def _reasons(dropped: dict[str, int]) -> str:
    return "; ".join(f"{label(reason)}: {count:,}" for reason, count in dropped.items() if count) or "none"


def _counts(findings: Findings, sources: list[Source]) -> Table:
    titles = {source.name: source.title for source in sources}
    is_observed = pl.col("side") == "observed"
    # Every source is compared with the same observed posts, which are listed once.
    counts = findings.tables["counts"].with_columns(source=pl.when(~is_observed).then("source"))
    counts = counts.unique(["source", "event", "side", "status"], keep="first", maintain_order=True)
    events = dict.fromkeys([POOLED, *findings.record["events"], *counts["event"].drop_nulls()])
    position = pl.col("event").cast(pl.Enum(list(events)))
    groups: dict[tuple[str, str | None], dict[str, dict[str, Any]]] = {}
    for row in counts.sort(position, ~is_observed, maintain_order=True).to_dicts():
        groups.setdefault((row["event"], row["source"]), {})[row["status"]] = row
    rows = []
    for (event, source), statuses in groups.items():
        kept = statuses.pop("kept", {"posts": 0, "authors": None})
        side = "Observed" if source is None else f"Synthetic: {titles.get(source, label(source))}"
        dropped = _reasons({status: row["posts"] for status, row in statuses.items()})
        rows.append(
            [
                label(event or MISSING),
                side,
                dropped,
                fixed(kept["posts"], 0),
                fixed(kept["authors"] or None, 0),
            ]
        )
    rows, caption = _bounded(rows, "counts.csv")
    columns, skip = ["Event", "Side", "Dropped", "Kept", "Authors"], int(not findings.record["events"])
    return Table(
        "counts", "Posts kept and dropped", columns[skip:], [row[skip:] for row in rows], caption, 3 - skip
    )


def file_table(record: AuditRecord, name: str) -> Table:
    rows = [
        [
            f"{label(each['name'], 80)} ({each['format']})",
            "; ".join(f"{role}: {label(column)}" for role, column in each["columns"].items()) or MISSING,
            shortened(_reasons(each["dropped"]), _CHARACTERS),
            fixed(each["rows"], 0),
        ]
        for each in record["inputs"]
    ]
    rows, caption = _bounded(rows, "the JSON file")
    return Table(name, "Inputs", ["Input", "Columns taken", "Left out in reading", "Rows"], rows, caption, 3)


def _shown(value: Any) -> str:
    if isinstance(value, dict):
        return "; ".join(f"{key}: {_shown(each)}" for key, each in value.items())
    if isinstance(value, list | tuple):
        return listed([_shown(each) for each in value], 200) or MISSING
    if isinstance(value, bool):
        return "yes" if value else "no"
    return MISSING if value is None else str(value)


def _reading(record: AuditRecord) -> Table:
    names = {"lexicon": "seed lexicon"}
    # An author's name never appears on the page.
    reading = {key: "yes" if key == "exclude_author" else value for key, value in record["reading"].items()}
    rows = [
        [sentence(names.get(key, key.replace("_", " ")))[:-1], shortened(_shown(value), 2 * _CHARACTERS)]
        for key, value in reading.items()
    ]
    return Table("filters", "Filters and reading options", ["Option", "Value"], rows, text_columns=2)


def model_table(record: AuditRecord, name: str) -> Table:
    rows = [
        [label(model["role"]), label(model["name"], 80), model["revision"][:12], fixed(model["truncated"], 0)]
        for model in record["models"]
    ]
    return Table(
        name, "Models", ["Used for", "Model", "Revision", "Posts cut short"], rows[:_ROWS], text_columns=3
    )


def _settings(record: AuditRecord) -> Table:
    rows = [[key, _shown(value)] for key, value in (record["settings"] | record["versions"]).items()]
    return Table("settings", "Settings and versions", ["Name", "Value"], rows, text_columns=2, folded=True)
